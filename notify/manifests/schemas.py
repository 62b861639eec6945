"""The bodies and queries of `/configuration`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from core.schemas import Input, JsonObject, Output

Section = Literal[
    "app",
    "types",
    "topics",
    "tenants",
    "partials",
    "layouts",
    "templates",
    "workflows",
    "segments",
    "rules",
    "sources",
    "subscriptions",
]
# Applying checks each item, so that it can list every mistake by the item's code.
Items = Annotated[list[JsonObject] | None, Field(exclude_if=lambda items: not items)]


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


class Manifest(Input):
    """An app's configuration. An item has the fields that its own route takes to create it."""

    app: JsonObject | None = Field(
        None, description="As in `PATCH /app`.", exclude_if=lambda settings: settings is None
    )
    types: Items = None
    topics: Items = None
    tenants: Items = None
    partials: Items = None
    layouts: Items = None
    templates: Items = None
    workflows: Items = None
    segments: Items = None
    rules: Items = None
    sources: Items = None
    subscriptions: Items = None


class ManifestOut(Manifest):
    """An app's configuration, without its secrets. An empty section is left out."""


class ExportQuery(Input):
    skip: Annotated[list[Section], BeforeValidator(_split)] = Field(
        [], description="Sections to leave out."
    )


class ApplyQuery(Input):
    dry_run: bool = Field(False, description="Answer the plan, and change nothing.")


class PlanItem(Output):
    name: str = Field(description="`app`, or a section and a code: `templates/welcome`.")
    action: Literal["create", "update", "unchanged"]
    difference: list[str] = Field(description="Only in a dry run: lines of a diff of its YAML.")
    notes: list[str] = Field(description="A secret that Notify has just made, shown this once.")
    warnings: list[str]


class Plan(Output):
    app: str = Field(description="The code of the key's app.")
    dry_run: bool
    created: int
    updated: int
    unchanged: int
    items: list[PlanItem]
