"""Any service that Apprise knows. It makes its own connections, outside the address check."""

import asyncio
import logging
import re
from functools import cached_property
from typing import Annotated

import apprise
from pydantic import AfterValidator, Field, SecretStr

from channels.attempt import set_in_doubt
from channels.config import ProviderConfig, Token
from channels.message import Part
from channels.outcomes import Accepted, Outcome, RetryLater, Unknown
from channels.provider import AccountInfo
from channels.providers.chat.base import ChatProvider, Payload
from channels.providers.chat.markup import INVISIBLE, as_plain
from channels.providers.chat.text import Text
from channels.scrubbing import MIN_FRAGMENT_LENGTH, Scrubber

# Their debug lines quote URLs and texts. Apprise's warnings become the entry's error, scrubbed.
logging.getLogger("urllib3").setLevel(logging.INFO)
logging.getLogger("apprise").setLevel(logging.WARNING)
logging.getLogger("apprise").propagate = False

# The forms that ping a whole room on Slack, Discord, Mattermost, Matrix and their like.
PING = re.compile(r"<(?=[@!]|at\b)|@(?=(?:all|channel|everyone|here|room)\b)")


def _check_url(url: SecretStr) -> SecretStr:
    if apprise.Apprise.instantiate(url.get_secret_value()) is None:
        raise ValueError("must be one URL of a service that Apprise knows")
    return url


class AppriseConfig(ProviderConfig):
    url: Annotated[Token, AfterValidator(_check_url)] = Field(description="An Apprise URL.")


class Apprise(ChatProvider[AppriseConfig]):
    title = "Apprise"
    config_class = AppriseConfig
    operator_only = True
    native_name = "apprise"
    shows_styles = shows_mentions = False

    def __init__(self, config: AppriseConfig, account: AccountInfo) -> None:
        super().__init__(config, account)
        # Any piece of the URL may be the token, its host too.
        pieces = re.findall(rf"[\w.-]{{{MIN_FRAGMENT_LENGTH},}}", config.url.get_secret_value())
        self.scrubber = Scrubber([*config.secrets(), *pieces])

    @property
    def needs_address(self) -> bool:
        return False

    @property
    def destinations_only(self) -> bool:
        return True

    @cached_property
    def _max_length(self) -> int:
        return int(self._service().body_maxlen)

    def fits(self, text: Text) -> bool:
        return len(self.text_payload(text)["body"]) <= self._max_length

    def text_payload(self, text: Text) -> Payload:
        return {"body": PING.sub(rf"\g<0>{INVISIBLE}", as_plain(text))}

    def native_payload(self, native: object) -> None:
        return None

    async def send(self, part: Part) -> Outcome:
        set_in_doubt(True)
        result = await asyncio.to_thread(self._notify, part.payload["body"])
        if result:
            return Accepted()
        error = " ".join(entry.message for entry in result.logs()) or "The service failed."
        timed_out = result.status is apprise.AppriseResultStatus.TIMEOUT
        return Unknown(error) if timed_out else RetryLater(error)

    def _service(self) -> apprise.NotifyBase:
        service = apprise.Apprise.instantiate(self.config.url.get_secret_value())
        assert service
        service.retry = 0  # The outbox does the retrying.
        return service

    def _notify(self, body: str) -> apprise.AppriseResult:
        # A service object keeps state between calls, so no two threads share one.
        return apprise.Apprise(self._service()).notify(body, body_format=apprise.NotifyFormat.TEXT)
