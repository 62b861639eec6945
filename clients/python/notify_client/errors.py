"""A class for each of Notify's error codes."""

from typing import Any, ClassVar

import httpx


class NotifyError(Exception):
    """Any failed call. `status` is 0 when no answer came."""

    code = ""
    status = 0
    _by_code: ClassVar[dict[str, type["NotifyError"]]] = {}

    def __init__(
        self, message: str = "", details: dict[str, Any] | None = None, request_id: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.details = details or {}
        self.request_id = request_id
        # Of the failed call. Give it to a later one, and the message still goes out only once.
        self.idempotency_key: str | None = None

    def __init_subclass__(cls) -> None:
        NotifyError._by_code.setdefault(cls.code, cls)


class ConnectionFailed(NotifyError):
    """No answer came. The call may or may not have been carried out."""

    code = "CONNECTION_FAILED"


class UnexpectedResponse(NotifyError):
    """The answer was not Notify's: a proxy's error page, or a wrong URL."""

    code = "UNEXPECTED_RESPONSE"


class Invalid(NotifyError):
    """`details` lists the problems by field."""

    code, status = "VALIDATION_ERROR", 400


class InvalidSection(Invalid):
    code = "INVALID_SECTION"


class PageTokenInvalid(Invalid):
    code = "PAGE_TOKEN_INVALID"


class Unauthenticated(NotifyError):
    code, status = "UNAUTHENTICATED", 401


class PermissionDenied(NotifyError):
    code, status = "PERMISSION_DENIED", 403


class NotFound(NotifyError):
    code, status = "NOT_FOUND", 404


class TemplateNotFound(NotFound):
    code = "TEMPLATE_NOT_FOUND"


class MessageNotFound(NotFound):
    code = "MESSAGE_NOT_FOUND"


class MessageRecalled(NotFound):
    code = "MESSAGE_RECALLED"


class MethodNotAllowed(NotifyError):
    code, status = "METHOD_NOT_ALLOWED", 405


class Conflict(NotifyError):
    code, status = "CONFLICT", 409


class RequestConflict(Conflict):
    code = "REQUEST_CONFLICT"


class ProducerEventConflict(Conflict):
    code = "PRODUCER_EVENT_CONFLICT"


class PayloadTooLarge(NotifyError):
    code, status = "PAYLOAD_TOO_LARGE", 413


class TemplateRenderError(NotifyError):
    code, status = "TEMPLATE_RENDER_ERROR", 422


class BusinessError(NotifyError):
    code, status = "BUSINESS_ERROR", 422


class RateLimitExceeded(NotifyError):
    """`details["retry_after"]` says how many seconds to wait."""

    code, status = "RATE_LIMIT_EXCEEDED", 429


class InternalError(NotifyError):
    code, status = "INTERNAL_ERROR", 500


class Unavailable(NotifyError):
    code, status = "UNAVAILABLE", 503


def error_from(response: httpx.Response) -> NotifyError:
    try:
        body = response.json()
        kind = NotifyError._by_code.get(body["code"], NotifyError)
        error = kind(body["message"], body["details"], body["request_id"])
        error.code = body["code"]
    except (ValueError, LookupError, TypeError):
        error = UnexpectedResponse(
            f"{response.url} answered {response.status_code}: {response.text[:200]!r}"
        )
    error.status = response.status_code
    return error
