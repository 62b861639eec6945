import hmac
from typing import Annotated, Any

from pydantic import AfterValidator, Field, SecretStr

from channels import client
from channels.attempt import set_in_doubt
from channels.config import BaseUrl, ProviderConfig, Token
from channels.hooks.decoding import required_secret
from channels.inbound import HookRequest, Inbound
from channels.message import Message, Part
from channels.outcomes import (
    Accepted,
    AccountFault,
    AddressDead,
    Failure,
    Halt,
    Outcome,
    Rejected,
    RetryLater,
    Skipped,
    Unknown,
)
from channels.provider import AccountInfo, Provider
from channels.providers.documents import text_at
from channels.providers.wechat import events
from channels.providers.wechat.access_token import SharedToken
from channels.response import Response
from channels.vocabulary import SuppressionReason
from core.vocabulary import Channel

DEFAULT_TOKEN_SECONDS = 7200

BUSY = "-1"
BAD_OPENID = "40003"
NOT_FOLLOWING = "43004"
TOKEN_REFUSED = {"40001", "40014", "42001"}
ACCOUNT_FAULTS = {*TOKEN_REFUSED, "40164", "48001", "48004", "50002"}
# WeChat names no delay: these are the day's quota, and the minute's.
THROTTLES = {"45009": 3600, "45011": 60}


def _check_aes_key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value()
    if not (len(text) == 43 and text.isascii() and text.isalnum()):
        raise ValueError("must be the EncodingAESKey: 43 letters and digits")
    return key


class WechatConfig(ProviderConfig):
    app_id: str = Field(min_length=1, max_length=64)
    app_secret: Token
    token: Token | None = Field(None, description="The Token of the server configuration.")
    aes_key: Annotated[SecretStr, AfterValidator(_check_aes_key)] | None = Field(
        None, description="The EncodingAESKey. With it, only encrypted events are taken."
    )
    base_url: BaseUrl = "https://api.weixin.qq.com"


class Wechat(Provider[WechatConfig]):
    title = "WeChat Official Account"
    channel = Channel.WECHAT
    config_class = WechatConfig

    def __init__(self, config: WechatConfig, account: AccountInfo) -> None:
        super().__init__(config, account)
        # Named by the secret too, so that nobody gets a token by knowing an app id.
        secret = config.app_secret.get_secret_value().encode()
        name = hmac.digest(secret, f"{config.base_url} {config.app_id}".encode(), "sha256").hex()
        self._token = SharedToken(name, self._fetch_token)

    def split(self, message: Message) -> list[Part]:
        content = message.content
        if not (template := content.provider_template):
            raise Halt(Skipped("no_provider_template"))
        payload = {
            "touser": message.address,
            "template_id": template.id,
            "data": {name: {"value": str(value)} for name, value in template.params.items()},
            "client_msg_id": message.key,
        }
        return [Part(message, payload | ({"url": content.url} if content.url else {}))]

    async def send(self, part: Part) -> Outcome:
        token = await self._token.get()
        response = await self._post(part, token)
        if text_at(response.json(), "errcode") in TOKEN_REFUSED:
            set_in_doubt(False)
            renewed = await self._token.get(refused=token)
            if renewed == token:
                return RetryLater("The access token was refused, and is being renewed.")
            response = await self._post(part, renewed)
        answer = response.json()
        if response.ok and text_at(answer, "errcode") == "0":
            return Accepted(text_at(answer, "msgid"))
        return _failure(answer, response)

    def receive(self, request: HookRequest) -> Inbound:
        config = self.config
        aes_key = config.aes_key.get_secret_value() if config.aes_key else ""
        return events.receive(
            required_secret(config.token, "token"), aes_key, config.app_id, request
        )

    async def _post(self, part: Part, token: str) -> Response:
        self.scrubber.add(token)
        url = f"{self.config.base_url}/cgi-bin/message/template/send"
        return await client.post(url, params={"access_token": token}, json=part.payload)

    async def _fetch_token(self, force: bool) -> tuple[str, int]:
        credentials = {
            "grant_type": "client_credential",
            "appid": self.config.app_id,
            "secret": self.config.app_secret.get_secret_value(),
            "force_refresh": force,
        }
        url = f"{self.config.base_url}/cgi-bin/stable_token"
        response = await client.post(url, json=credentials, repeatable=True)
        answer = response.fields()
        if token := text_at(answer, "access_token"):
            life = text_at(answer, "expires_in")
            return token, int(life) if life.isdecimal() else DEFAULT_TOKEN_SECONDS
        # No message has left, and whatever is wrong is not this message's fault.
        failure = _failure(answer, response)
        if isinstance(failure, RetryLater):
            raise Halt(failure)
        raise Halt((RetryLater if isinstance(failure, Unknown) else AccountFault)(failure.error))


def _failure(answer: dict[str, Any], response: Response) -> Failure:
    code = text_at(answer, "errcode")
    if not response.ok:
        return response.failure()
    if not code:
        return Unknown(response.summary)
    error = f"{code}: {text_at(answer, 'errmsg')}"
    if code == BAD_OPENID:
        return AddressDead(error)
    if code == NOT_FOLLOWING:  # As with a STOP, the person can undo it, by following again.
        return AddressDead(error, SuppressionReason.STOP)
    if code == BUSY or code in THROTTLES:
        return RetryLater(error, THROTTLES.get(code))
    return AccountFault(error) if code in ACCOUNT_FAULTS else Rejected(error)
