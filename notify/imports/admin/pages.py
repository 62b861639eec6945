from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from core.admin.base import as_values, errors_as_messages
from core.admin.confirmation import confirm
from core.admin.jobs import Button, JobAdmin, Panel, Table
from core.admin.widgets.sources import labels
from core.admin.wording import plain_error
from core.errors import NotifyError
from notify.imports import actions
from notify.imports.admin.forms import (
    ATTRIBUTE,
    ReviewForm,
    UploadForm,
    target_in_words,
    with_labels,
)
from notify.imports.admin.tables import as_text, preview_tables, problems_table, rows_table
from notify.imports.models import Import, Status
from notify.imports.options import ImportOptions
from notify.imports.preview import Preview, preview, preview_as
from notify.imports.problems import BadRow
from notify.imports.vocabulary import ATTRIBUTE_PREFIX, Kind

ERRORS_SHOWN_WHILE_RUNNING = 20

_COUNTS = ("created", "updated", "unchanged", "suppressed", "opted_out", "rejected", "warned")
_IN_A_DRY_RUN = {
    "created": _("would be created"),
    "updated": _("would be updated"),
    "suppressed": _("would be suppressed"),
    "opted_out": _("would be opted out"),
    "rejected": _("would be rejected"),
    "subscribed": _("would join the topic"),
    "kept_out": _("would be kept out of the topic"),
}


class DryRunFilter(admin.SimpleListFilter):
    title, parameter_name = _("Dry run"), "dry_run"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("true", _("Yes")), ("false", _("No"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Import]) -> QuerySet[Import]:
        return (
            queryset.filter(options__dry_run=self.value() == "true") if self.value() else queryset
        )


def _run_for_real(job: Import) -> Import:
    options = ImportOptions.model_validate(job.options | {"dry_run": False})
    return actions.start_kept_file(job, options)


def _drop_file(job: Import) -> None:
    actions.drop_kept_files(Import.objects.filter(pk=job.pk))


@admin.register(Import)
class ImportAdmin(JobAdmin):
    list_display = ["filename", "app", "state", "new", "changed", "rejected", "created_at"]
    list_filter = ["status", DryRunFilter]
    list_select_related = ["app"]
    search_fields = ["filename"]
    fields = readonly_fields = ["app", "settings", "created_by", "created_at", "finished_at"]
    commands = {"cancel": actions.cancel_import, "drop": _drop_file}

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:job_id>/review/", self.review_view, "review"), *super().get_urls()]

    @admin.display(description=_("status"), ordering="status")
    def state(self, job: Import) -> str:
        status = job.get_status_display()
        return gettext("Dry run: %s") % status if job.is_dry_run else status

    @admin.display(description=_("new recipients"))
    def new(self, job: Import) -> str:
        return _figure(job, job.created)

    @admin.display(description=_("updated"))
    def changed(self, job: Import) -> str:
        return _figure(job, job.updated)

    @admin.display(description=_("options"))
    def settings(self, job: Import) -> str:
        shown = {gettext("Holds"): str(Kind(job.options["kind"]).label)}
        for name, field in ReviewForm.base_fields.items():
            if value := job.options.get(name):
                shown[str(field.label)] = as_text(
                    dict(getattr(field, "choices", ())).get(value, value)
                )
        return as_values(shown)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self.require_add_permission(request)
        form = UploadForm(request)
        if form.is_valid():
            app, file, kind = (form.cleaned_data[name] for name in ("app", "file", "kind"))
            try:
                job = actions.draft_import(app, file, file.name, ImportOptions(kind=Kind(kind)))
            except NotifyError as error:
                form.add_error("file", plain_error(error))
            else:
                return redirect(self.url_of("review", job.pk))
        context = {"title": _("Import a file"), "submit_label": _("Upload and look at it")}
        return self.form_page(request, form, "admin/jobs/form.html", **context)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        job = self.get_object(request, object_id)
        is_draft = job and job.status == Status.DRAFT and job.can_start
        if job and is_draft and self.has_operate_permission(request, job):
            return redirect(self.url_of("review", job.pk))
        return super().change_view(request, object_id, *args, **kwargs)

    def command_view(self, request: HttpRequest, job_id: int, name: str) -> HttpResponse:
        job, here = self.job_or_404(request, job_id), self.url_of("change", job_id)
        if name == "drop" and job.status == Status.DRAFT:  # It has no page to return to.
            touches = [gettext("The file %s is deleted. Nothing was imported.") % job.filename]
            if page := confirm(
                request, _("Discard this upload?"), touches=touches, button=_("Discard")
            ):
                return page
            _drop_file(job)
            messages.success(request, _("The upload is discarded."))
            return redirect(self.url_of("changelist"))
        if name != "real":
            return super().command_view(request, job_id, name)
        if not job.is_dry_run:
            raise Http404
        touches = [f"{label}: {count:,}" for label, count in self._stats(job) if count]
        touches += _consequences(job, ImportOptions.model_validate(job.options))
        if page := _ask(request, job, touches, here):
            return page
        with errors_as_messages(request):
            here = self.url_of("change", _run_for_real(job).pk)
            messages.success(request, _("The import has started."))
        return redirect(here)

    def review_view(self, request: HttpRequest, job_id: int) -> HttpResponse:
        job = self.job_or_404(request, job_id)
        if not self.has_operate_permission(request, job):
            raise Http404
        if not job.can_start:
            messages.error(request, _("The file is being imported, or is no longer kept."))
            return redirect(self.url_of("change", job.pk))
        form = ReviewForm(job, request.POST if request.method == "POST" else None)
        options = form.options() if form.is_bound else None
        stored = ImportOptions.model_validate(job.options)
        seen = (
            preview_as(job, options or stored, form.mapping())
            if form.is_bound
            else preview(job, stored)
        )
        step = request.POST.get("step")
        if options and not seen.error and step in ("dry_run", "import"):
            return self._start(request, job, seen, is_dry_run=step == "dry_run")
        context = {
            "opts": self.opts,
            "original": job,
            "title": _("Check %s") % job.filename,
            "form": form,
            "error": with_labels(seen.error),
            "summary": _summary(seen),
            "columns": _columns(seen, form.mapping() if seen.error else {}),
            "tables": preview_tables(seen),
            "kept": _kept(job),
            "discard_url": job.status == Status.DRAFT and self.url_of("command", job.pk, "drop"),
        }
        return TemplateResponse(
            request, "admin/imports/review.html", self.admin_site.each_context(request) | context
        )

    def _start(
        self, request: HttpRequest, job: Import, seen: Preview, is_dry_run: bool
    ) -> HttpResponse:
        options = seen.options.model_copy(update={"dry_run": is_dry_run})
        touches = [_summary(seen), *_consequences(job, options)]
        if not is_dry_run and (page := _ask(request, job, touches, request.path)):
            return page
        with errors_as_messages(request):
            job = actions.start_kept_file(job, options)
            done = _("The dry run has started.") if is_dry_run else _("The import has started.")
            messages.success(request, done)
        return redirect(self.url_of("change", job.pk))

    def _stats(self, job: Import) -> list[tuple[Any, int]]:
        counts = [*_COUNTS, *(("subscribed", "kept_out") if job.options["topic"] else ())]
        would = _IN_A_DRY_RUN if job.is_dry_run else {}
        return [
            (would.get(n) or self.opts.get_field(n).verbose_name, getattr(job, n)) for n in counts
        ]

    def _buttons(self, request: HttpRequest, job: Import) -> list[Button]:
        if job.status == Status.RUNNING:
            question = (
                _("Stop the dry run?")
                if job.is_dry_run
                else _("Stop? The rows written so far stay.")
            )
            return [Button(_("Stop"), "cancel", question=question, done=_("It is stopped."))]
        if not (job.can_start and self.has_operate_permission(request, job)):
            return []
        is_ready = job.is_dry_run and job.status == Status.COMPLETED
        return [
            *([Button(_("Import for real"), "real")] if is_ready else []),
            Button(_("Correct and run again"), href=self.url_of("review", job.pk)),
            Button(
                _("Delete the file"),
                "drop",
                question=_("Delete the uploaded file? The result stays."),
                done=_("The file is deleted."),
            ),
        ]

    def panel(self, request: HttpRequest, job: Import) -> Panel:
        is_running = job.status == Status.RUNNING
        shown = slice(ERRORS_SHOWN_WHILE_RUNNING if is_running else None)
        notes = [gettext("A dry run: nothing is changed.")] if job.is_dry_run else []
        title = gettext("Rows as they were read")
        return Panel(
            status=self.state(job),
            progress=job.progress,
            is_live=is_running,
            note=" ".join([*notes, *([_kept(job)] if job.can_start else [])]),
            error=with_labels(job.error_message),
            stats=self._stats(job),
            tables=[
                problems_table(_("Rejected rows"), job.errors[shown]),
                problems_table(_("Warnings"), job.warnings[shown]),
                Table(
                    _("Unknown statuses, whose rows joined no topic"),
                    [_("column"), _("status"), _("rows")],
                    [[u["column"], u["status"], u["count"]] for u in job.unknown_statuses],
                ),
                rows_table(f"{title} ({job.encoding})" if job.encoding else title, job.sample),
                Table(
                    _("How the columns were read"),
                    [_("header"), _("read as")],
                    [[each["header"], target_in_words(each["read_as"])] for each in job.columns],
                ),
            ],
            buttons=self._buttons(request, job),
        )


def _ask(
    request: HttpRequest, job: Import, touches: list[str], back: str
) -> TemplateResponse | None:
    question = gettext("Import %(file)s into %(app)s?") % {"file": job.filename, "app": job.app}
    return confirm(
        request, question, touches=touches, button=_("Import"), back=back, is_dangerous=False
    )


def _consequences(job: Import, options: ImportOptions) -> list[str]:
    if options.kind is Kind.SUPPRESSIONS:
        return [gettext("Its addresses go on the suppression list.")]
    lines = [gettext("New people are created, and those who are there already are updated.")]
    if code := options.topic:
        name = labels("topics", job.app_id, [code]).get(code)
        if name is None:
            lines.append(gettext("There is no topic “%s” yet, so it is created.") % code)
        lines.append(gettext("Those who have not said no join “%s”.") % (name or code))
    if options.welcome:
        lines.append(gettext("Each new subscriber gets the topic's welcome."))
    return lines


def _figure(job: Import, count: int) -> str:
    return gettext("0 (would be %s)") % f"{count:,}" if job.is_dry_run and count else f"{count:,}"


def _kept(job: Import) -> str:
    until = date_format(localtime(job.file_kept_until), "DATETIME_FORMAT")
    return gettext("The file is kept until %s.") % until


def _summary(seen: Preview) -> str:
    total, bad = len(seen.rows), sum(isinstance(row, BadRow) for row in seen.rows)
    if seen.is_whole:
        text = ngettext(
            "The file has %(rows)s row, of which %(bad)s cannot be read.",
            "The file has %(rows)s rows, of which %(bad)s cannot be read.",
            total,
        )
    else:
        text = gettext("Of the first %(rows)s rows, %(bad)s cannot be read. A dry run checks all.")
    read_as = " " + gettext("The text is read as %s.") % seen.encoding if seen.encoding else ""
    return text % {"rows": f"{total:,}", "bad": f"{bad:,}"} + read_as


def _columns(seen: Preview, chosen: dict[str, str]) -> list[dict[str, str]]:
    shown = []
    for header, column in seen.columns.items():
        read_as = chosen.get(header, column.read_as)
        is_attribute = read_as.startswith(ATTRIBUTE_PREFIX)
        shown.append(
            {
                "header": header,
                "examples": " · ".join(map(as_text, column.examples)),
                "target": ATTRIBUTE if is_attribute else read_as,
                "name": read_as.removeprefix(ATTRIBUTE_PREFIX) if is_attribute else "",
            }
        )
    return shown
