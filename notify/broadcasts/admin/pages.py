"""The list of broadcasts, and the page on which one is watched and steered."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from core.admin.base import errors_as_messages
from core.admin.confirmation import is_confirmed
from core.admin.jobs import Button, Panel
from core.vocabulary import Channel
from notify.broadcasts import controls
from notify.broadcasts.actions import set_archive
from notify.broadcasts.admin import causes, summary
from notify.broadcasts.admin.campaigns import CampaignAdmin
from notify.broadcasts.admin.people import people_context, query_of
from notify.broadcasts.admin.settings import author_of, other_settings
from notify.broadcasts.models import FANNING_OUT, Broadcast, Status
from notify.broadcasts.outcomes import export_outcomes
from notify.broadcasts.selectors import BroadcastOut, present, with_status
from notify.sending.admin import recall_in_words, report_retry, retry_page
from notify.sending.recall import Recalled
from notify.workflows.models import RunStatus
from notify.workflows.stats import has_open_runs, run_counts
from outbox.queue.states import FIXABLE_REASONS, Reason
from outbox.queue.states import Status as EntryStatus
from outbox.stats.counts import reasons_of

PAUSE = Button(_("Pause"), "pause", done=_("Paused. Nothing more goes out until you resume it."))
RESUME = Button(_("Resume"), "resume", done=_("Resumed."))
CANCEL = Button(
    _("Cancel"),
    "cancel",
    question=_("Cancel this broadcast?"),
    done=_("Cancelled. Nothing more goes out."),
)
RECALL = Button(_("Recall"), "recall", question=_("Recall this broadcast?"))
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
class BroadcastAdmin(CampaignAdmin):
    list_display = ["title", "state", "app", "tenant", "total_count", "successes", "created_at"]
    list_filter = [StatusFilter]
    change_form_template = "admin/engagement/broadcast.html"
    search_fields = ["name", "notification__tenant__exact"]
    fields = readonly_fields = [
        *("app", "notification", "who", "what", "channel_names", "settings"),
        *("author", "created_at", "started_at", "completed_at"),
    ]
    commands = {
        "unarchive": partial(set_archive, archive=False),
        "pause": controls.pause,
        "resume": controls.resume,
        "cancel": controls.cancel,
        "recall": controls.recall,
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Broadcast]:
        jobs: Any = super().get_queryset(request)
        return jobs.with_notification()  # type: ignore[no-any-return]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:job_id>/recipients.csv", self.download_view, "download"),
            self.route("<int:job_id>/people/", self.people_view, "people"),
            self.route("<int:job_id>/do/retry-failed/", self.retry_view, "retry"),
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

    @admin.display(description=_("queued"), ordering="success_count")
    def successes(self, job: Broadcast) -> int:
        if not job.notification.workflow:
            return job.success_count
        return job.success_count - run_counts([job.notification_id])[job.notification_id].failed

    @admin.display(description=_("audience"))
    def who(self, job: Broadcast) -> str:
        return format_html_join("", "<p>{}</p>", zip(summary.audience_in_words(job)))

    @admin.display(description=_("message"))
    def what(self, job: Broadcast) -> str:
        return format_html_join("", "<p>{}</p>", zip(summary.message_in_words(job)))

    @admin.display(description=_("channels"))
    def channel_names(self, job: Broadcast) -> str:
        return ", ".join(str(Channel(name).label) for name in job.notification.channels) or "-"

    @admin.display(description=_("settings"))
    def settings(self, job: Broadcast) -> str:
        return other_settings(job)

    @admin.display(description=_("created by"))
    def author(self, job: Broadcast) -> str:
        return author_of(job)

    def download_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        job = self.job_or_404(request, job_id)
        with errors_as_messages(request):
            return export_outcomes(job, query_of(request).outcome)
        return redirect(self.url_of("change", job.pk))

    def people_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        job = self.job_or_404(request, job_id)
        back = self.url_of("change", job.pk)
        with errors_as_messages(request):
            context = people_context(job, query_of(request)) | {"opts": self.opts, "back": back}
            context = self.admin_site.each_context(request) | context
            return TemplateResponse(request, "admin/broadcasts/people.html", context)
        return redirect(back)

    def retry_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        job = self.job_or_404(request, job_id)
        if not self.has_operate_permission(request, job):
            raise PermissionDenied
        back = self.url_of("change", job.pk)
        if not is_confirmed(request):
            (out,), reasons = present([job]), reasons_of(job.notification)
            lines = [
                (_("People for whom it failed: %(count)s."), out.failure_count),
                (
                    _("Messages that failed or lacked an address or account: %(count)s."),
                    _mendable(job, out),
                ),
            ]
            touches = [job, *(text % {"count": f"{count:,}"} for text, count in lines if count)]
            if out.runs and out.runs.failed:
                touches.append(_("A failed run goes on with its templates as they are now."))
            touches.append(
                _("Whoever is on the suppression list, or may have got it, is left alone.")
            )
            unrendered = job.failure_count or reasons[EntryStatus.DEAD, Reason.RENDER_ERROR]
            uses = controls.templates_of(job)
            return retry_page(request, job.app_id, touches, uses, bool(unrendered), back)
        with errors_as_messages(request):
            latest = bool(request.POST.get("latest_template"))
            count = controls.retry_failed(job, latest_template=latest)
            report_retry(request, count, controls.templates_of(job))
        return redirect(back)

    def report(self, button: Button, result: Any) -> Any:
        if not isinstance(result, Recalled):
            return super().report(button, result)
        text = _("Recalled: %(recalled)d hidden, %(cancelled)d stopped, %(already_sent)d too late.")
        return text % dict(result)

    def panel(self, request: HttpRequest, job: Broadcast) -> Panel:
        (out,) = present([job])
        is_delivering = out.status == Status.COMPLETED and out.progress < 1
        return Panel(
            status=_("Delivering") if is_delivering else out.status.label,
            progress=out.progress,
            is_live=out.status in FANNING_OUT or is_delivering,
            note=summary.note_of(job, out),
            error=job.error_message,
            stats=summary.stats_of(job, out),
            tables=[
                causes.failures(job, out.failure_count),
                causes.left_out(job),
                *causes.of_entries(job),
                summary.by_run(out),
                summary.by_channel(job),
                summary.by_variant(out),
            ],
            buttons=self._buttons(request, job, out),
        )

    def _buttons(self, request: HttpRequest, job: Broadcast, out: BroadcastOut) -> list[Button]:
        possible, may_steer = (
            controls.possible_commands(job),
            self.has_operate_permission(request, job),
        )
        buttons = []
        if job.started_at:
            buttons.append(Button(_("Download outcomes"), href=self.url_of("download", job.pk)))
        elif job.is_editable and may_steer:
            buttons.append(Button(_("Edit"), href=self.url_of("edit", job.pk)))
        buttons += self.campaign_buttons(request, job, out)
        if out.runs:
            buttons += _links_to_runs(job, out.runs.failed)
        if may_steer and "retry-failed" in possible and (out.failure_count or _mendable(job, out)):
            buttons.append(Button(_("Retry failed"), href=self.url_of("retry", job.pk)))
        unreached = _unreached(job, out)
        text = _("Messages to stop: %(waiting)s. What has gone out, and inbox copies, stay.")
        waiting = text % {"waiting": f"{out.counts.pending + out.counts.failed:,}"}
        commands = [
            PAUSE,
            RESUME,
            replace(CANCEL, touches=[*unreached, waiting]),
        ]
        if job.started_at:  # Until then there is nothing to take back, and Cancel stops it.
            commands.append(replace(RECALL, touches=[*unreached, recall_in_words(out.counts)]))
        return [*buttons, *(button for button in commands if button.command in possible)]


def _mendable(job: Broadcast, out: BroadcastOut) -> int:
    reasons = reasons_of(job.notification)
    blocked = sum(reasons[EntryStatus.SUPPRESSED, reason] for reason in FIXABLE_REASONS)
    return out.counts.failed + out.counts.dead + blocked


def _unreached(job: Broadcast, out: BroadcastOut) -> list[Any]:
    if not job.started_at:
        return [_("It has not started, and nobody will get it.")]
    lines = [
        (
            _("People who have not had their turn: %(count)s."),
            (out.total_count or 0) - job.handled_count,
        ),
        (_("Runs to stop: %(count)s."), out.runs.waiting if out.runs else 0),
    ]
    return [text % {"count": f"{count:,}"} for text, count in lines if count > 0]


def _links_to_runs(job: Broadcast, failed: int) -> list[Button]:
    def link(label: Any, **query: str) -> Button:
        query |= {"app": str(job.app_id), "trigger": str(job.notification_id)}
        return Button(label, href=reverse("admin:workflows_run_changelist", query=query))

    to_failed = [link(_("Failed runs"), status__exact=RunStatus.FAILED)] if failed else []
    return [link(_("Runs")), *to_failed]
