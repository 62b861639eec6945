"""The console's commands for a campaign: copy it, pick its winner, and archive it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold import widgets

from core.admin.base import errors_as_messages
from core.admin.jobs import Button, JobForm
from notify.broadcasts import controls
from notify.broadcasts.actions import copy_broadcast
from notify.broadcasts.admin.composer.views import ComposerAdmin
from notify.broadcasts.models import Broadcast
from notify.broadcasts.selectors import BroadcastOut


class WinnerForm(JobForm):
    variant = forms.ChoiceField(
        label=_("Send this variant to the rest"),
        help_text=_(
            "It goes at once to all of the audience who have had no variant. This cannot be undone."
        ),
        widget=widgets.UnfoldAdminSelectWidget,
    )
    sections = [(_("Pick the winner"), ["variant"])]

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        del self.fields["app"]  # It is the broadcast's.


class CampaignAdmin(ComposerAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:job_id>/winner/", self.winner_view, "winner"),
            self.route("<int:job_id>/do/copy/", require_POST(self.copy_view), "copy"),
            *super().get_urls(),
        ]

    def campaign_buttons(
        self, request: HttpRequest, job: Broadcast, out: BroadcastOut
    ) -> list[Button]:
        buttons = [Button(_("Public page"), href=out.view_url)] if out.view_url else []
        if not self.has_operate_permission(request, job):
            return buttons
        if job.is_editable and not out.workflow:
            buttons.append(Button(_("Send a test"), href=f"{self.url_of('edit', job.pk)}#review"))
        if job.needs_winner:
            buttons.append(Button(_("Pick the winner"), href=self.url_of("winner", job.pk)))
        if out.view_url:
            buttons.append(Button(_("Take out of the archive"), "unarchive"))
        return [*buttons, Button(_("Copy"), "copy")]

    def copy_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        job = self.job_or_404(request, job_id)
        with errors_as_messages(request):
            name, job = str(job), copy_broadcast(job)
            messages.success(request, _("This is a new draft, copied from “%s”.") % name)
        return redirect(self.url_of("change", job.pk))

    def winner_view(self, request: HttpRequest, job_id: int) -> HttpResponseBase:
        self.require_add_permission(request)
        job, form = self.job_or_404(request, job_id), WinnerForm(request)
        choice: Any = form.fields["variant"]
        choice.choices = [(name, name) for name in job.instructions["weights"]]
        if form.is_valid():
            with errors_as_messages(request):
                controls.pick_winner(job, name := form.cleaned_data["variant"])
                messages.success(request, _("The variant %s now goes to the rest.") % name)
            return redirect(self.url_of("change", job.pk))
        label = _("Pick the winner")
        return self.form_page(request, form, "admin/jobs/form.html", title=job, submit_label=label)
