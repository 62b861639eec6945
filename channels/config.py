"""The base of every provider's settings. A `SecretStr` field is never shown or logged."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from core.addresses import MAX_URL_LENGTH, check_web_url

MAX_SETTING_LENGTH = 16_384  # Room for a PEM key or a service account's JSON.


def check_url(text: str) -> str:
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"Must be at most {MAX_URL_LENGTH} characters.")
    return check_web_url(text)


def _check_secret_url(secret: SecretStr) -> SecretStr:
    check_url(secret.get_secret_value())
    return secret


def _check_token(secret: SecretStr) -> SecretStr:
    if not secret.get_secret_value().isprintable():
        raise ValueError("Must not hold line breaks or control characters.")
    return secret


Url = Annotated[str, AfterValidator(check_url)]
BaseUrl = Annotated[Url, AfterValidator(lambda url: url.rstrip("/"))]
SecretUrl = Annotated[SecretStr, AfterValidator(_check_secret_url)]
Token = Annotated[SecretStr, Field(min_length=1), AfterValidator(_check_token)]


class ProviderConfig(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        str_max_length=MAX_SETTING_LENGTH,
    )

    # Secret URLs that only say where the app's own server is, unless a login or query is in them.
    own_urls: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def secret_names(cls) -> frozenset[str]:
        return frozenset(
            field.alias or name
            for name, field in cls.model_fields.items()
            if _is_secret(field.annotation)
        )

    @classmethod
    def without_secrets(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a stored config that may be shown."""
        public = {field.alias or name for name, field in cls.model_fields.items()}
        public -= cls.secret_names()
        public |= {name for name in cls.own_urls if _is_plain_url(stored.get(name, ""))}
        return {name: value for name, value in stored.items() if name in public}

    def secrets(self) -> Iterator[str]:
        return (value.get_secret_value() for _, value in self if isinstance(value, SecretStr))


def _is_plain_url(url: str) -> bool:
    parts = urlsplit(url)
    return not ("@" in parts.netloc or parts.query or parts.fragment)


def _is_secret(annotation: object) -> bool:
    return annotation is SecretStr or any(map(_is_secret, get_args(annotation)))
