"""Speaks OpenID Connect through Authlib: the code flow with PKCE, refresh, and user info."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

TIMEOUT_SECONDS = 5
METADATA_KEPT_SECONDS = 3600
SCOPES = ("openid", "profile", "email")
SCOPES_IF_OFFERED = ("groups", "offline_access")
# What a refreshed ID token must agree with.
ORIGINAL_CLAIMS = ("iss", "sub", "aud", "auth_time", "nonce", "azp")

logger = logging.getLogger(__name__)


class Refused(Exception):
    """The provider said no, or its answer did not pass the checks."""


class Unreachable(Exception):
    """The provider gave no usable answer."""


class Answer(NamedTuple):
    claims: Mapping[str, Any]
    groups: list[str] | None  # None if this answer could not have named them.
    tokens: dict[str, Any]  # For `ask_again`.


def callback_url() -> str:
    return settings.NOTIFY.public_url + reverse("signin:callback")


def redirect_to_provider(request: HttpRequest) -> HttpResponse:
    with _provider() as client:
        offered = client.load_server_metadata().get("scopes_supported") or ()
        usual = [*SCOPES, *(scope for scope in SCOPES_IF_OFFERED if scope in offered)]
        scope = " ".join(dict.fromkeys(["openid", *(settings.NOTIFY.oidc_scopes or usual)]))
        response: HttpResponse = client.authorize_redirect(request, callback_url(), scope=scope)
        return response


def read_callback(request: HttpRequest) -> Answer:
    with _provider() as client:
        token = client.authorize_access_token(request, claims_options=_audience())
        if not (token.get("id_token") and (claims := token.get("userinfo"))):
            raise Refused("no ID token")
        info = _user_info(client, token, claims)
    tokens = {
        "access_token": token["access_token"],
        "refresh_token": token.get("refresh_token"),
        "original": {name: claims[name] for name in ORIGINAL_CLAIMS if name in claims},
        "groups_in_user_info": _groups(info) is not None,
    }
    return Answer({**info, **claims}, _groups(info, claims) or [], tokens)


def refresh(tokens: Mapping[str, Any]) -> tuple[dict[str, Any], Mapping[str, Any]]:
    """New tokens where there is a refresh token, and the new ID token's claims if one came."""
    if not tokens["refresh_token"]:
        return dict(tokens), {}
    with _provider() as client:
        token = client.fetch_access_token(
            grant_type="refresh_token", refresh_token=tokens["refresh_token"]
        )
        claims = client.parse_refreshed_id_token(token, tokens["original"], _audience())
        renewed = {name: token[name] for name in ("access_token", "refresh_token") if name in token}
    return {**tokens, **renewed}, claims or {}


def ask_again(tokens: dict[str, Any], claims: Mapping[str, Any]) -> Answer:
    """What the provider says of the user now. It takes the results of `refresh`."""
    with _provider() as client:
        bearer = {"access_token": tokens["access_token"], "token_type": "Bearer"}
        info = _user_info(client, bearer, tokens["original"])
    groups = _groups(info, claims)
    # Providers leave out an empty claim, so its absence from where it was means no groups.
    if groups is None and (claims or tokens["groups_in_user_info"]):
        groups = []
    return Answer({**info, **claims}, groups, tokens)


def _user_info(client: Any, token: Mapping[str, Any], claims: Mapping[str, Any]) -> dict[str, Any]:
    if "userinfo_endpoint" not in client.load_server_metadata():
        return {}
    # Authlib compares the answer's subject with that of `userinfo`.
    return dict(client.userinfo(token={**token, "userinfo": claims}))


def _groups(*sources: Mapping[str, Any]) -> list[str] | None:
    """From every source that has the claim. Its name may be a path: `realm_access.roles`."""
    name, found = settings.NOTIFY.oidc_groups_claim, []
    for source in sources:
        value: Any = source
        for key in [name] if name in source else name.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        if isinstance(value, str | list | Mapping):
            found.append([value] if isinstance(value, str) else value)
    return [each for names in found for each in names if isinstance(each, str)] if found else None


def _audience() -> dict[str, Any]:
    return {"aud": {"essential": True, "values": [settings.NOTIFY.oidc_client_id]}}


@contextmanager
def _provider() -> Iterator[Any]:
    """The client, with whatever it raises turned into `Refused` or `Unreachable`."""
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError
    from requests import RequestException

    config, period = settings.NOTIFY, int(time.monotonic() // METADATA_KEPT_SECONDS)
    try:
        yield _client(config.oidc_issuer, config.oidc_client_id, config.oidc_client_secret, period)
    except (AuthlibBaseError, JoseError) as error:
        code = str(error.error)[:100]
        logger.warning("The OpenID Connect provider refused, or was not believed: %r.", code)
        is_passing = code in ("server_error", "temporarily_unavailable")
        raise (Unreachable if is_passing else Refused)(code) from None
    except (RequestException, RuntimeError, KeyError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        logger.warning("The OpenID Connect provider gave no usable answer: %s.", cause)
        raise (Refused if status in (401, 403) else Unreachable)(cause) from None


@lru_cache(maxsize=1)
def _client(issuer: str, client_id: str, secret: str, _period: int) -> Any:
    """It keeps the provider's metadata and keys, so each period gets a new one."""
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret or None,
        issuer=issuer,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )
