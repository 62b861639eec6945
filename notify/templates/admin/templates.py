import json
import zlib
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, reverse
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action, display
from unfold.widgets import (
    UnfoldAdminCheckboxSelectMultipleWidget,
    UnfoldBooleanSwitchWidget,
)

from core.admin.base import ReadOnlyAdmin, as_link, as_values, errors_as_messages
from core.admin.confirmation import confirm
from core.admin.forms import show_problems
from core.admin.widgets import ListField, PickerField, ValuesField
from core.admin.widgets.sources import Listed, Source, register
from core.errors import Conflict, Invalid, InvalidSection
from core.models import App
from core.models.app import OWN_SOURCE
from core.schemas import parse
from core.usage import check_unused
from core.validation.plain_data import check_plain_data
from core.vocabulary import Channel
from notify.templates import actions
from notify.templates.admin import editor
from notify.templates.admin.editing import SourceAdmin, VersionedForm
from notify.templates.models import Partial, Status, Template, TemplateVersion
from notify.templates.schemas import TemplateIn

_STATUS_COLOURS = {Status.DRAFT: "info", Status.ACTIVE: "success", Status.ARCHIVED: "warning"}


def _sections(app_id: int) -> list[tuple[str, str]]:
    sections = App.objects.get(pk=app_id).sections
    return [(each["code"], each["code"]) for each in sections if each["source"] == OWN_SOURCE]


register("own-sections", Listed(_sections))
register("partials", Source(lambda app_id: Partial.objects.filter(app=app_id).order_by("code")))


class TemplateForm(VersionedForm):
    type = PickerField("types", free=True, label=_("Type"), required=False)
    section = PickerField("own-sections", label=_("Section"), required=False)
    layout = PickerField(
        "layouts",
        label=_("Layout"),
        required=False,
        help_text=_("With none, the app's layout is used, unless the email is MJML or HTML."),
    )
    variables = ListField(
        label=_("Variables"), required=False, help_text=_("Names that a send's data must have.")
    )
    channels = forms.MultipleChoiceField(
        label=_("Channels"),
        choices=Channel,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text=_("With none, the type's or the app's channels are used."),
    )
    publish = forms.BooleanField(
        label=_("Publish on save"),
        required=False,
        widget=UnfoldBooleanSwitchWidget,
        help_text=_("Otherwise sends keep using the version that is published now."),
    )
    # The editor's script fills these two.
    locales = forms.JSONField(widget=forms.HiddenInput, required=False)
    sample_data = ValuesField(required=False)

    given: TemplateIn

    class Meta:
        help_texts = {
            "code": _("Type a name, and its code is made from it. It cannot be changed later."),
            "default_locale": _("For readers whose language the template lacks, such as en."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["locales"] = self.instance.locales
        self.initial["sample_data"] = self.instance.sample_data
        if not self.instance.pk and "code" in self.fields:
            self.fields["code"].label = _("Name")  # Once saved, it shows the code that it became.

    def stamp(self, row: Template) -> str:
        """An edit of the sample data makes no version, but must not be undone unseen either."""
        return f"{row.version}.{zlib.crc32(json.dumps(row.sample_data, sort_keys=True).encode())}"

    def clean(self) -> dict[str, Any]:
        self.check_is_newest()
        fields = self.cleaned_data
        app = self.instance.app if self.instance.pk else fields.get("app")
        fields.setdefault("code", self.instance.code)
        fields["channels"] = fields.get("channels") or None
        known = {name: value for name, value in fields.items() if name in TemplateIn.model_fields}
        given = {name: value for name, value in known.items() if value not in (None, "")}
        if fields.get("publish"):
            given["status"] = Status.ACTIVE
        try:
            check_plain_data({name: fields.get(name) for name in ("locales", "sample_data")})
            self.given = parse(TemplateIn, given)
            if app:
                actions.draft_of(app, self.given)
        except InvalidSection as error:
            self.add_error("section", error.message)
        except Invalid as error:
            if next(iter(error.details), "").startswith("locales."):
                has_several = len(fields.get("locales") or ()) > 1
                self.add_error("locales", editor.in_words(error, with_locale=has_several))
            else:
                show_problems(self, error)
        return fields


@admin.register(Template)
class TemplateAdmin(SourceAdmin):
    change_form_template = "admin/templates/template/change_form.html"
    form = TemplateForm
    readonly_once_saved = ["code", "status", "history"]
    list_display = ["code", "app", "state", "version", "active_version", "type", "languages"]
    list_filter = ["status"]
    search_fields = ["code", "type"]
    actions = ["publish_selected", "archive_selected"]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("preview/", editor.preview_view, "preview"),
            self.route("source-preview/", editor.source_preview_view, "source_preview"),
            self.route("blocks-html/", editor.blocks_html_view, "blocks_html"),
            *super().get_urls(),
        ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        heading = [("app", "code"), *([("status", "history")] if obj else [])]
        settings = [("type", "section"), ("layout", "default_locale"), "variables", "channels"]
        publish = ["publish"] if self.has_change_permission(request, obj) else []
        return [(None, {"fields": [*heading, *publish]}), (_("Settings"), {"fields": settings})]

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        context["channel_choices"] = Channel.choices
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Template, form: Any, change: bool) -> None:
        obj.pk = actions.put_template(obj.app, form.given).pk
        obj.refresh_from_db()
        if obj.active_version != obj.version:
            messages.info(request, _("It is saved, but sends do not use it until you publish it."))

    def delete_model(self, request: HttpRequest, obj: Template) -> None:
        actions.delete_template(obj.app, obj.code)

    @display(description=_("Status"), ordering="status", label=_STATUS_COLOURS)
    def state(self, template: Template) -> Any:
        return template.status, template.get_status_display()

    @display(description=_("Locales"))
    def languages(self, template: Template) -> str:
        return ", ".join(sorted(template.locales))

    @display(description=_("Versions"))
    def history(self, template: Template) -> str:
        words = _("Editing version %(newest)s; version %(active)s is in use")
        if template.active_version is None:
            words = _("Editing version %(newest)s; none is in use")
        url = reverse("admin:templates_templateversion_changelist", query={"template": template.pk})
        return as_link(url, words % {"newest": template.version, "active": template.active_version})

    @action(description=_("Publish the newest version"), permissions=["operate"])
    def publish_selected(self, request: HttpRequest, queryset: QuerySet[Template]) -> None:
        for template in queryset:
            with errors_as_messages(request):
                _publish(request, template, template.version)

    @action(description=_("Archive"), permissions=["operate"])
    def archive_selected(self, request: HttpRequest, queryset: QuerySet[Template]) -> Any:
        if page := confirm(
            request,
            _("Archive these templates?"),
            touches=map(_with_its_users, queryset),
            note=_("Sends that name them will fail until you publish them again."),
            button=_("Archive"),
        ):
            return page
        for template in queryset:
            actions.archive_template(template.app, template.code)
            messages.success(request, _("“%(code)s” is archived.") % {"code": template.code})
        return None


def _with_its_users(template: Template) -> str:
    try:
        check_unused(template)
    except Conflict as error:
        return error.message
    return template.code


def _publish(request: HttpRequest, template: Template, version: int) -> None:
    actions.publish_template(template.app, template.code, version)
    words = _("New sends of “%(code)s” use version %(version)s.")
    messages.success(request, words % {"code": template.code, "version": version})


@admin.register(TemplateVersion)
class TemplateVersionAdmin(ReadOnlyAdmin):
    app_path = "template__app"
    list_display = ["template", "version", "in_use", "created_by", "created_at"]
    list_select_related = ["template"]
    search_fields = ["template__code"]
    ordering = ["-id"]
    exclude = ["locales"]
    readonly_fields = ["version", "content"]
    actions = ["publish_selected"]

    @display(description=_("In use"), boolean=True)
    def in_use(self, version: TemplateVersion) -> bool:
        return version.version == version.template.active_version

    @display(description=_("Content"))
    def content(self, version: TemplateVersion) -> str:
        return as_values(version.locales)

    @action(description=_("Publish this version"), permissions=["operate"])
    def publish_selected(self, request: HttpRequest, queryset: QuerySet[TemplateVersion]) -> None:
        for version in queryset.order_by("version"):
            template = version.template
            with errors_as_messages(request):
                _publish(request, template, version.version)
