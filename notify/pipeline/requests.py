"""The pydantic schemas of a send request."""

import base64
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    PlainSerializer,
    Tag,
    WithJsonSchema,
    model_validator,
)

from core.app_settings import Tracking
from core.content import Content, Destination, Overrides
from core.errors import Invalid, PayloadTooLarge
from core.schemas import (
    Code,
    ExternalId,
    Input,
    JsonObject,
    Label,
    Locale,
    Timestamp,
    Timezone,
    max_bytes,
)
from core.validation.addresses import Email, Phone, WebUrl
from core.vocabulary import Channel, Durability, Priority
from notify.recipients.schemas import RecipientIn

MAX_TARGETS = 1000
MAX_EXCLUDED = 1000
MAX_BATCH_ITEMS = 1000
MAX_BATCH_TARGETS = 10_000
MAX_ATTACHMENTS = 20
MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024
MAX_DATA_BYTES = 256 * 1024
MAX_PAYLOAD_BYTES = 256 * 1024
MAX_METADATA_BYTES = 16 * 1024

Data = Annotated[JsonObject, max_bytes(MAX_DATA_BYTES)]
Payload = Annotated[JsonObject, max_bytes(MAX_PAYLOAD_BYTES)]
Metadata = Annotated[JsonObject, max_bytes(MAX_METADATA_BYTES)]
LayoutChoice = Annotated[
    Code | Literal[""] | None,
    Field(description="The email's layout. Null: none. Empty: the template's, or else the app's."),
]


class PersonTarget(RecipientIn):
    """A recipient, who is created or updated on the way."""

    data: Data | None = None


class AddressTarget(Input):
    """Someone who is not stored, and so has no inbox and no preferences."""

    email: Email | None = None
    phone: Phone | None = None
    name: Label | None = None
    locale: Locale | None = None
    timezone: Timezone | None = None
    data: Data | None = None

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if not (self.email or self.phone):
            raise ValueError("A target needs an id, an email, a phone, an account or a topic.")
        return self


class DestinationTarget(Destination):
    data: Data | None = None


class TopicTarget(Input):
    """The watchers of a topic."""

    topic: Code
    exclude: list[ExternalId] = Field(
        [], max_length=MAX_EXCLUDED, description="Ids whom this topic does not reach."
    )


def _kind_of_target(target: Any) -> str:
    fields = target if isinstance(target, dict) else getattr(target, "__dict__", None)
    if fields is None:
        return "<id>"
    if "id" in fields:
        return "<person>"
    return "<place>" if "account" in fields else "<topic>" if "topic" in fields else "<address>"


Target = Annotated[
    Annotated[ExternalId, Tag("<id>")]
    | Annotated[PersonTarget, Tag("<person>")]
    | Annotated[AddressTarget, Tag("<address>")]
    | Annotated[DestinationTarget, Tag("<place>")]
    | Annotated[TopicTarget, Tag("<topic>")],
    Discriminator(_kind_of_target),
]


def _decode_base64(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    try:
        return base64.b64decode("".join(value.split()), validate=True)
    except (AttributeError, ValueError):
        raise ValueError("Must be base64 text.") from None


class AttachmentIn(Input):
    filename: str = Field(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f\x7f]+$")
    content_type: str = Field(
        "application/octet-stream",
        max_length=255,
        pattern=r"^[A-Za-z0-9_.+-]+/[A-Za-z0-9_.+-]+( *;[ -~]*)?$",
    )
    data: Annotated[
        bytes,
        BeforeValidator(_decode_base64),
        PlainSerializer(lambda data: base64.b64encode(data).decode(), when_used="json"),
        WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
    ]
    content_id: str | None = Field(None, max_length=255, pattern=r"^[A-Za-z0-9_.@+=$-]+$")


class Sender(Input):
    id: ExternalId | None = None
    name: Label | None = None
    avatar_url: WebUrl | None = None


SenderOrId = Annotated[
    Annotated[ExternalId, Tag("<id>")] | Annotated[Sender, Tag("<object>")],
    Discriminator(lambda value: "<object>" if isinstance(value, dict | Sender) else "<id>"),
]


class Related(Input):
    type: str = Field(min_length=1, max_length=255)
    id: ExternalId


class Role(Enum):
    """How the rest of Notify treats a field of `Sendable`. Every field must name at least one."""

    CONTENT = auto()  # Deduplication compares it.
    INHERITED = auto()  # The messages of a workflow take it over from their trigger.
    RULE_VALUE = auto()  # An event rule may give it as a fixed value.
    RULE_EXPRESSION = auto()  # An event rule may compute it from the event.
    NONE = auto()


class Sendable(Input):
    """The fields that a send and a broadcast share."""

    type: Annotated[Code | None, Role.INHERITED, Role.RULE_VALUE] = None
    tenant: Annotated[ExternalId | None, Role.INHERITED, Role.RULE_EXPRESSION] = None
    content: Annotated[Content | None, Role.CONTENT] = None
    template: Annotated[Code | None, Role.CONTENT, Role.RULE_VALUE] = None
    workflow: Annotated[Code | None, Role.CONTENT, Role.RULE_VALUE] = None
    data: Annotated[Data | None, Role.CONTENT] = None
    payload: Annotated[Payload | None, Role.CONTENT, Role.INHERITED, Role.RULE_EXPRESSION] = Field(
        None, description="Goes to webhooks as it is. `data` never does."
    )
    locale: Annotated[Locale | None, Role.INHERITED] = None
    overrides: Annotated[Overrides | None, Role.CONTENT, Role.INHERITED] = None
    layout: Annotated[LayoutChoice, Role.INHERITED, Role.RULE_VALUE] = ""
    cancel_key: Annotated[ExternalId | None, Role.RULE_EXPRESSION] = None
    attachments: Annotated[list[AttachmentIn], Role.CONTENT] = Field(
        default_factory=list, max_length=MAX_ATTACHMENTS
    )

    channels: Annotated[list[Channel] | None, Role.INHERITED, Role.RULE_VALUE] = Field(
        None, min_length=1, max_length=20
    )
    inbox: Annotated[bool, Role.INHERITED, Role.RULE_VALUE] = True
    account: Annotated[dict[Channel, Code], Role.INHERITED, Role.RULE_VALUE] = Field(
        default_factory=dict
    )
    section: Annotated[Code | None, Role.INHERITED, Role.RULE_VALUE] = None
    priority: Annotated[Priority, Role.INHERITED, Role.RULE_VALUE] = Priority.NORMAL
    durability: Annotated[Durability, Role.INHERITED] = Durability.REQUIRED
    send_at: Annotated[Timestamp | None, Role.RULE_EXPRESSION] = None
    expires_at: Annotated[Timestamp | None, Role.RULE_EXPRESSION] = None
    mandatory: Annotated[bool, Role.INHERITED, Role.RULE_VALUE] = False
    sensitive: Annotated[bool, Role.NONE] = False
    tracking: Annotated[Tracking | None, Role.INHERITED] = None

    producer: Annotated[str, Role.INHERITED] = Field("api", min_length=1, max_length=255)
    event_id: Annotated[ExternalId | None, Role.INHERITED] = None
    event_type: Annotated[Label | None, Role.INHERITED] = None
    group: Annotated[ExternalId | None, Role.INHERITED, Role.RULE_EXPRESSION] = None
    sender: Annotated[SenderOrId | None, Role.RULE_EXPRESSION] = None
    related: Annotated[Related | None, Role.INHERITED, Role.RULE_EXPRESSION] = None
    session_id: Annotated[ExternalId | None, Role.INHERITED] = None
    metadata: Annotated[Metadata | None, Role.INHERITED] = None

    @classmethod
    @cache
    def fields_with(cls, role: Role) -> tuple[str, ...]:
        for name, field in cls.model_fields.items():
            if not any(isinstance(mark, Role) for mark in field.metadata):
                raise TypeError(f"{cls.__name__}.{name} must be annotated with a Role.")
        return tuple(name for name, field in cls.model_fields.items() if role in field.metadata)

    @property
    def is_payload_only(self) -> bool:
        """Whether it goes to webhooks alone, with a payload and no text."""
        if self.payload is None or self.content or self.template or self.workflow:
            return False
        return set(self.channels or ()) == {Channel.WEBHOOK}

    @property
    def is_personalized(self) -> bool:
        """Whether `content` is a template's source. Only a broadcast's can be."""
        return False

    def check(self) -> None:
        """The rules that span fields. Each error names the field to fix."""
        given = [name for name in ("content", "template", "workflow") if getattr(self, name)]
        if len(given) != 1 and not self.is_payload_only:
            problem = "Give one of content, template and workflow."
            if self.payload is not None and not given:
                problem += ' A payload needs none of them with "channels": ["webhook"].'
            raise Invalid.field(given[-1] if given else "content", problem)
        if self.overrides and self.content:
            raise Invalid.field("overrides", "Goes beside template. Use content.overrides.")
        if self.cancel_key and not self.workflow:
            raise Invalid.field("cancel_key", "Goes with workflow.")
        if self.workflow and self.sensitive:
            raise Invalid.field("sensitive", "A workflow keeps its data, so cannot be sensitive.")
        if self.workflow and self.attachments:
            raise Invalid.field("attachments", "Go with content or template, not with workflow.")
        if self.send_at and self.expires_at and self.expires_at <= self.send_at:
            raise Invalid.field("expires_at", "Must be later than send_at.")
        if self.send_at and self.durability == Durability.NONE:
            raise Invalid.field("send_at", "A send with durability none is never deferred.")
        if sum(len(file.data) for file in self.attachments) > MAX_ATTACHMENT_BYTES:
            problem = f"May be at most {MAX_ATTACHMENT_BYTES >> 20} MiB in all."
            raise PayloadTooLarge(f"attachments: {problem}", {"attachments": [problem]})

    def meaning(self, *only: str) -> dict[str, Any]:
        """What two requests must share to be the same one, however each was spelt."""
        return self.model_dump(mode="json", exclude_defaults=True, include=set(only) or None)


Targets = Annotated[list[Target], Field(min_length=1, max_length=MAX_TARGETS)]


class SendRequest(Sendable):
    to: Annotated[
        Targets,
        BeforeValidator(
            lambda to: to if isinstance(to, list) else [to],
            json_schema_input_type=Target | Targets,
        ),
    ]

    @property
    def named_ids(self) -> list[str]:
        people = (each for each in self.to if isinstance(each, str | PersonTarget))
        return [each if isinstance(each, str) else each.id for each in people]

    @property
    def topic_targets(self) -> list[TopicTarget]:
        return [each for each in self.to if isinstance(each, TopicTarget)]


class BatchRequest(Input):
    # An item that is not valid stays as it came, to be reported by itself.
    items: list[Annotated[SendRequest | Any, Field(union_mode="left_to_right")]] = Field(
        min_length=1, max_length=MAX_BATCH_ITEMS
    )
    group: ExternalId | None = None

    def tenants(self) -> dict[str, object]:
        """Of the valid items, by field."""
        return {
            f"items.{index}.tenant": item.tenant
            for index, item in enumerate(self.items)
            if isinstance(item, SendRequest)
        }
