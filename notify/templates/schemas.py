from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    PlainValidator,
    field_validator,
    model_validator,
)

from core.content import (
    MAX_BODY_BYTES,
    MAX_HTML_BYTES,
    TEMPLATE_SOURCE,
    Action,
    Content,
    EmailOverride,
    Overrides,
)
from core.db.pagination import PageQuery
from core.rendering.sources import map_sources
from core.schemas import (
    BlankAsNull,
    Code,
    ExternalId,
    Input,
    JsonObject,
    Label,
    Locale,
    Output,
    Timezone,
    max_bytes,
    normalize_locale,
)
from core.vocabulary import Channel
from notify.templates.blocks.schemas import Blocks
from notify.templates.models import Status

MAX_LOCALES = 100
MAX_VARIABLES = 100
MAX_SAMPLE_BYTES = 256 * 1024

Markup = Annotated[str, max_bytes(MAX_HTML_BYTES)]


class _OneMarkup(Input):
    @model_validator(mode="after")
    def _not_both(self) -> Self:
        given = [name for name in ("html", "mjml", "source", "blocks") if getattr(self, name, None)]
        if len(given) > 1:
            raise ValueError(f"Give {given[0]} or {given[1]}, not both.")
        return self


class EmailSource(EmailOverride, _OneMarkup):
    mjml: Markup | None = Field(None, description="In place of `html`.")
    blocks: Blocks | None = Field(None, description="In place of `html`.")


class SourceOverrides(Overrides):
    email: EmailSource | None = None


class ContentSource(Content, _OneMarkup):
    """Content that may have MJML or blocks, as only a template can."""

    mjml: Markup | None = Field(None, description="In place of `html`.")
    blocks: Blocks | None = Field(None, description="In place of `html`.")
    overrides: SourceOverrides | None = None


def _check_source(value: Any) -> dict[str, Any]:
    """Check source by the rules of content, except those that need the rendered text."""

    def stand_in(path: str, source: str) -> str:
        limit = MAX_HTML_BYTES if path.endswith(("html", "mjml")) else MAX_BODY_BYTES
        if len(source.encode()) > limit:
            raise ValueError(f"The source of {path} must be at most {limit // 1024} KiB.")
        return source if "blocks" in path.split(".") else "{{ }}"

    content = ContentSource.model_validate(map_sources(value, stand_in), context=TEMPLATE_SOURCE)
    if not any(content.given().values()):
        raise ValueError("Needs a title or a body.")
    return dict(value)


Source = Annotated[
    dict[str, Any],
    PlainValidator(_check_source, json_schema_input_type=Content | ContentSource),
]
Channels = Annotated[
    list[Channel], Field(min_length=1), AfterValidator(lambda names: list(dict.fromkeys(names)))
]
Variables = Annotated[
    list[Annotated[str, Field(pattern=r"^\w+(\.\w+)*$", max_length=100)]],
    Field(max_length=MAX_VARIABLES),
]
Data = Annotated[JsonObject, max_bytes(MAX_SAMPLE_BYTES)]
Version = Annotated[int, Field(ge=1, lt=2**31)]
BasedOn = Annotated[
    Version | None,
    Field(description="The version that the edit is based on. If it is not the newest: CONFLICT."),
]


class TemplateFields(Input):
    type: Code | None = None
    section: Code | None = None
    channels: Channels | None = None
    layout: Code | None = None
    variables: Variables = []
    default_locale: Locale | None = None
    sample_data: Data = {}
    status: Status = Status.DRAFT

    @field_validator("locales", mode="wrap", check_fields=False)
    @classmethod
    def _each_locale_once(cls, given: Any, validate: Any) -> Any:
        locales = validate(given)
        if len(locales) < len(given):
            tags = list(map(normalize_locale, given))
            raise ValueError(f"{max(tags, key=tags.count)} is given twice.")
        return locales


class TemplateIn(TemplateFields):
    code: Code
    locales: dict[Locale, Source] = Field(min_length=1, max_length=MAX_LOCALES)


class TemplatePatch(TemplateFields):
    version: BasedOn = None
    locales: dict[Locale, Source | None] = Field(
        {}, max_length=MAX_LOCALES, description="Replaces the locales it names; null removes one."
    )


class TemplateQuery(PageQuery):
    type: Code | None = None
    status: Status | None = None


class PublishIn(Input):
    version: Version | None = Field(None, description="Default: the newest.")


class SampleRecipient(Input):
    """A person to render for, who is not stored. With an id, it lies over the stored one."""

    id: ExternalId | None = None
    name: Label | None = None
    email: Label | None = None
    phone: Label | None = None
    avatar_url: str | None = None
    locale: Locale | None = None
    timezone: Timezone | None = None
    country: Label | None = None
    region: Label | None = None
    attributes: Data | None = None


class RenderIn(Input):
    data: Data = {}
    locale: Locale | None = None
    recipient: SampleRecipient | ExternalId | None = None
    tenant: ExternalId | None = Field(None, description="Previewing does not make it.")
    channel: Channel | None = Field(None, description="Gives just what this channel would get.")
    version: Version | None = Field(None, description="Default: the newest.")

    @field_validator("recipient", mode="before")
    @classmethod
    def _as_an_object(cls, value: Any) -> Any:
        # Chosen here, so that an error speaks of the one form that was meant.
        return SampleRecipient.model_validate(value) if isinstance(value, dict) else value


class RenderedOut(Output):
    """The content. With a `channel`, that channel's own fields stand beside these."""

    model_config = ConfigDict(extra="allow")

    locale: str
    version: int
    title: str | None = None
    summary: str | None = None
    body: str | None = None
    html: str | None = None
    icon_url: str | None = None
    image_url: str | None = None
    action: Action | None = None
    card: JsonObject | None = None
    overrides: dict[Channel, JsonObject] = {}


class DefinitionOut(Output):
    version: int
    type: BlankAsNull
    section: BlankAsNull
    channels: list[Channel] | None
    layout: BlankAsNull
    variables: list[str]
    default_locale: str
    locales: dict[str, JsonObject]
    created_at: datetime


class TemplateOut(DefinitionOut):
    code: str
    status: Status
    active_version: int | None
    sample_data: JsonObject
    updated_at: datetime


class VersionOut(DefinitionOut):
    created_by: str


class LayoutIn(_OneMarkup):
    code: Code
    name: Label = ""
    html: Markup = ""
    mjml: Markup = Field("", description="In place of `html`.")
    blocks: Blocks = Field([], description="In place of `html`. One has the type `content`.")


class LayoutPatch(_OneMarkup):
    version: BasedOn = None
    name: Label = ""
    html: Markup = Field("", description="Replaces `mjml` and `blocks` too.")
    mjml: Markup = Field("", description="Replaces `html` and `blocks` too.")
    blocks: Blocks = Field([], description="Replaces `html` and `mjml` too.")


class SharedSourceOut(Output):
    code: str
    name: str
    version: int
    blocks: list[JsonObject]
    created_at: datetime
    updated_at: datetime


class LayoutOut(SharedSourceOut):
    html: str = Field(description="Empty when it has `mjml` or `blocks`.")
    mjml: str


class PartialIn(_OneMarkup):
    code: Code
    name: Label = ""
    source: Markup = ""
    blocks: Blocks = Field([], description="In place of `source`.")


class PartialPatch(_OneMarkup):
    version: BasedOn = None
    name: Label = ""
    source: Markup = Field("", description="Replaces `blocks` too.")
    blocks: Blocks = Field([], description="Replaces `source` too.")


class PartialOut(SharedSourceOut):
    source: str = Field(description="Empty when it has `blocks`.")
