"""The console's pages for segments, which save and delete through the API's actions."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from core.admin.forms import show_problems
from core.admin.usage import UsedRowsAdmin
from core.admin.widgets.fields import FilterField, filter_checks
from core.errors import Conflict, Invalid
from core.schemas import parse
from notify.segments import actions
from notify.segments.filter_rows import COUNTING_SECONDS, check_rows, count_in_words
from notify.segments.models import Segment
from notify.segments.schemas import SegmentIn
from notify.segments.selectors import count_members
from notify.segments.wording import describe

MAX_SUMMARY_LENGTH = 120

filter_checks.append(check_rows)


class SegmentForm(forms.ModelForm):
    filter = FilterField(
        label=_("Who is in it"),
        help_text=_("People join and leave by themselves, as these conditions become true or not."),
        error_messages={"required": _("Add at least one condition.")},
    )

    def write(self) -> Segment:
        fields = {"code": self.instance.code} | self.cleaned_data
        app = copy(fields.pop("app", None) or self.instance.app)
        save = actions.put_segment if self.instance.pk else actions.create_segment
        return save(app, parse(SegmentIn, fields))

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            with transaction.atomic():
                try:
                    self.write()
                except Invalid as error:
                    show_problems(self, error)
                except Conflict as error:
                    self.add_error("code", error.message)
                transaction.set_rollback(True)
        return self.cleaned_data


@admin.register(Segment)
class SegmentAdmin(UsedRowsAdmin):
    form = SegmentForm
    list_display = ["title", "code", "summary", "app", "created_at"]
    list_select_related = ["app"]
    search_fields = ["code", "name"]
    ordering = ["app", "code"]
    readonly_fields = ["conditions", "size"]
    readonly_once_saved = ["code"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        may_edit = obj is None or self.has_change_permission(request, obj)
        return ["app", "name", "code", *(["filter"] if may_edit else ["conditions", "size"])]

    @display(description=_("name"), ordering="name")
    def title(self, segment: Segment) -> str:
        return segment.name or segment.code

    @display(description=_("Who is in it"))
    def conditions(self, segment: Segment) -> str:
        return describe(segment.filter, segment.app_id)

    @display(description=_("Who is in it"))
    def summary(self, segment: Segment) -> str:
        return Truncator(self.conditions(segment)).chars(MAX_SUMMARY_LENGTH)

    @display(description=_("recipients"))
    def size(self, segment: Segment) -> str:
        return count_in_words(count_members(segment, COUNTING_SECONDS))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.pk = form.write().pk

    def delete_model(self, request: HttpRequest, obj: Segment) -> None:
        actions.delete_segment(obj)
