from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from core.auth.keys import KEY_PREFIX, Caller, caller_for_key
from core.auth.tokens import caller_for_token, is_recipient_id
from core.errors import Invalid, PermissionDenied, Unauthenticated
from core.schemas import MAX_ID_LENGTH


def bearer(authorization: str) -> str:
    scheme, _, credential = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not credential:
        raise Unauthenticated("Send the header `Authorization: Bearer <API key>`.")
    return credential.strip()


def recipient_caller(credential: str, x_recipient: str, *, may_lag: bool = False) -> Caller:
    """A recipient token, or an API key with the percent-encoded `X-Recipient` header."""
    if not credential.startswith(KEY_PREFIX):
        return caller_for_token(credential, may_lag=may_lag)
    caller = caller_for_key(credential, unquote(x_recipient))
    if not is_recipient_id(caller.recipient):
        raise Invalid.field("X-Recipient", "With an API key, this header must name the recipient.")
    return caller


def within_tenant(caller: Caller, x_tenant: str | None) -> Caller:
    """Narrows a caller to the percent-encoded `X-Tenant` header. A token's own tenant stays."""
    if x_tenant is None:
        return caller
    tenant = unquote(x_tenant, errors="surrogateescape")
    if not x_tenant.isascii() or not is_recipient_id(tenant):
        problem = f"Must be a tenant's id of 1 to {MAX_ID_LENGTH} characters, percent-encoded."
        raise Invalid.field("X-Tenant", problem)
    if caller.tenant not in ("", tenant):
        raise PermissionDenied("This token is for another tenant.")
    return replace(caller, tenant=tenant)


def require_same_tenant(caller: Caller, x_tenant: str | None, given: Mapping[str, object]) -> None:
    """Where the body names the tenant, the header alone would leave the call without one.

    `given` has the body's tenants, by field.
    """
    if x_tenant is None:
        return
    tenant = within_tenant(caller, x_tenant).tenant
    for field, value in given.items():
        if value is None or str(value) != tenant:
            problem = (
                f"X-Tenant names {tenant!r}, but this call takes its tenant from the body. "
                "Give the same tenant in this field, or leave the header out."
            )
            raise Invalid.field(field, problem)


class ApiKeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        return None, caller_for_key(bearer(request.META.get("HTTP_AUTHORIZATION", "")))


class RecipientAuthentication(BaseAuthentication):
    may_lag = False

    def authenticate(self, request: Request) -> tuple[None, Caller]:
        credential = bearer(request.META.get("HTTP_AUTHORIZATION", ""))
        named = request.META.get("HTTP_X_RECIPIENT", "")
        caller = recipient_caller(credential, named, may_lag=self.may_lag)
        return None, within_tenant(caller, request.META.get("HTTP_X_TENANT"))


class PageViewAuthentication(RecipientAuthentication):
    """For the reads of every page view: a token costs no statement. See `caller_for_token`."""

    may_lag = True
