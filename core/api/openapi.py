"""Teaches drf-spectacular to read `@operation` methods."""

import re
from types import UnionType
from typing import Any, Literal, get_args, get_origin

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from pydantic import BaseModel, TypeAdapter

from core.api.failures import Error
from core.api.views import Operation, RecipientView, Reply

ERROR_STATUSES = {
    400: "The request is not valid; `details` names the fields.",
    401: "The credential is missing or not valid.",
    403: "The key lacks the scope.",
    404: "It does not exist, or belongs to someone else.",
    429: "Too many requests; see `Retry-After`.",
    503: "The database cannot be reached.",
}
WRITE_ERROR_STATUSES = {
    409: "It conflicts with what is stored.",
    413: "The body is too large.",
    422: "It is well-formed, but cannot be carried out.",
}


class ApiKeyScheme(OpenApiAuthenticationExtension):
    target_class = "core.api.authentication.ApiKeyAuthentication"
    name = "ApiKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "An API key."}


class RecipientScheme(OpenApiAuthenticationExtension):
    target_class = "core.api.authentication.RecipientAuthentication"
    name = "Recipient"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        description = "A recipient token, or an API key together with `X-Recipient`."
        return {"type": "http", "scheme": "bearer", "description": description}


class OperationSchema(AutoSchema):
    @property
    def declared(self) -> Operation:
        operation: Operation = getattr(self.view, self.method.lower()).operation
        return operation

    def get_description(self) -> str:
        return f"{super().get_description()}\n\nScope: `{self.declared.scope}`.".strip()

    def get_operation_id(self) -> str:
        words = re.findall(r"[a-z]+", re.sub(r"{[^}]*}", "one", self.path.removeprefix("/api/v1")))
        return "_".join([self.method.lower(), *words])

    def _get_parameters(self) -> list[dict[str, Any]]:
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"{(\w+)}", self.path)
        ]
        if query := self.declared.query:
            schema = self._describe(query, "validation")
            for name, field in schema["properties"].items():
                required = name in schema.get("required", ())
                parameters.append(
                    {"name": name, "in": "query", "required": required, "schema": _not_null(field)}
                )
        if self.declared.idempotent:
            parameters.append(_header("Idempotency-Key", "A repeat answers 200 and sends nothing."))
        if isinstance(self.view, RecipientView):
            parameters.append(_header("X-Recipient", "With an API key: the id, percent-encoded."))
        return parameters

    def _get_request_body(self, direction: str = "request") -> dict[str, Any] | None:
        if form := self.declared.form:
            described = self._json(form, "validation")["application/json"]
            return {"required": True, "content": {"multipart/form-data": described}}
        if not (body := self.declared.body):
            return None
        required = any(field.is_required() for field in body.model_fields.values())
        return {"required": required, "content": self._json(body, "validation")}

    def _get_response_bodies(self, direction: str = "response") -> dict[str, Any]:
        declared = self.declared
        replies = {declared.status: declared.result, **declared.other_replies}
        if declared.idempotent:
            replies.setdefault(200, declared.result)
        responses = {str(status): self._reply(result) for status, result in replies.items()}
        errors = ERROR_STATUSES | (WRITE_ERROR_STATUSES if self.method != "GET" else {})
        for status, description in sorted(errors.items()):
            responses[str(status)] = {"description": description, "content": self._json(Error)}
        return responses

    def _reply(self, result: Any) -> dict[str, Any]:
        if result is type(None):
            return {"description": "Done."}
        choices = get_args(result) if isinstance(result, UnionType) or get_origin(result) else ()
        bodies = [get_args(c)[0] if get_origin(c) is Reply else c for c in choices or (result,)]
        models = [body for body in bodies if isinstance(body, type) and issubclass(body, BaseModel)]
        content = self._json(models[0]) if models else {}
        if len(models) < len(bodies):
            content = {"application/json": {}, "text/csv": {}} | content
        return {"description": "Done.", "content": content}

    def _json(
        self, model: type[BaseModel], mode: Literal["validation", "serialization"] = "serialization"
    ) -> dict[str, Any]:
        schema = self._describe(list[model], mode)["items"]  # type: ignore[valid-type]
        return {"application/json": {"schema": schema}}

    def _describe(self, kind: Any, mode: Literal["validation", "serialization"]) -> dict[str, Any]:
        """The JSON Schema of `kind`, with the models inside it registered as components."""
        template = "#/components/schemas/{model}"
        schema = TypeAdapter(kind).json_schema(ref_template=template, mode=mode)
        for name, definition in schema.pop("$defs", {}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, definition, name)
            self.registry.register_on_missing(component)
        return schema


def _header(name: str, description: str) -> dict[str, Any]:
    schema = {"type": "string", "minLength": 1, "maxLength": 255}
    return {"name": name, "in": "header", "description": description, "schema": schema}


def _not_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query string has no null: an optional parameter is simply left out."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    return choices[0] if len(choices) == 1 else schema
