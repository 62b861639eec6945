"""The composer's page, and the one POST by which its script saves, reviews, tests and sends."""

from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.admin.access import apps_for
from core.admin.base import errors_as_messages
from core.admin.confirmation import confirm
from core.admin.jobs import JobAdmin
from core.admin.wording import plain_error
from core.errors import Conflict, NotifyError
from core.models import App
from core.vocabulary import Role
from notify.broadcasts import controls
from notify.broadcasts.actions import request_of
from notify.broadcasts.admin.composer.commands import Commands
from notify.broadcasts.admin.composer.draft import Draft, kept_fields
from notify.broadcasts.admin.composer.review import review
from notify.broadcasts.admin.composer.samples import reader_for
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.preparing import composing
from notify.broadcasts.requests import MAX_VARIANTS


class ComposerAdmin(JobAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:job_id>/edit/", self.edit_view, "edit"),
            self.route("<int:job_id>/discard/", require_POST(self.discard_view), "discard"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.require_add_permission(request)
        apps = list(apps_for(request, Role.EDITOR))
        chosen = request.POST.get("app") or request.GET.get("app")
        if not chosen and len(apps) != 1:
            return self._page(request, "choose_app", title=_("New broadcast"), apps=apps)
        if (app := next((a for a in apps if not chosen or str(a.pk) == chosen), None)) is None:
            raise PermissionDenied
        if request.method == "POST":
            return self._answer(request, app, None)
        return self._composer(request, Draft(app, None))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        job = self.get_object(request, object_id)
        if job is None or job.status != Status.DRAFT:
            return super().change_view(request, object_id, *args, **kwargs)
        if self.has_operate_permission(request, job):
            return redirect(self.url_of("edit", job.pk))
        context: dict[str, Any] = {}
        if not (job.composer or {}).get("is_pending"):
            try:
                wanted = request_of(job, {})
                reader = reader_for(job.app, wanted.audience, None)
                context["review"] = review(job.app, wanted, reader)
            except NotifyError as error:
                context["error"] = plain_error(error)
        return self._page(request, "read_only", title=job, original=job, **context)

    def edit_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        job = self.job_or_404(request, job_id)
        if not self.has_operate_permission(request, job):
            raise PermissionDenied
        if request.method == "POST":
            return self._answer(request, job.app, job)
        if not job.is_editable:
            messages.warning(request, _("This broadcast can no longer be edited."))
            return redirect(self.url_of("change", job.pk))
        return self._composer(request, Draft(job.app, job))

    def discard_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        job = self.job_or_404(request, job_id)
        if job.status != Status.DRAFT:
            return redirect(self.url_of("change", job.pk))
        touches = [_("“%s” will not be sent, and can no longer be edited.") % job]
        back = self.url_of("edit", job.pk)
        question = _("Discard this draft?")
        if page := confirm(request, question, touches=touches, button=_("Discard"), back=back):
            return page
        with errors_as_messages(request):
            controls.cancel(job)
            messages.success(request, _("The draft “%s” is discarded.") % job)
        return redirect(self.url_of("changelist"))

    def _composer(self, request: HttpRequest, draft: Draft) -> TemplateResponse:
        job = draft.job
        return self._page(
            request,
            "page",
            title=job or _("New broadcast"),
            original=job,
            app=draft.app,
            form=draft.form,
            message_forms=draft.messages,
            may_add_variant=len(draft.messages) < MAX_VARIANTS,
            is_draft=job is None or job.status == Status.DRAFT,
            revision=composing.revision_of(job) if job else "",
            key=uuid4(),
            files=job.notification.attachments.defer("data").order_by("pk") if job else [],
            kept=sorted(kept_fields(job)),
        )

    def _answer(self, request: HttpRequest, app: App, job: Broadcast | None) -> JsonResponse:
        if "m0-source" not in request.POST or not (job or request.POST.get("key")):
            return JsonResponse(
                {"error": _("The form is incomplete. Reload the page.")}, status=400
            )
        name, _dash, argument = request.POST.get("do", "save").partition(":")
        if name not in Commands.NAMES:
            raise Http404
        try:
            with transaction.atomic():
                revision = request.POST.get("revision", "") if job else None
                job = job or composing.start_draft(app, request.POST["key"][:100])
                job = composing.lock_for_editing(job, revision)
                commands = Commands(request, job, argument)
                commands.save(name)
            answer = commands.answer(name)
        except NotifyError as error:
            status = 409 if isinstance(error, Conflict) else 400
            return JsonResponse({"error": _refusal(error)}, status=status)
        view = "change" if answer.pop("is_done", False) else "edit"
        return JsonResponse(answer | {"url": self.url_of(view, job.pk)})

    def _page(self, request: HttpRequest, name: str, **context: Any) -> TemplateResponse:
        context = self.admin_site.each_context(request) | {"opts": self.opts} | context
        return TemplateResponse(request, f"admin/broadcasts/composer/{name}.html", context)


def _refusal(error: NotifyError) -> str:
    causes = {
        "status": _("This broadcast can no longer be edited."),
        "revision": _("It was changed elsewhere. Copy what you wrote, and reload the page."),
    }
    return causes.get(str(error.details.get("cause"))) or plain_error(error)
