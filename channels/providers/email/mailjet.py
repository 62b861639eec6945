"""Mailjet."""

from typing import Any

from anymail.backends.mailjet import EmailBackend
from anymail.webhooks.mailjet import MailjetTrackingWebhookView

from channels.config import BaseUrl, Token
from channels.providers.email.service import EmailService
from channels.providers.email.tracking import Event, TrackedConfig


class MailjetConfig(TrackedConfig):
    api_key: Token
    secret_key: Token
    base_url: BaseUrl = "https://api.mailjet.com"


class Mailjet(EmailService[MailjetConfig]):
    title = "Mailjet"
    config_class = MailjetConfig
    tracking_view = MailjetTrackingWebhookView

    def make_backend(self) -> Any:
        return EmailBackend(
            api_key=self.config.api_key.get_secret_value(),
            secret_key=self.config.secret_key.get_secret_value(),
            api_url=f"{self.config.base_url}/v3.1/",
        )

    def native_type(self, event: Event) -> Any:
        return event["event"]

    def is_hard_bounce(self, event: Event) -> bool:
        return event.get("hard_bounce") is True
