from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action, display

from core.admin.access import app_ids_for
from core.admin.base import ReadOnlyAdmin, as_link, as_values
from core.api.paths import row_id
from core.models import Notification, Recipient
from notify.workflows.admin import run_actions
from notify.workflows.admin.diagram import boxes_of_run
from notify.workflows.history import lines_of
from notify.workflows.models import OPEN, Run, RunStatus, StepEvent, Trigger, Version
from notify.workflows.selectors import present, present_in_full

COLOURS = {
    RunStatus.WAITING: "info",
    RunStatus.GATHERING: "info",
    RunStatus.PAUSED: "warning",
    RunStatus.COMPLETED: "success",
    RunStatus.FAILED: "danger",
}


class WorkflowFilter(admin.SimpleListFilter):
    title = _("workflow")
    parameter_name = "workflow"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        versions = Version.objects.filter(app__in=app_ids_for(request))
        return list(versions.order_by("code").values_list("code", "code").distinct())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        return queryset.filter(version__code=self.value()) if self.value() else queryset


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    change_form_template = "admin/workflows/run.html"
    list_display = [
        "id",
        "version",
        "recipient",
        "status_label",
        "position",
        "wake_at",
        "created_at",
    ]
    list_filter = [WorkflowFilter, "status"]
    list_select_related = ()
    sortable_by = ()
    search_fields = ["recipient__external_id"]
    search_help_text = _("A whole recipient id, tenant id, cancel key or notification id")
    actions = ["retry", "cancel"]
    actions_detail = ["retry_one", "cancel_one"]

    class Media:
        css = {"all": ["workflows/diagram.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).prefetch_related("version", "recipient")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        when_set = [name for name in ("error", "wake_at", "ended_at") if getattr(obj, name)]
        return [
            "app",
            "recipient",
            "tenant",
            "status",
            *when_set,
            "started_by",
            "cancel_key",
            "variables",
        ]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Run], search_term: str
    ) -> tuple[QuerySet[Run], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        apps, ids = app_ids_for(request), Run.objects.values("pk")
        named = ids.filter(trigger=row_id(term)).union(
            ids.filter(recipient__in=Recipient.objects.filter(app__in=apps, external_id=term)),
            ids.filter(trigger__in=Trigger.objects.filter(app__in=apps, cancel_key=term)),
            ids.filter(
                trigger__in=Notification.objects.filter(app__in=apps, tenant=term).values("pk")
            ),
        )
        return queryset.filter(pk__in=named), False

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        run = context["original"]
        (shown,) = present([run])
        boxes = boxes_of_run(run.version.steps, shown)
        for item in shown.history:
            box = boxes[item.step]
            is_unmet = item.event == StepEvent.SKIPPED and item.detail == f"if {box.step.condition}"
            if is_unmet and box.condition:
                item.detail = _("it is taken only if %(condition)s.") % {"condition": box.condition}
        context |= {"boxes": boxes, "lines": lines_of(shown)}
        return super().render_change_form(request, context, *args, **kwargs)

    @display(description=_("status"), label=COLOURS)
    def status_label(self, run: Run) -> tuple[str, Any]:
        return run.status, run.get_status_display()

    @display(description=_("step"))
    def position(self, run: Run) -> str:
        total = len(run.version.steps)
        return f"{min(run.step + 1, total)} / {total}"

    @display(description=_("started by"))
    def started_by(self, run: Run) -> str:
        url = reverse("admin:core_notification_change", args=[run.trigger_id])
        return as_link(url, _("Notification %(id)d") % {"id": run.trigger_id})

    @display(description=_("tenant"))
    def tenant(self, run: Run) -> str:
        return run.trigger.tenant or "-"

    @display(description=_("cancel key"))
    def cancel_key(self, run: Run) -> str:
        return run.trigger.cancel_key or "-"

    @display(description=_("data"))
    def variables(self, run: Run) -> str:
        return as_values(present_in_full([run])[0].data)

    @admin.action(description=_("Retry failed runs"), permissions=["operate"])
    def retry(self, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
        return run_actions.retry(request, runs)

    @admin.action(
        description=_("Cancel all runs with the same cancel key"), permissions=["operate"]
    )
    def cancel(self, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
        return run_actions.cancel(request, runs)

    def has_retry_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return self._one(request, object_id).filter(status=RunStatus.FAILED).exists()

    def has_cancel_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        run = self._one(request, object_id).filter(status__in=OPEN, trigger__cancelled_at=None)
        return run.exclude(trigger__cancel_key="").exists()

    @action(description=_("Retry"), permissions=["retry"], url_path="retry", icon="replay")
    def retry_one(self, request: HttpRequest, object_id: str) -> HttpResponse:
        page = run_actions.retry(request, self._one(request, object_id))
        return page or redirect(self.url_of("change", object_id))

    @action(description=_("Cancel"), permissions=["cancel"], url_path="cancel", icon="cancel")
    def cancel_one(self, request: HttpRequest, object_id: str) -> HttpResponse:
        page = run_actions.cancel(request, self._one(request, object_id))
        return page or redirect(self.url_of("change", object_id))

    def _one(self, request: HttpRequest, object_id: Any) -> QuerySet[Run]:
        apps = app_ids_for(request, self.write_role)
        return Run.objects.filter(pk=row_id(str(object_id)), app__in=apps)
