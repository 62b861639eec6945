"""SparkPost."""

from typing import Any

from anymail.backends.sparkpost import EmailBackend
from anymail.webhooks.sparkpost import SparkPostTrackingWebhookView
from pydantic import Field

from channels.config import BaseUrl, Token
from channels.providers.email.service import EmailService
from channels.providers.email.tracking import Event, TrackedConfig

NO_SUCH_MAILBOX = ("10", "30")  # Bounce classes.


class SparkPostConfig(TrackedConfig):
    api_key: Token
    base_url: BaseUrl = Field(
        "https://api.sparkpost.com", description="In the EU: https://api.eu.sparkpost.com"
    )


class SparkPost(EmailService[SparkPostConfig]):
    title = "SparkPost"
    config_class = SparkPostConfig
    tracking_view = SparkPostTrackingWebhookView

    def make_backend(self) -> Any:
        return EmailBackend(
            api_key=self.config.api_key.get_secret_value(),
            api_url=f"{self.config.base_url}/api/v1/",
        )

    def native_type(self, event: Event) -> Any:
        return _inner(event)["type"]

    def translate(self, event: Event) -> list[Any]:
        return [self.reader.esp_to_anymail_event(*self.reader.unwrap_event(event))]

    def is_hard_bounce(self, event: Event) -> bool:
        return _inner(event).get("bounce_class") in NO_SUCH_MAILBOX


def _inner(event: Event) -> Any:
    [inner] = event["msys"].values()
    return inner
