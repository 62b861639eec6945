"""Creates apps and changes their settings."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Self

from django.db import transaction
from pydantic import AfterValidator, Field, model_validator

from core.auth.keys import issue_key
from core.db.lookups import change, unique
from core.errors import Invalid
from core.languages.overrides import Overrides
from core.models import App
from core.models.app import BUILT_IN_LAYOUT, OWN_SOURCE
from core.preferences import Preferences
from core.schemas import Code, Input, Label, Locale, Output, Timezone, parse
from core.validation.addresses import WebUrl
from core.vocabulary import Channel, Delivery

MAX_FOOTER = 1000

# Stored layouts belong to a higher package, which adds its way of listing an app's codes.
layout_sources: list[Callable[[App], Iterable[str]]] = []


def _six_digits(color: str) -> str:
    return (color if len(color) == 7 else "#" + "".join(2 * digit for digit in color[1:])).lower()


Color = Annotated[
    str,
    Field(pattern=r"^#([0-9A-Fa-f]{3}|[0-9A-Fa-f]{6})$", examples=["#0b7a5c"]),
    AfterValidator(_six_digits),
]
Days = Annotated[int, Field(ge=1, le=36_500)]
Host = Annotated[
    str,
    Field(pattern=r"^(\*\.)?[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?$", max_length=253),
    AfterValidator(str.lower),
]


class NewApp(Input):
    code: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)


class Section(Input):
    code: Code
    titles: dict[Locale, Label] = Field({}, max_length=50)
    source: Code = Field(OWN_SOURCE, description="Any other source makes the section external.")


class TencentIm(Input):
    sdk_app_id: int = Field(gt=0, lt=2**63)
    secret_key: str = Field(min_length=1, max_length=255)
    expire_seconds: int = Field(86_400, gt=0, le=180 * 86_400)


class Retention(Input):
    """How many days finished rows are kept. Null keeps them for good."""

    entries_days: Days | None = 90
    attempts_days: Days | None = 30
    events_days: Days | None = 30
    workflow_runs_days: Days | None = 30
    inbox_days: Days | None = None
    archive: bool = Field(False, description="Write rows to the archive before deleting them.")


class Brand(Input):
    """A field that is left out keeps its value; null clears it."""

    name: Label | None = Field(None, description="Default: the app's name.")
    logo_url: WebUrl | None = None
    color: Color | None = None
    footer: str | None = Field(None, max_length=MAX_FOOTER, description="The postal address.")


class Tracking(Input):
    """What email reports back. A field that is left out keeps the app's value."""

    opens: bool | None = Field(None, description="Add an invisible image to the HTML.")
    clicks: bool | None = Field(None, description="Lead the HTML's links through Notify.")

    def chosen(self) -> dict[str, bool]:
        return self.model_dump(exclude_none=True)


class TrackingOut(Output):
    opens: bool = False
    clicks: bool = False


class AppChange(Input):
    """A field that is left out keeps its value."""

    name: Label = ""
    locale: Locale = "en"
    timezone: Timezone = "UTC"
    sections: list[Section] = Field([], min_length=1, max_length=20)
    actions: list[Code] = Field([], max_length=100)
    link_hosts: list[Host] = Field([], max_length=100)
    default_channels: list[Channel] = Field([], min_length=1, max_length=len(Channel))
    default_preferences: Preferences = Preferences()
    strict_types: bool = False
    delivery: Delivery = Delivery.LIVE
    tencent_im: TencentIm | None = None
    profile_attributes: list[Label] = Field([], max_length=50)
    retention: Retention = Retention()
    tracking: Tracking = Tracking()
    brand: Brand = Brand()
    strings: Overrides = Field(
        {},
        description="Your own words on the hosted pages, by locale and key. Replaces all of them.",
        examples=[{"en": {"subscribe": "Join the list"}}],
    )
    layout: Code | None = Field(
        None, description="For email that brings no HTML and names none. Null is plain text."
    )

    @model_validator(mode="after")
    def _sections_differ(self) -> Self:
        if len({section.code for section in self.sections}) < len(self.sections):
            raise ValueError("Two of the sections have the same code.")
        return self

    def as_fields(self, app: App) -> dict[str, Any]:
        fields = self.model_dump(mode="json", include=self.model_fields_set)
        if "default_preferences" in fields:
            fields["default_preferences"] = self.default_preferences.laid_over(None) or {}
        if "retention" in fields:
            fields["retention"] = app.retention | self.retention.given()
        if "tracking" in fields:
            tracking = app.tracking | self.tracking.given()
            fields["tracking"] = {name: True for name, is_on in tracking.items() if is_on}
        if "brand" in fields:
            brand = app.brand | self.brand.given()
            fields["brand"] = {name: value for name, value in brand.items() if value}
        return fields


class TencentImOut(Output):
    sdk_app_id: int
    expire_seconds: int


class AppOut(Output):
    code: str
    name: str
    locale: str
    timezone: str
    sections: list[Section]
    actions: list[str]
    link_hosts: list[str]
    default_channels: list[Channel]
    default_preferences: dict[str, Any]
    strict_types: bool
    delivery: Delivery
    tencent_im: TencentImOut | None
    profile_attributes: list[str]
    retention: Retention
    tracking: TrackingOut
    brand: Brand
    strings: dict[str, dict[str, str]]
    layout: str | None


def create_app(code: str) -> tuple[App, str]:
    """A new app, and the secret of its first key, which has every scope."""
    code = parse(NewApp, {"code": code}).code
    with unique(f"The app {code!r}"):
        app = App.objects.create(code=code)
        return app, issue_key(app, "first key")[1]


@transaction.atomic
def update_app(app: App, changes: AppChange, *, layouts_follow: bool = False) -> App:
    """With `layouts_follow`, the caller calls `check_layout_code` once it has stored them."""
    app = App.objects.select_for_update(no_key=True).get(pk=app.pk)
    if not layouts_follow:
        check_layout_code(app, changes.layout)
    return change(app, changes.as_fields(app))


def layout_codes(app: App) -> list[str]:
    stored = (code for source in layout_sources for code in source(app)) if app.pk else ()
    return list(dict.fromkeys([BUILT_IN_LAYOUT, *sorted(stored)]))


def check_layout_code(app: App, code: str | None) -> None:
    if code and code not in layout_codes(app):
        raise Invalid.field("layout", f"No such layout: {code!r}.")
