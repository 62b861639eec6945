"""What a caller may ask to be broadcast."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self, TypeVar

from django.db import models
from django.utils.translation import gettext_lazy as _
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NaiveDatetime,
    WithJsonSchema,
    model_validator,
)

from core.content import Content
from core.errors import Invalid
from core.schemas import EARLIEST_YEAR, LATEST_YEAR, Code, Country, ExternalId, Input, Label
from core.vocabulary import Durability
from notify.accounts.schemas import RateLimit
from notify.pipeline.requests import Sendable
from notify.segments.filters import Filter

MAX_LISTED_IDS = 100_000
MAX_CHOICES = 1000
MAX_VARIANTS = 10
MAX_BATCH_SIZE = 50_000
MIN_WAIT_SECONDS, MAX_WAIT_SECONDS = 60, 7 * 24 * 3600
FIRST_ZONE_LEAD = timedelta(hours=14)
# One more hour lets the rows be written before any is due.
LOCAL_LEAD = FIRST_ZONE_LEAD + timedelta(hours=1)

_LOCAL_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?")

T = TypeVar("T")


class AudienceScope(models.TextChoices):
    ALL_ACTIVE_USERS = "all_active_users", _("Everyone who is active")
    TOPIC = "topic", _("Subscribers of topics")
    COUNTRY = "country", _("Countries")
    REGION = "region", _("Regions")
    USER_IDS = "user_ids", _("A list of ids")
    SINGLE_USER = "single_user", _("One recipient")
    FILTER = "filter", _("Those who match the filter")
    SEGMENT = "segment", _("A segment")


# The key that says who is meant, for each scope that has one.
SCOPE_KEYS: dict[str, str] = {
    **{scope: scope for scope in ("topic", "country", "region", "user_ids", "filter", "segment")},
    AudienceScope.SINGLE_USER: "user_id",
}


class IfLate(models.TextChoices):
    SEND = "send", _("Send at once")
    NEXT_DAY = "next_day", _("Send at that time on the next day")
    SKIP = "skip", _("Skip them")


def as_list(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


Region = Annotated[str, Field(min_length=1, max_length=255)]
OneOrMore = Annotated[
    list[T],
    Field(min_length=1, max_length=MAX_CHOICES),
    BeforeValidator(as_list, json_schema_input_type=str | list[str]),
]


class Audience(Input):
    scope: AudienceScope
    user_id: ExternalId | None = None
    user_ids: list[ExternalId] | None = Field(None, min_length=1, max_length=MAX_LISTED_IDS)
    region: OneOrMore[Region] | None = None
    country: OneOrMore[Country] | None = None
    topic: OneOrMore[Code] | None = None
    segment: Code | None = None
    filter: Filter | None = None
    exclude: list[ExternalId] = Field([], max_length=MAX_LISTED_IDS)

    @model_validator(mode="after")
    def _has_just_its_own_key(self) -> Self:
        """A slip here must never widen an audience to everyone."""
        own = SCOPE_KEYS.get(self.scope)
        if own and getattr(self, own) is None:
            raise ValueError(f"The scope {self.scope} needs `{own}`.")
        for key in SCOPE_KEYS.values():
            if key not in (own, "filter") and getattr(self, key) is not None:
                raise ValueError(f"`{key}` does not go with the scope {self.scope}.")
        return self


class Variant(Input):
    """With neither a template nor content, it has those of the broadcast itself."""

    name: str = Field(min_length=1, max_length=100)
    weight: float = Field(1, gt=0, le=1_000_000)
    template: Code | None = None
    content: Content | None = None


class Measure(models.TextChoices):
    OPENS = "opens", _("Opens")
    CLICKS = "clicks", _("Clicks")


class VariantTest(Input):
    """The variants go to a share of the audience, and after a wait the best goes to the rest."""

    share: float = Field(0.2, gt=0, lt=1)
    wait_seconds: int = Field(4 * 3600, ge=MIN_WAIT_SECONDS, le=MAX_WAIT_SECONDS)
    winner_by: Measure = Measure.CLICKS


def _refuse_offsets_and_numbers(value: Any) -> Any:
    if isinstance(value, datetime) or (isinstance(value, str) and _LOCAL_TIME.fullmatch(value)):
        return value
    raise ValueError("Must be a date and time with no offset, such as 2030-01-31T09:00:00.")


def _in_range(value: datetime) -> datetime:
    if not EARLIEST_YEAR <= value.year <= LATEST_YEAR:
        raise ValueError(f"The year must be from {EARLIEST_YEAR} to {LATEST_YEAR}.")
    return value


def _number_as_rate(value: Any) -> Any:
    return {"count": value, "per_seconds": 1} if type(value) is int else value


class BroadcastFields(Sendable):
    name: Label | None = None
    batch_size: int | None = Field(None, ge=1, le=MAX_BATCH_SIZE)
    rate_limit: Annotated[
        RateLimit | None,
        BeforeValidator(_number_as_rate, json_schema_input_type=RateLimit | int | None),
    ] = Field(None, description="For each channel. A bare number is a count a second.")
    local_time: (
        Annotated[
            NaiveDatetime,
            BeforeValidator(_refuse_offsets_and_numbers),
            AfterValidator(_in_range),
            # Not the format `date-time`, which needs an offset.
            WithJsonSchema({"type": "string", "examples": ["2030-03-20T09:00:00"]}),
        ]
        | None
    ) = None
    if_late: IfLate = IfLate.SEND
    variants: list[Variant] | None = Field(None, min_length=1, max_length=MAX_VARIANTS)
    variant_test: VariantTest | None = None
    archive: bool = Field(False, description="Show it on its topics' public pages and feeds.")
    personalize: bool = Field(False, description="Fill in `{{ }}` in `content`, as in a template.")

    @property
    def is_personalized(self) -> bool:
        return self.personalize


class BroadcastChange(BroadcastFields):
    """A field that is left out keeps its value; null clears it."""

    audience: Audience | None = None


class BroadcastRequest(BroadcastFields):
    audience: Audience
    command_id: ExternalId | None = None
    dry_run: bool = False
    draft: bool = Field(False, description="Save it, and send nothing until it is told to.")

    def starts_at(self, now: datetime) -> datetime:
        """When fan-out begins."""
        planned = self.local_time.replace(tzinfo=UTC) - LOCAL_LEAD if self.local_time else None
        return max(planned or self.send_at or now, now)

    def sends_by_variant(self) -> dict[str, Sendable]:
        """Each variant as a send of its own. Without variants there is one, named ""."""
        if self.sensitive:
            raise Invalid.field("sensitive", "A broadcast cannot be sensitive.")
        if self.workflow and self.variants:
            raise Invalid.field("variants", "Go with content or template, not with workflow.")
        if self.local_time and self.send_at:
            raise Invalid.field("local_time", "Give either send_at or local_time.")
        if self.local_time and self.durability == Durability.NONE:
            raise Invalid.field("local_time", "A send with durability none is never deferred.")

        sends: dict[str, Sendable] = {}
        for index, variant in enumerate(self.variants or ()):
            if variant.name in sends:
                raise Invalid.field(f"variants.{index}.name", "Another variant has this name.")
            has_own = variant.template or variant.content
            own = {"template": variant.template, "content": variant.content} if has_own else {}
            sends[variant.name] = self.model_copy(update=own)
        return sends or {"": self}
