from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from core.admin.access import is_installation_operator
from core.admin.base import AppScopedAdmin
from core.admin.widgets import ListField
from core.models import App
from core.schemas import parse
from core.vocabulary import Role
from notify.events.admin.base import ActionForm, CodedSettingAdmin
from notify.events.models import Source, TopicGrant
from notify.events.patterns import matches
from notify.events.sources import actions
from notify.events.sources.grants import is_granted
from notify.events.sources.schemas import SourceIn, check_topic_pattern


class SourceForm(ActionForm):
    kafka_topics = ListField(
        label=_("Kafka topics"), help_text=_("A star stands for any text: edu.*")
    )

    def put(self, app: App, fields: dict[str, Any]) -> Source:
        write = actions.put_source if self.instance.pk else actions.create_source
        return write(app, parse(SourceIn, fields), by_operator=self.by_operator)


@admin.register(Source)
class SourceAdmin(CodedSettingAdmin):
    form = SourceForm
    write_role = Role.MANAGER
    list_display = ["code", "app", "kafka_topics", "enabled", "lag"]
    readonly_once_saved = ["code", "consumer_group", "lag"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        own = ["app", "code", "enabled", "kafka_topics", "start"]
        return [*own, "consumer_group", "lag"] if obj else own

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Source]) -> list[str]:
        text = _("“%(code)s” will take no more events from %(topics)s.")
        return [text % {"code": s.code, "topics": ", ".join(s.kafka_topics)} for s in rows]

    @display(description=_("consumer group"))
    def consumer_group(self, source: Source) -> str:
        return actions.consumer_group(source)

    @display(description=_("messages waiting"))
    def lag(self, source: Source) -> Any:
        if missing := [t for t in source.kafka_topics if not is_granted(source.app, t)]:
            return _("Not granted: %s") % ", ".join(missing)
        lag = actions.present([source])[0].lag
        return _("No consumer reports") if lag is None else f"{lag:,}"


class GrantForm(forms.ModelForm):
    class Meta:
        help_texts = {"pattern": _("The app may then name these topics in its sources.")}

    def clean_pattern(self) -> str:
        try:
            return check_topic_pattern(self.cleaned_data["pattern"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


@admin.register(TopicGrant)
class TopicGrantAdmin(AppScopedAdmin):
    form = GrantForm
    fields = ["app", "pattern"]
    list_display = ["pattern", "app", "created_at"]
    list_select_related = ["app"]
    ordering = ["app", "pattern"]

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[TopicGrant]) -> list[str]:
        text = _("The source “%(code)s” reads %(topic)s, and stops unless another grant covers it.")
        return [
            text % {"code": source.code, "topic": topic}
            for grant in rows
            for source in Source.objects.filter(app=grant.app_id)
            for topic in source.kafka_topics
            if matches(grant.pattern, topic)
        ]

    def has_operate_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_installation_operator(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
