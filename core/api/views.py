"""The base of every API view.

    class KeyList(ApiView):
        @operation(Scope.MANAGE, status=201)
        def post(self, body: KeyIn) -> KeyOut: ...

The annotations of `body`, `query` and the result drive both validation and the OpenAPI schema.
Path parameters arrive by name, and `self.app` is the caller's app.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar, cast, get_type_hints

from django.http import HttpResponse, HttpResponseBase
from pydantic import BaseModel
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from core import audit
from core.api.authentication import (
    ApiKeyAuthentication,
    RecipientAuthentication,
    require_same_tenant,
)
from core.api.etags import tagged_json
from core.api.failures import as_notify_error, error_response
from core.auth.keys import Caller
from core.errors import Invalid, NotifyError, PayloadTooLarge
from core.models import App
from core.schemas import Input, parse
from core.validation.json_types import FROM_JSON
from core.validation.plain_data import check_plain_data, read_json
from core.vocabulary import Scope

MIB = 1024 * 1024
MAX_BODY_BYTES = 16 * MIB  # 10 MiB of attachments in base64, and the content beside them.
MAX_RECIPIENT_BODY_BYTES = MIB // 4
MAX_IDEMPOTENCY_KEY = 255

Body = TypeVar("Body", bound=BaseModel)


@dataclass(frozen=True)
class Reply(Generic[Body]):
    """A result whose status is not the operation's usual one."""

    body: Body
    status: int


class Json(bytes):
    """A result that is serialized already. The operation's annotation names its schema."""


@dataclass(frozen=True)
class Operation:
    scopes: Sequence[Scope]
    status: int
    body: type[BaseModel] | None
    query: type[BaseModel] | None
    result: Any
    idempotent: bool
    other_replies: Mapping[int, Any]
    form: type[BaseModel] | None
    streams: Mapping[str, Any]
    headers: Mapping[str, str]
    raises: Sequence[type[NotifyError]]
    has_etag: bool


class NoQuery(Input):
    pass


def operation(
    *scopes: Scope,
    status: int = 200,
    idempotent: bool = False,
    other_replies: Mapping[int, Any] | None = None,
    form: type[BaseModel] | None = None,
    streams: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    raises: Sequence[type[NotifyError]] = (),
    has_etag: bool = False,
) -> Callable[[Callable[..., Any]], Callable[..., HttpResponseBase]]:
    """Declare a view method. It returns a schema, a `Reply`, a Django response, or None for 204.

    A key needs one of `scopes`. With `has_etag`, an answer that the caller has already is a 304.

    The rest is for the OpenAPI document: `idempotent` adds the `Idempotency-Key` header and its
    200; `other_replies` any other status, by schema; `form` a multipart body, which the method
    reads by itself; `streams` (by media type) and `headers` what a Django response holds; and
    `raises` the errors of a GET that not every GET has.
    """

    def decorate(method: Callable[..., Any]) -> Callable[..., HttpResponseBase]:
        hints = get_type_hints(method)
        declared = Operation(
            scopes=scopes,
            status=204 if hints["return"] is type(None) else status,
            body=hints.get("body"),
            query=hints.get("query"),
            result=hints["return"],
            idempotent=idempotent,
            other_replies=other_replies or {},
            form=form,
            streams=streams or {},
            headers=headers or {},
            raises=raises,
            has_etag=has_etag,
        )

        @wraps(method)
        def handle(view: "ApiView", request: Request, **arguments: Any) -> HttpResponseBase:
            held = (scope for scope in scopes if scope in view.caller.scopes)
            view.caller.require(scope := next(held, scopes[0]))
            if declared.query:
                arguments["query"] = view.read_query(declared.query)
            elif request.META.get("QUERY_STRING"):
                view.read_query(NoQuery)
            if declared.body:
                arguments["body"] = parse(declared.body, view.read_body(), FROM_JSON)
            is_audited = scope == Scope.MANAGE and request.method != "GET"
            with audit.acting_as(view.caller.name, audited=is_audited) as actor:
                result = method(view, **arguments)
                if is_audited and not actor.has_record:
                    audit.record(view.app, "api.call", f"{request.method} {request.path}")
            if has_etag:
                return tagged_json(_serialize(result), request.META.get("HTTP_IF_NONE_MATCH"))
            return _respond(result, declared.status)

        handle.operation = declared  # type: ignore[attr-defined]
        return handle

    return decorate


def _respond(result: Any, status: int) -> HttpResponseBase:
    if isinstance(result, HttpResponseBase):
        return result
    if result is None:
        response = HttpResponse(status=204)
        del response["Content-Type"]
        return response
    if isinstance(result, Reply):
        result, status = result.body, result.status
    return HttpResponse(_serialize(result), "application/json", status=status)


def _serialize(result: BaseModel | Json) -> bytes:
    return result if isinstance(result, Json) else result.model_dump_json(by_alias=True).encode()


class AlwaysJson(BaseContentNegotiation):
    """Leaves `?format=` to the routes that export files, and never answers 406."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ApiView(APIView):
    """A route for an app's server, which calls with an API key."""

    authentication_classes: Any = [ApiKeyAuthentication]
    permission_classes = []
    parser_classes: Any = [JSONParser]
    renderer_classes = [JSONRenderer]
    content_negotiation_class = AlwaysJson
    http_method_names = ["get", "post", "put", "patch", "delete"]
    max_body_bytes = MAX_BODY_BYTES

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)

    @property
    def app(self) -> App:
        return self.caller.app

    @property
    def idempotency_key(self) -> str | None:
        key: str | None = self.request.META.get("HTTP_IDEMPOTENCY_KEY")
        if key is not None and not 0 < len(key) <= MAX_IDEMPOTENCY_KEY:
            raise Invalid.field(
                "Idempotency-Key", f"Must be 1 to {MAX_IDEMPOTENCY_KEY} characters."
            )
        return key

    def check_tenant_header(self, given: Mapping[str, object]) -> None:
        require_same_tenant(self.caller, self.request.META.get("HTTP_X_TENANT"), given)

    def read_body(self) -> Any:
        """The body as JSON, whatever its content type says. No body is an empty object."""
        request = self.request._request
        length = request.META.get("CONTENT_LENGTH", "")
        if str(length).isdigit() and int(length) > self.max_body_bytes:
            raise PayloadTooLarge(f"The body may be at most {self.max_body_bytes} bytes.")
        return read_json(request.body) if request.body else {}

    def read_query(self, schema: type[Body]) -> Body:
        """An empty parameter counts as not given. A repeated one is joined with commas."""
        given = {
            name: ",".join(values)
            for name, values in self.request.query_params.lists()
            if any(values)
        }
        check_plain_data(given)
        return parse(schema, given)

    def handle_exception(self, exc: Exception) -> Any:
        response = error_response(as_notify_error(exc))
        if isinstance(exc, NotifyError):
            exc.drop_traceback()
        return response

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().dispatch(request, *args, **kwargs)
        finally:
            # The view and its request refer to themselves and to each other. Those cycles would
            # keep the body and the response until the collector runs.
            getattr(self.request, "parser_context", {}).clear()
            vars(self).clear()


class RecipientView(ApiView):
    """A route for one person. A token passes any scope; an API key needs the one declared."""

    authentication_classes = [RecipientAuthentication]
    max_body_bytes = MAX_RECIPIENT_BODY_BYTES

    @property
    def recipient_id(self) -> str:
        """The app's id for the person, who may not be stored yet."""
        return self.caller.recipient
