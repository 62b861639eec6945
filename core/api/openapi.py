"""Teaches drf-spectacular to read `@operation` methods, and the `examples.yaml` beside them."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from operator import or_
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin

from django.http import HttpResponseBase
from drf_spectacular.openapi import AutoSchema
from ruamel.yaml import YAML

from core import errors
from core.api.failures import Error
from core.api.json_schemas import REFERENCE, Shape, describe, query_parameters
from core.api.views import MAX_IDEMPOTENCY_KEY, Operation, RecipientView, Reply

PREFIX = "/api/v1"
JSON = "application/json"

SUCCESSES = {200: "Done.", 201: "Created.", 202: "Accepted.", 204: "Done."}
REPEAT = "A repeat: this is the first result."
FAILURES = {
    400: ("Invalid", "The request is not valid. `details` names the fields."),
    401: ("Unauthenticated", "The credential is missing or not valid."),
    403: ("PermissionDenied", "The key lacks the scope."),
    404: ("NotFound", "It does not exist, or belongs to someone else."),
    409: ("Conflict", "It conflicts with what is stored."),
    413: ("PayloadTooLarge", "The body is too large."),
    422: ("Unprocessable", "It is well-formed, but cannot be carried out."),
    429: ("RateLimited", "Too many requests."),
    500: ("InternalError", "Something went wrong in Notify."),
    503: ("Unavailable", "Notify cannot answer now. Try again shortly."),
}
FAILURES_OF_ANY_CALL = {400, 401, 403, 429, 500, 503}
FAILURE_HEADERS = {429: {"Retry-After": {"required": True, "schema": {"type": "integer"}}}}

SECURITY_SCHEMES = {
    "ApiKey": {"type": "http", "scheme": "bearer", "description": "An API key."},
    "Recipient": {
        "type": "http",
        "scheme": "bearer",
        "description": "A recipient token, or an API key together with `X-Recipient`.",
    },
}


class OperationSchema(AutoSchema):
    def get_operation(
        self, path: str, path_regex: str, path_prefix: str, method: str, registry: Any
    ) -> dict[str, Any] | None:
        if not path.startswith(PREFIX):
            return None
        handler = getattr(self.view, method.lower())
        declared: Operation = handler.operation
        route = path.removeprefix(PREFIX)
        words = re.findall(r"[a-z]+", re.sub(r"{\w+}", "one", route))
        is_personal = isinstance(self.view, RecipientView)
        example = _examples_beside(inspect.unwrap(handler)).get(f"{method} {route}", {})
        scopes = " or ".join(f"`{scope}`" for scope in declared.scopes)
        summary, _, more = (inspect.getdoc(handler) or "").partition("\n\n")
        described: dict[str, Any] = {
            "operationId": "_".join([method.lower(), *words]),
            "tags": [re.split("[/:]", route)[1]],
            "summary": " ".join(summary.split()),
            "description": f"{more}\n\nScope: {scopes}.".strip(),
            "security": [{"Recipient" if is_personal else "ApiKey": []}],
            "parameters": list(_parameters(route, declared, is_personal)),
            "requestBody": _request_body(declared, example.get("request")),
            "responses": _responses(method, route, declared, example.get("response")),
        }
        return {name: value for name, value in described.items() if value}


def add_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """The post-processing hook: adds what operations share, and resolves each `Shape`."""
    result["components"] = {"securitySchemes": SECURITY_SCHEMES, "responses": _failures()}
    found = list(_shapes_in(result))
    schemas, named = describe(dict.fromkeys(shape for _, _, shape in found))
    for holder, key, shape in found:
        holder[key] = schemas[shape]
    named["Error"]["properties"]["code"]["enum"] = [kind.code for kind in _error_classes()]
    for name in _bodies_of_changes(result["paths"]):
        for field in named[name]["properties"].values():
            field.pop("default", None)  # A field that is left out is kept.
    result["components"]["schemas"] = named
    return result


def _parameters(route: str, declared: Operation, is_personal: bool) -> Iterator[dict[str, Any]]:
    text = {"type": "string", "minLength": 1}
    for name in re.findall(r"{(\w+)}", route):
        yield {"name": name, "in": "path", "required": True, "schema": text}
    if declared.query:
        yield from query_parameters(declared.query)
    if declared.idempotent:
        yield {
            "name": "Idempotency-Key",
            "in": "header",
            "description": "A repeat answers 200 with the first result, and sends nothing.",
            "schema": text | {"maxLength": MAX_IDEMPOTENCY_KEY},
        }
    if declared.has_etag:
        yield {
            "name": "If-None-Match",
            "in": "header",
            "description": "An earlier answer's `ETag`. If the answer is the same, it is a 304.",
            "schema": {"type": "string"},
        }
    if is_personal:
        yield {
            "name": "X-Recipient",
            "in": "header",
            "description": "With an API key: the recipient's id, percent-encoded.",
            "schema": {"type": "string"},
        }
        yield {
            "name": "X-Tenant",
            "in": "header",
            "description": "The tenant to act in, percent-encoded. It cannot replace a token's.",
            "schema": text,
        }


def _request_body(declared: Operation, example: Any) -> dict[str, Any] | None:
    if not (body := declared.form or declared.body):
        return None
    media_type = "multipart/form-data" if declared.form else JSON
    return {
        "required": any(field.is_required() for field in body.model_fields.values()),
        "content": {media_type: _media(Shape(body, "validation"), example)},
    }


def _responses(method: str, route: str, declared: Operation, example: Any) -> dict[str, Any]:
    # A result's annotation also names the bodies of its other statuses; the first is the usual.
    usual = _success(declared.status, next(_json_bodies(declared.result), type(None)), example)
    for media_type, kind in declared.streams.items():
        usual.setdefault("content", {})[media_type] = _media(Shape(kind))
    for name, description in declared.headers.items():
        header = {"description": description, "schema": {"type": "string"}}
        usual.setdefault("headers", {})[name] = header
    responses = {200: usual | {"description": REPEAT}} if declared.idempotent else {}
    responses[declared.status] = usual
    if declared.has_etag:
        tag = {"ETag": {"description": "For `If-None-Match`.", "schema": {"type": "string"}}}
        usual.setdefault("headers", {}).update(tag)
        responses[304] = {"description": "The answer has not changed.", "headers": tag}
    for status, result in declared.other_replies.items():
        responses[status] = _success(status, result, example if status == declared.status else None)
    failures = FAILURES_OF_ANY_CALL | {kind.status for kind in declared.raises}
    if "{" in route:
        failures.add(404)
    if method != "GET":
        failures |= {404, 409, 413, 422}
    for status in failures:
        responses[status] = {"$ref": f"#/components/responses/{FAILURES[status][0]}"}
    return {str(status): responses[status] for status in sorted(responses)}


def _success(status: int, result: Any, example: Any = None) -> dict[str, Any]:
    response: dict[str, Any] = {"description": SUCCESSES[status]}
    if bodies := list(dict.fromkeys(_json_bodies(result))):
        response["content"] = {JSON: _media(Shape(reduce(or_, bodies)), example)}
    return response


def _json_bodies(result: Any) -> Iterator[Any]:
    if get_origin(result) in (Union, UnionType, Reply):
        for choice in get_args(result):
            yield from _json_bodies(choice)
    elif not issubclass(result, (type(None), HttpResponseBase)):
        yield result


def _media(shape: Shape, example: Any = None) -> dict[str, Any]:
    return {"schema": shape} | ({} if example is None else {"example": example})


def _failures() -> dict[str, Any]:
    responses = {}
    for status, (name, description) in FAILURES.items():
        kinds = [kind for kind in _error_classes() if kind.status == status]
        codes = ", ".join(f"`{kind.code}`" for kind in kinds)
        example = _examples_beside(add_components)[kinds[0].code]
        responses[name] = {
            "description": f"{description} Codes: {codes}.",
            "content": {JSON: _media(Shape(Error), {"code": kinds[0].code} | example)},
        }
        if headers := FAILURE_HEADERS.get(status):
            responses[name]["headers"] = headers
    return responses


def _error_classes() -> list[type[errors.NotifyError]]:
    classes = filter(inspect.isclass, vars(errors).values())
    return [kind for kind in classes if issubclass(kind, errors.NotifyError)]


def _shapes_in(node: Any) -> Iterator[tuple[dict[str, Any], str, Shape]]:
    for key, value in node.items():
        if isinstance(value, Shape):
            yield node, key, value
        elif isinstance(value, dict):
            yield from _shapes_in(value)


def _bodies_of_changes(paths: dict[str, Any]) -> list[str]:
    """The schemas that only PATCH and PUT take."""
    methods = defaultdict(set)
    for operations in paths.values():
        for method, described in operations.items():
            for media in described.get("requestBody", {}).get("content", {}).values():
                methods[media["schema"]["$ref"].removeprefix(REFERENCE)].add(method)
    return [name for name, used in methods.items() if used <= {"patch", "put"}]


def _examples_beside(function: Any) -> dict[str, Any]:
    return _read_examples(Path(inspect.getfile(function)).with_name("examples.yaml"))


@cache
def _read_examples(path: Path) -> dict[str, Any]:
    return YAML(typ="safe", pure=True).load(path) if path.exists() else {}
