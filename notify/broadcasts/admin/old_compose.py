"""Compose, preview, confirm."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from channels.capture.previews import sandboxed
from core.admin.jobs import JobAdmin, Table
from core.db.idempotency import fingerprint
from core.errors import Invalid, NotifyError
from core.schemas import parse
from core.validation.plain_data import check_plain_data
from core.vocabulary import Channel
from notify.broadcasts.actions import create_broadcast, edit_broadcast
from notify.broadcasts.admin.causes import REASON_LABELS
from notify.broadcasts.admin.forms import PLAIN_FIELDS, ComposeForm
from notify.broadcasts.audience.dry_run import DryRunOut, dry_run
from notify.broadcasts.models import Broadcast
from notify.broadcasts.requests import BroadcastChange, BroadcastRequest


class ComposeAdmin(JobAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:job_id>/edit/", self.edit_view, "edit"), *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.require_add_permission(request)
        return self._compose(request, ComposeForm(request), None)

    def edit_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        self.require_add_permission(request)
        job, form = self.job_or_404(request, job_id), ComposeForm(request)
        form.fill_from(job)
        return self._compose(request, form, job)

    def _compose(
        self, request: HttpRequest, form: ComposeForm, job: Broadcast | None
    ) -> HttpResponseBase:
        context: dict[str, Any] = {"title": job or _("New broadcast"), "is_edit": bool(job)}
        if form.is_valid():
            app = form.cleaned_data["app"]
            try:
                body = form.as_body()
                check_plain_data(body)
                wanted = parse(BroadcastRequest, body)
                # Only what the operator has seen previewed, unchanged, can be confirmed.
                seal = str(fingerprint(app, wanted.meaning()))
                if is_draft := "draft" in request.POST and not job:
                    wanted.draft = True
                if is_draft or request.POST.get("confirm") == seal:
                    job = _save(form, body, wanted, job)
                    return redirect(self.url_of("change", job.pk))
                context |= _preview(dry_run(app, wanted)) | {"seal": seal}
            except Invalid as error:
                form.show(error)
            except NotifyError as error:
                form.add_error(None, error.message)
        template = "admin/broadcasts/compose.html"
        return self.form_page(request, form, template, submit_label=_("Preview"), **context)


def _save(
    form: ComposeForm, body: dict[str, Any], wanted: BroadcastRequest, job: Broadcast | None
) -> Broadcast:
    if job:
        emptied = dict.fromkeys([*PLAIN_FIELDS, "content", "rate_limit", "tracking"])
        emptied |= {"archive": False}
        return edit_broadcast(job, parse(BroadcastChange, emptied | body))
    wanted.command_id = wanted.command_id or form.cleaned_data["command_id"][:255]
    return create_broadcast(form.cleaned_data["app"], wanted).job


def _preview(result: DryRunOut) -> dict[str, Any]:
    rows = [
        [
            Channel(channel).label,
            f"{each.reach:,}",
            "; ".join(f"{REASON_LABELS[reason]}: {n:,}" for reason, n in each.skipped.items()),
        ]
        for channel, each in result.channels.items()
    ]
    shown = result.sample.channels if result.sample else {}
    return {
        "result": result,
        "tables": [Table("", [_("channel"), _("would reach"), _("would not reach")], rows)],
        "samples": [
            (Channel(channel).label, content, _frame(channel, content))
            for channel, content in shown.items()
        ],
    }


def _frame(channel: str, content: Any) -> str:
    html = dict(content).get("html")
    return sandboxed(html) if html and channel == Channel.EMAIL else ""
