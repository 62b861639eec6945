"""Compose, preview, confirm; then watch and steer."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from core.admin.base import as_code
from core.admin.jobs import Button, Panel, Table
from core.vocabulary import Channel
from notify.broadcasts import controls
from notify.broadcasts.actions import send_draft, set_archive
from notify.broadcasts.admin.campaigns import CampaignAdmin
from notify.broadcasts.admin.causes import REASON_LABELS
from notify.broadcasts.admin.old_compose import ComposeAdmin
from notify.broadcasts.models import FANNING_OUT, Broadcast, Status
from notify.broadcasts.outcomes import export_outcomes
from notify.broadcasts.selectors import BroadcastOut, present, with_status
from notify.workflows.models import RunStatus
from notify.workflows.stats import has_open_runs, run_counts
from outbox.queue.states import Status as EntryStatus
from outbox.stats.counts import counts_by_channel, reasons_of

SEND = Button(_("Send"), "send", question=_("Send this draft to its audience?"), is_main=True)
BUTTONS = [
    Button(_("Pause"), "pause"),
    Button(_("Resume"), "resume"),
    Button(_("Retry failed"), "retry-failed"),
    Button(_("Cancel"), "cancel", question=_("Stop what has not gone out? This is final.")),
    Button(_("Recall"), "recall", question=_("Also hide it from every inbox? This is final.")),
]
COLOURS = {
    Status.SCHEDULED: "info",
    Status.RUNNING: "info",
    Status.PAUSED: "warning",
    Status.COMPLETED: "success",
    Status.FAILED: "danger",
}


class StatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status__exact"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Status.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return with_status(queryset, status) if (status := self.value()) else queryset


@admin.register(Broadcast)
class BroadcastAdmin(CampaignAdmin, ComposeAdmin):
    list_display = ["title", "state", "app", "tenant", "total_count", "successes", "created_at"]
    list_filter = [StatusFilter]
    change_form_template = "admin/engagement/broadcast.html"
    search_fields = ["name", "notification__tenant__exact"]
    fields = readonly_fields = [
        *("app", "notification", "who", "what"),
        *("created_by", "created_at", "started_at", "completed_at"),
    ]
    commands = {
        "send": send_draft,
        "unarchive": partial(set_archive, archive=False),
        "pause": controls.pause,
        "resume": controls.resume,
        "retry-failed": controls.retry_failed,
        "cancel": controls.cancel,
        "recall": controls.recall,
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Broadcast]:
        jobs: Any = super().get_queryset(request)
        return jobs.with_notification()  # type: ignore[no-any-return]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:job_id>/recipients.csv", self.download_view, "download"),
            *super().get_urls(),
        ]

    @admin.display(description=_("name"))
    def title(self, job: Broadcast) -> str:
        return str(job)

    @display(description=_("status"), ordering="status", label=COLOURS)
    def state(self, job: Broadcast) -> tuple[str, str]:
        is_written = job.status == Status.COMPLETED and job.notification.workflow
        is_running = is_written and has_open_runs(job.notification_id)
        status = Status.RUNNING if is_running else Status(job.status)
        return status.value, str(status.label)

    @admin.display(description=_("tenant"))
    def tenant(self, job: Broadcast) -> str:
        return job.notification.tenant

    @admin.display(description=_("success"), ordering="success_count")
    def successes(self, job: Broadcast) -> int:
        if not job.notification.workflow:
            return job.success_count
        return job.success_count - run_counts([job.notification_id])[job.notification_id].failed

    @admin.display(description=_("audience"))
    def who(self, job: Broadcast) -> str:
        return as_code(job.audience)

    @admin.display(description=_("request"))
    def what(self, job: Broadcast) -> str:
        return as_code(job.request)

    def download_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        return export_outcomes(self.job_or_404(request, job_id))

    def panel(self, request: HttpRequest, job: Broadcast) -> Panel:
        (out,) = present([job])
        possible = controls.possible_commands(job)
        if not (out.failure_count or out.counts.failed or out.counts.dead or out.counts.suppressed):
            possible = [command for command in possible if command != "retry-failed"]
        if job.started_at:
            link = [Button(_("Download outcomes"), href=self.url_of("download", job.pk))]
        elif job.is_editable and self.has_operate_permission(request, job):
            link = [Button(_("Edit"), href=self.url_of("edit", job.pk))]
        else:
            link = []
        link += self.campaign_buttons(request, job, out)
        if job.status == Status.DRAFT:
            link.insert(0, SEND)  # Far from Cancel.
        if out.runs:
            link += _links_to_runs(job, out.runs.failed)
        is_delivering = out.status == Status.COMPLETED and out.progress < 1
        return Panel(
            status=_("Delivering") if is_delivering else out.status.label,
            progress=out.progress,
            is_live=out.status in FANNING_OUT or is_delivering,
            note=_note(job, out),
            error=job.error_message,
            stats=[
                *([] if out.total_count is None else [(_("audience"), out.total_count)]),
                (_("success"), out.success_count),
                (_("skipped"), out.skipped_count),
                (_("failure"), out.failure_count),
                (_("inbox copies"), out.counts.inbox),
                (_("read"), out.counts.read),
            ],
            tables=[_by_run(out), _by_channel(job), _by_variant(out), _by_reason(job)],
            buttons=[*link, *(button for button in BUTTONS if button.command in possible)],
        )


def _note(job: Broadcast, out: BroadcastOut) -> str:
    if job.status == Status.SCHEDULED:
        return gettext("Starts at %(time)s UTC.") % {"time": f"{job.due_at:%Y-%m-%d %H:%M}"}
    if job.winner:
        return gettext("The winner is %(name)s.") % {"name": job.winner}
    if job.test_ends_at and job.needs_winner:
        time = f"{job.test_ends_at:%Y-%m-%d %H:%M}"
        return gettext("The variant test ends at %(time)s UTC.") % {"time": time}
    if out.seconds_left is None:
        return ""
    return gettext("%(rate)s recipients a second, %(time)s left.") % {
        "rate": f"{out.rate_per_second:,.1f}".removesuffix(".0"),
        "time": timedelta(seconds=out.seconds_left),
    }


def _links_to_runs(job: Broadcast, failed: int) -> list[Button]:
    def link(label: Any, **query: str) -> Button:
        query |= {"app": str(job.app_id), "trigger": str(job.notification_id)}
        return Button(label, href=reverse("admin:workflows_run_changelist", query=query))

    to_failed = [link(_("Failed runs"), status__exact=RunStatus.FAILED)] if failed else []
    return [link(_("Runs")), *to_failed]


def _by_run(out: BroadcastOut) -> Table:
    counts = dict(out.runs or {})
    rows = [[f"{count:,}" for count in counts.values()]] if counts else []
    return Table(_("Runs"), [RunStatus(name).label for name in counts], rows)


def _by_channel(job: Broadcast) -> Table:
    rows = [
        [Channel(channel).label, *(f"{counts[status]:,}" for status in EntryStatus)]
        for channel, counts in sorted(counts_by_channel(job.notification).items())
    ]
    return Table(_("Delivery"), [_("channel"), *EntryStatus.labels], rows)


def _by_variant(out: BroadcastOut) -> Table:
    def percent(rate: float | None) -> str:
        return "" if rate is None else f"{rate:.1%}"

    rows = [
        [v.name, f"{v.success_count:,}", percent(v.delivery_rate), percent(v.read_rate)]
        for v in out.variants
    ]
    return Table(_("Variants"), [_("name"), _("recipients"), _("sent"), _("read")], rows)


def _by_reason(job: Broadcast) -> Table:
    rows = [
        [REASON_LABELS.get(reason, reason), EntryStatus(status).label, f"{count:,}"]
        for (status, reason), count in reasons_of(job.notification).most_common()
    ]
    return Table(_("Why not sent"), [_("reason"), _("status"), _("entries")], rows)
