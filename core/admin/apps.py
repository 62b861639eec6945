"""Admin pages for apps."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import (
    UnfoldAdminCheckboxSelectMultipleWidget,
    UnfoldAdminIntegerFieldWidget,
    UnfoldAdminPasswordWidget,
    UnfoldAdminSelectWidget,
    UnfoldAdminTextareaWidget,
    UnfoldAdminTextInputWidget,
    UnfoldBooleanSwitchWidget,
)

from core.admin.access import is_installation_operator
from core.admin.base import (
    AppScopedAdmin,
    as_values,
    errors_as_messages,
)
from core.admin.confirmation import confirm
from core.admin.forms import show_problems
from core.admin.keys import show_key_once
from core.admin.preferences import PreferencesField
from core.admin.widgets import ListField, ValuesField
from core.app_settings import AppChange, Brand, Retention, layout_codes
from core.auth.keys import issue_key
from core.auth.rotation import Rotation, rotate_token_secret
from core.errors import Invalid
from core.locales import zone_names
from core.models import App
from core.models.app import OWN_SOURCE
from core.schemas import parse
from core.vocabulary import Channel, Role

BRAND_FIELDS = {f"brand_{name}": name for name in Brand.model_fields}
RETENTION_FIELDS = list(Retention.model_fields)
IM_FIELDS = {
    "im_app_id": "sdk_app_id",
    "im_secret_key": "secret_key",
    "im_expire_seconds": "expire_seconds",
}
FIELDS_OF_PATHS = {
    **{f"retention.{name}": name for name in RETENTION_FIELDS},
    **{f"tencent_im.{name}": field for field, name in IM_FIELDS.items()},
}


def _days_field(label: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label,
        help_text=_("Empty: for good."),
        required=False,
        widget=UnfoldAdminIntegerFieldWidget,
    )


def _brand_field(label: Any, help_text: Any, widget: Any = None) -> forms.CharField:
    widget = widget or UnfoldAdminTextInputWidget
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class BrandForm(forms.ModelForm):
    """Shows the `brand` of an app or a tenant as fields."""

    brand_name = _brand_field(_("Brand name"), _("Empty: the app's name."))
    brand_logo_url = _brand_field(_("Logo URL"), _("A PNG or JPEG, shown 36 pixels high."))
    brand_color = _brand_field(_("Colour"), _("Of buttons and links, such as #0b7a5c."))
    brand_footer = _brand_field(
        _("Footer"), _("Your postal address."), UnfoldAdminTextareaWidget({"rows": 3})
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update({own: self.instance.brand.get(n) for own, n in BRAND_FIELDS.items()})

    def _clean_brand(self) -> None:
        given = {name: self.cleaned_data.get(field) for field, name in BRAND_FIELDS.items()}
        try:
            brand = parse(Brand, {n: v.replace("\r\n", "\n") for n, v in given.items() if v})
        except Invalid as error:
            show_problems(self, Invalid("", {f"brand_{n}": v for n, v in error.details.items()}))
        else:
            self.instance.brand = brand.given()


class AppForm(BrandForm):
    default_channels = forms.MultipleChoiceField(
        label=_("Default channels"), choices=Channel, widget=UnfoldAdminCheckboxSelectMultipleWidget
    )
    tracked = forms.MultipleChoiceField(
        label=_("Tracking"),
        help_text=_("For email whose send does not choose. Never for sensitive mail."),
        required=False,
        choices=[("opens", _("Opens")), ("clicks", _("Clicks"))],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )
    timezone = forms.ChoiceField(
        label=_("Time zone"),
        help_text=_("For recipients who have none of their own."),
        widget=UnfoldAdminSelectWidget,
    )
    default_preferences = PreferencesField(
        label=_("Default preferences"),
        help_text=_("What holds for a recipient who has not chosen otherwise."),
        required=False,
    )
    sections = ValuesField(
        label=_("Sections"),
        help_text=_(
            "The inbox's tabs. Each is a group with a title for each language, and a “source” if "
            "another service keeps its messages."
        ),
    )
    strings = ValuesField(
        label=_("Strings"),
        help_text=_(
            "Your own words on the hosted pages. Add a group for each language, such as “en”, with "
            "a row for each string, such as “subscribe”."
        ),
        required=False,
    )
    actions = ListField(
        label=_("Actions"),
        help_text=_("The kinds of action that a message may have."),
        required=False,
    )
    link_hosts = ListField(
        label=_("Link hosts"),
        help_text=_("The hosts that links may lead to. Empty: any."),
        required=False,
    )
    profile_attributes = ListField(
        label=_("Profile attributes"),
        help_text=_("The attributes that other recipients may see."),
        required=False,
    )
    entries_days = _days_field(_("Days to keep entries"))
    attempts_days = _days_field(_("Days to keep attempts"))
    events_days = _days_field(_("Days to keep events"))
    workflow_runs_days = _days_field(_("Days to keep workflow runs"))
    inbox_days = _days_field(_("Days to keep inbox messages"))
    archive = forms.BooleanField(
        label=_("Write rows to the archive before deleting them"),
        required=False,
        widget=UnfoldBooleanSwitchWidget,
    )
    im_app_id = forms.IntegerField(
        label=_("Tencent IM app id"), required=False, widget=UnfoldAdminIntegerFieldWidget
    )
    im_secret_key = forms.CharField(
        label=_("Tencent IM secret key"),
        help_text=_("Leave empty to keep what is set."),
        required=False,
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
    )
    im_expire_seconds = forms.IntegerField(
        label=_("Seconds that a Tencent IM signature lasts"),
        required=False,
        widget=UnfoldAdminIntegerFieldWidget,
    )
    layout = forms.TypedChoiceField(
        label=_("Email layout"),
        help_text=_("For email that brings no HTML and names no layout."),
        required=False,
        empty_value=None,
        widget=UnfoldAdminSelectWidget,
    )

    class Meta:
        help_texts = {
            "delivery": _("With capture, everything runs as usual, but nothing leaves."),
            "strict_types": _("Refuse a send whose type is not registered."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        app = self.instance
        for name in ("timezone", "default_channels", "actions", "layout"):
            self.initial.setdefault(name, getattr(app, name))  # A new app's defaults.
        self.initial["tracked"] = list(app.tracking)
        self.initial["sections"] = {section["code"]: _row(section) for section in app.sections}
        self.initial.update(Retention().model_dump() | app.retention)
        im = (app.tencent_im or {}) | {"secret_key": None}
        self.initial.update({field: im.get(name) for field, name in IM_FIELDS.items()})
        if isinstance(zone := self.fields.get("timezone"), forms.ChoiceField):
            zone.choices = [(name, name) for name in sorted({*zone_names(), app.timezone})]
        if isinstance(layout := self.fields.get("layout"), forms.ChoiceField):
            codes = layout_codes(self.instance)
            layout.choices = [*zip(codes, codes, strict=True), ("", _("Plain text"))]

    def clean(self) -> dict[str, Any]:
        self._clean_brand()
        self.instance.tracking = dict.fromkeys(self.cleaned_data.get("tracked", ()), True)
        data = self.cleaned_data
        if "sections" in data:
            data["sections"] = [_section(*each) for each in data["sections"].items()]
        retention = {name: data.get(name) for name in RETENTION_FIELDS}
        given = {name: value for name, value in data.items() if name in AppChange.model_fields}
        given = {name: value for name, value in given.items() if value not in (None, "")}
        try:
            changes = parse(AppChange, given | {"retention": retention} | self._tencent_im())
        except Invalid as error:
            show_problems(self, error, FIELDS_OF_PATHS)
            data.pop("sections", None)  # The model's own check would report them again.
            return data
        data |= changes.as_fields(App())
        # Only what differs is stored, so that the rest follows the defaults.
        usual = Retention().model_dump()
        self.instance.retention = {n: v for n, v in retention.items() if v != usual[n]}
        self.instance.tencent_im = data.pop("tencent_im", self.instance.tencent_im)
        return data

    def _tencent_im(self) -> dict[str, Any]:
        if not set(self.changed_data) & set(IM_FIELDS):
            return {}
        given = {name: self.cleaned_data.get(field) for field, name in IM_FIELDS.items()}
        if not (given["sdk_app_id"] or given["secret_key"]):
            return {"tencent_im": None}
        kept = {"secret_key": (self.instance.tencent_im or {}).get("secret_key", "")}
        return {"tencent_im": kept | {name: value for name, value in given.items() if value}}


def _section(code: str, row: Any) -> dict[str, Any]:
    titles = dict(row) if isinstance(row, dict) else {"en": row} if row else {}
    return {"code": code, "source": titles.pop("source", OWN_SOURCE), "titles": titles}


def _row(section: dict[str, Any]) -> dict[str, str]:
    is_own = section["source"] == OWN_SOURCE
    return dict(section["titles"]) | ({} if is_own else {"source": section["source"]})


@admin.register(App)
class AppAdmin(AppScopedAdmin):
    app_path = "pk"
    write_role = Role.MANAGER
    form = AppForm
    readonly_once_saved = ["code", "token_secret"]
    list_display = ["code", "name", "delivery", "locale", "timezone", "created_at"]
    search_fields = ["code", "name"]
    ordering = ["code"]
    actions = ["rotate_token_secrets"]

    @admin.action(description=_("Rotate the token secret"), permissions=["operate"])
    def rotate_token_secrets(self, request: HttpRequest, queryset: QuerySet[App]) -> Any:
        words = _("Tokens signed with the present secret of %(app)s stop working in a day.")
        touches = [words % {"app": app} for app in queryset]
        if page := confirm(
            request, _("Rotate the token secret"), touches=touches, button=_("Rotate")
        ):
            return page
        for app in queryset:
            with errors_as_messages(request):
                rotate_token_secret(app, Rotation())
                text = _("%(app)s has a new token secret. The old one works for one more day.")
                messages.success(request, text % {"app": app})
        return None

    @admin.display(description=_("brand"))
    def brand_values(self, app: App) -> str:
        return as_values(app.brand)

    @admin.display(description=_("settings"))
    def other_values(self, app: App) -> str:
        names = ("default_preferences", "tracking", "sections", "strings", "retention")
        labels = {field.name: str(field.verbose_name) for field in app._meta.fields}
        return as_values({labels[name]: getattr(app, name) for name in names})

    def get_fieldsets(self, request: HttpRequest, obj: App | None = None) -> list[Any]:
        first = ["name", "code", "locale", "timezone", "delivery"]
        sending = ["default_channels", "strict_types"]
        inbox = ["actions", "link_hosts", "profile_attributes"]
        if obj and not self.has_change_permission(request, obj):
            # A reader's page has no form, and so none of the form's own fields.
            shown = [*first, *sending, *inbox, "layout", "brand_values", "other_values"]
            return [(None, {"fields": shown})]
        secrets = [*IM_FIELDS, *(["token_secret"] if obj else [])]
        return [
            (None, {"fields": first}),
            (_("Sending"), {"fields": [*sending, "default_preferences", "tracked"]}),
            (_("Brand"), {"fields": [*BRAND_FIELDS, "layout", "strings"]}),
            (_("Inbox"), {"fields": ["sections", *inbox]}),
            (_("Retention"), {"fields": RETENTION_FIELDS}),
            (_("Secrets"), {"fields": secrets, "classes": ["collapse"]}),
        ]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return []

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_installation_operator(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # An app owns millions of rows and an audit log. To retire one, delete its keys.
        return False

    def save_model(self, request: HttpRequest, obj: App, form: Any, change: bool) -> None:
        obj.save()
        if not change:
            show_key_once(request, issue_key(obj, "first key")[1])
