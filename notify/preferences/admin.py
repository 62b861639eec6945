from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from core.admin.base import as_link
from core.admin.forms import check_with, show_problems
from core.admin.usage import UsedRowsAdmin
from core.admin.widgets import PickerField
from core.errors import Invalid, InvalidSection
from core.vocabulary import Channel
from notify.preferences.consents import admin as consents_admin  # noqa: F401
from notify.preferences.models import NotificationType, Topic, TopicKind
from notify.preferences.topics import (
    TopicIn,
    check_topic,
    check_welcome,
)
from notify.preferences.types import TypeIn


def _channels_field(label: Any, help_text: Any) -> forms.Field:
    return forms.MultipleChoiceField(
        label=label,
        help_text=help_text,
        choices=Channel,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )


class TypeForm(forms.ModelForm):
    channels = _channels_field(_("Channels"), _("With none, the app's default channels apply."))
    optional_channels = _channels_field(_("Optional channels"), _("For those who opt in."))

    def clean(self) -> dict[str, Any]:
        super().clean()
        kind = check_with(self, TypeIn, code=self.cleaned_data.get("code", self.instance.code))
        if kind and (app := self.cleaned_data.get("app") or getattr(self.instance, "app", None)):
            try:
                kind.as_fields(app)
            except InvalidSection as error:
                self.add_error("section", error.message)
        return self.cleaned_data


class TopicForm(forms.ModelForm):
    welcome_workflow = PickerField("workflows", label=_("Welcome workflow"), required=False)

    class Meta:
        help_texts = {
            "kind": _("Broadcasts reach a list. Single sends reach watchers."),
            "public": _("People can join it on their preferences page."),
            "signup": _("Anyone may ask to join, and confirms by email."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "kind" in self.fields:
            self.fields["kind"].required = False

    def clean_kind(self) -> str:
        return str(self.cleaned_data["kind"] or self.instance.kind)

    def clean(self) -> dict[str, Any]:
        super().clean()
        given = check_with(self, TopicIn, code=self.cleaned_data.get("code", self.instance.code))
        if given and given.public and given.kind == TopicKind.WATCHERS:
            self.add_error("public", _("A watchers topic cannot be public."))
        elif given and (app := self.cleaned_data.get("app") or getattr(self.instance, "app", None)):
            try:
                check_topic(dict(given))
                check_welcome(app, given.welcome_workflow)
            except Invalid as error:
                show_problems(self, error)
        return self.cleaned_data


class CodedAdmin(UsedRowsAdmin):
    readonly_once_saved = ["code"]
    list_select_related = ["app"]
    search_fields = ["code", "name"]
    ordering = ["app", "code"]


@admin.register(NotificationType)
class TypeAdmin(CodedAdmin):
    form = TypeForm
    fields = ["app", "name", "code", "section", "channels", "optional_channels", "mandatory"]
    list_display = ["code", "name", "app", "section", "ways", "mandatory"]

    @admin.display(description=_("channels"))
    def ways(self, kind: NotificationType) -> str:
        return ", ".join(str(Channel(channel).label) for channel in kind.channels or ()) or "-"

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Any]) -> list[str]:
        return [
            gettext(
                "A later send of a deleted type makes it anew with no settings, or is refused if "
                "the app has strict types. Its notifications and people's choices stay."
            )
        ]


class TopicAdmin(CodedAdmin):
    """`notify.signups.admin` adds the sign-up form and the chart, and registers it."""

    form = TopicForm
    fields = ["app", "name", "code", "kind", "public", "signup", "welcome_workflow"]
    list_display = ["code", "name", "app", "kind", "public", "signup", "subscribers"]
    list_filter = ["kind"]
    ordering = ["app_id", "code"]  # The one order that has an index.
    sortable_by = ()

    @admin.display(description=_("subscribers"))
    def subscribers(self, topic: Topic) -> str:
        url = reverse("admin:preferences_topicmember_changelist", query={"topic": topic.pk})
        return as_link(url, _("Show"))

    def describe_deleted(self, row: Topic) -> str:
        words = gettext("%(topic)s, with its subscribers: %(count)s")
        return words % {"topic": row, "count": f"{row.members.count():,}"}

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Topic]) -> list[str]:
        form = gettext("The sign-up page and forms of %s stop working.")
        welcome = gettext(
            "The welcome messages that still wait for subscribers of %s are cancelled."
        )
        return [
            *(form % topic for topic in rows if topic.signup),
            *(welcome % topic for topic in rows if topic.welcome_workflow),
        ]
