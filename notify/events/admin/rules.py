from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action, display

from core.admin.access import apps_for
from core.admin.base import as_values
from core.admin.wording import plain_error
from core.errors import NotFound, NotifyError, TemplateNotFound
from core.schemas import parse
from notify.events.admin import trial_form
from notify.events.admin.base import CodedSettingAdmin
from notify.events.admin.rule_form import RuleForm
from notify.events.admin.rule_needs import SEND_OPTIONS
from notify.events.admin.rule_targets import target_fields
from notify.events.admin.trial_words import in_words
from notify.events.models import Rule
from notify.events.rules.dry_run import SampleEvent, try_rule
from notify.templates.active import active_template
from notify.workflows.definitions.active import active_workflow

_WHO = ["who", "to", "people", "which_topics", "topics", "topic", "segment", "filter", "exclude"]
_WHAT = ["sends", "template", "workflow", "cancel_key", "channels"]
_ON_PEOPLE = ["recipient_fields", "topic_kind", "archive_inbox"]


@admin.register(Rule)
class RuleAdmin(CodedSettingAdmin):
    form = RuleForm
    list_display = ["code", "app", "event_type", "action", "sends", "enabled"]
    list_filter = ["action", "enabled"]
    search_fields = ["code", "event_type"]
    actions_detail = ["try_out"]
    readonly_once_saved = ["code", "definition_shown", "audience_shown"]

    def get_urls(self) -> list[URLPattern]:
        return [self.route("fields/", self.fields_view, "fields"), *super().get_urls()]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        if obj and not self.has_change_permission(request, obj):
            own = ["app", "code", "enabled", "event_type", "action", "definition_shown"]
            return [(None, {"fields": own})]
        kept = ["audience_shown"] if obj and target_fields(obj.definition)["who"] == "kept" else []
        return [
            (_("When"), {"fields": ["app", "event_type", "when"]}),
            (
                _("What it does"),
                {"fields": ["action", *_WHO, "audience", *kept, *_WHAT, *_ON_PEOPLE]},
            ),
            (_("More options"), {"fields": SEND_OPTIONS, "classes": ["collapse"]}),
            (None, {"fields": ["code", "enabled"]}),
        ]

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        if obj and not self.has_change_permission(request, obj):
            kwargs["form"] = CodedSettingAdmin.form
        return super().get_form(request, obj, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        try:
            for name, find in (("template", active_template), ("workflow", active_workflow)):
                if obj.enabled and (code := obj.definition.get(name)):
                    find(obj.app, code)
        except (TemplateNotFound, NotFound):
            text = _("“%s” is not active, so this rule fails on each event until it is.")
            messages.warning(request, text % code)

    def deletion_warnings(self, request: HttpRequest, rows: Any) -> list[str]:
        text = _("Events of the type %(type)s will no longer run “%(code)s”.")
        return [text % {"type": r.event_type, "code": r.code} for r in rows if r.enabled]

    @display(description=_("sends"))
    def sends(self, rule: Rule) -> str:
        return str(rule.definition.get("template") or rule.definition.get("workflow") or "-")

    @display(description=_("definition"))
    def definition_shown(self, rule: Rule) -> str:
        return as_values(rule.definition)

    @display(description=_("The audience that was set through the API"))
    def audience_shown(self, rule: Rule) -> str:
        return as_values(rule.definition["audience"])

    def fields_view(self, request: HttpRequest) -> HttpResponse:
        """The fields that recent events of a type had, for the form to suggest."""
        wanted = request.GET.get("app")
        if (app := next((a for a in apps_for(request) if str(a.pk) == wanted), None)) is None:
            raise Http404
        events = trial_form.recent_events(app.pk, request.GET.get("type", "")[:255])
        return JsonResponse({"fields": trial_form.field_names(events)})

    @action(description=_("Try with an event"), url_path="try", permissions=["operate"])
    def try_out(self, request: HttpRequest, object_id: str) -> HttpResponse:
        if (rule := self.get_object(request, object_id)) is None:
            raise Http404
        recent = trial_form.recent_events(rule.app_id, rule.event_type)
        chosen = next((e for e in recent if str(e.pk) == request.GET.get("event")), None)
        initial = trial_form.like_event(chosen) if chosen else trial_form.blank_event(rule)
        form, words = trial_form.TrialForm(request.POST or None, initial=initial), None
        if form.is_valid():
            try:
                words = in_words(rule, try_rule(rule.app, rule, parse(SampleEvent, form.event())))
            except NotifyError as error:
                form.add_error(None, plain_error(error))
        context = {
            "opts": self.opts,
            "original": rule,
            "title": _("Try the rule %s") % rule,
            "form": form,
            "words": words,
            "recent": recent,
            "rule_url": self.url_of("change", rule.pk),
        }
        return TemplateResponse(
            request, "admin/events/trial.html", self.admin_site.each_context(request) | context
        )
