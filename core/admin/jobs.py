"""The admin pages of a long job: a form that starts it, and a live page that steers it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminSelectWidget

from core.admin.access import apps_for
from core.admin.base import ReadOnlyAdmin, errors_as_messages
from core.admin.confirmation import confirm
from core.admin.live import is_refresh, live_context
from core.models import App
from core.vocabulary import Role

LIVE_SECONDS, RESTING_SECONDS = 1, 15  # Between two updates of a job's page.

Stat = tuple[Any, int] | tuple[Any, int, str]  # A label, a count, and the URL of what is counted.


@dataclass(frozen=True)
class Button:
    """Posts to the command of this name, or leads to `href`."""

    label: Any
    command: str = ""
    href: str = ""
    question: Any = ""  # Asked first, where the command cannot be undone.
    is_main: bool = False  # The job's next step, which is not red though it asks first.
    touches: Sequence[Any] = ()  # Shown under the question.
    done: Any = ""  # Said afterwards.

    @property
    def variant(self) -> str:
        return "danger" if self.question and not self.is_main else "primary"


@dataclass(frozen=True)
class Table:
    title: Any
    headers: list[Any]
    rows: list[list[Any]]


@dataclass(frozen=True)
class Panel:
    """What a job's page shows above its fields. It is updated more often while `is_live`."""

    status: Any
    progress: float
    is_live: bool
    note: str = ""
    error: str = ""
    stats: Sequence[Stat] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    buttons: list[Button] = field(default_factory=list)

    @property
    def refresh_seconds(self) -> int:
        return LIVE_SECONDS if self.is_live else RESTING_SECONDS


class JobForm(forms.Form):
    app = forms.ModelChoiceField(App.objects.none(), label=_("App"), widget=UnfoldAdminSelectWidget)
    sections: list[tuple[Any, list[str]]] = []

    def __init__(self, request: HttpRequest) -> None:
        is_posted = request.method == "POST"
        super().__init__(request.POST if is_posted else None, request.FILES if is_posted else None)
        choice: Any = self.fields["app"]
        choice.queryset = apps = apps_for(request, Role.EDITOR)
        choice.initial = apps[0] if len(apps) == 1 else None

    def fields_by_section(self) -> Iterator[tuple[Any, list[forms.BoundField]]]:
        for title, names in self.sections:
            yield title, [self[name] for name in names]


class JobAdmin(ReadOnlyAdmin):
    change_form_template = "admin/jobs/detail.html"
    commands: dict[str, Callable[[Any], Any]] = {}

    def panel(self, request: HttpRequest, job: Any) -> Panel:
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_operate_permission(request)

    def get_urls(self) -> list[URLPattern]:
        command = self.route(
            "<int:job_id>/do/<slug:name>/", require_POST(self.command_view), "command"
        )
        return [command, *super().get_urls()]

    def job_or_404(self, request: HttpRequest, job_id: int) -> Any:
        """For a POST, only a job that the operator may change."""
        if (job := self.get_object(request, str(job_id))) is None:
            raise Http404
        return job

    def command_view(self, request: HttpRequest, job_id: int, name: str) -> HttpResponse:
        job = self.job_or_404(request, job_id)
        if name not in self.commands:
            raise Http404
        back = self.url_of("change", job.pk)
        # One that the page no longer offers is refused by its action, which says why.
        offered = (each for each in self.panel(request, job).buttons if each.command == name)
        button = next(offered, Button(name))
        if button.question and (
            page := confirm(
                request,
                button.question,
                touches=[str(job), *button.touches],
                button=button.label,
                back=back,
                is_dangerous=not button.is_main,
            )
        ):
            return page
        with errors_as_messages(request):
            messages.success(request, self.report(button, self.commands[name](job)))
        return redirect(back)

    def report(self, button: Button, result: Any) -> Any:
        """What a command did, given what its action returned."""
        return button.done or _("Done: %(command)s.") % {"command": button.label}

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        # Django would redirect, which the page takes for an expired login.
        if is_refresh(request) and self.get_object(request, object_id) is None:
            raise Http404
        return super().change_view(request, object_id, *args, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        job = context["original"]
        context["panel"] = panel = self.panel(request, job)
        may_steer = self.has_operate_permission(request, job)
        context["buttons"] = [
            (button, button.href or self.url_of("command", job.pk, button.command))
            for button in panel.buttons
            if button.href or may_steer
        ]
        context |= live_context(request)
        return super().render_change_form(request, context, *args, **kwargs)

    def require_add_permission(self, request: HttpRequest) -> None:
        if not self.has_add_permission(request):
            raise PermissionDenied

    def form_page(
        self, request: HttpRequest, form: JobForm, template: str, **context: Any
    ) -> TemplateResponse:
        context |= {"opts": self.opts, "form": form}
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)
