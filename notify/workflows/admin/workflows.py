from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import URLPattern, reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.decorators import display

from core.admin.access import apps_for, require_role
from core.admin.base import MAX_COUNTED_ROWS
from core.admin.forms import check_with, show_problems
from core.admin.usage import UsedRowsAdmin
from core.admin.widgets import ListField, module
from core.admin.wording import plain_error
from core.api.paths import row_id
from core.db.lookups import find
from core.errors import Invalid, NotifyError
from core.models import App
from core.vocabulary import Role
from notify.workflows.admin.builder import Builder
from notify.workflows.admin.diagram import boxes_with_counts
from notify.workflows.admin.draft import Draft
from notify.workflows.definitions import actions
from notify.workflows.models import OPEN, Run, Workflow, WorkflowStatus
from notify.workflows.schemas import WorkflowIn
from notify.workflows.selectors import present_versions
from notify.workflows.steps.schema import Step

VERSIONS_LISTED = 10


class WorkflowForm(forms.ModelForm):
    """The builder's own inputs come in the same POST. Without them, the steps stay as they are."""

    variables = ListField(
        label=_("Variables"),
        help_text=_(
            "Fields of the data that an expression may name alone: urgent for data.urgent."
        ),
        required=False,
    )

    given: WorkflowIn | None = None
    draft: Draft | None = None

    class Meta:
        help_texts = {"status": _("Only an active workflow starts runs.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The version that the page began with.
        self.based_on = self.data.get("based_on") or str(self.instance.version)

    def clean(self) -> dict[str, Any]:
        workflow = self.instance
        app = workflow.app if workflow.pk else self.cleaned_data.get("app")
        self.cleaned_data.setdefault("code", workflow.code)
        if workflow.pk and "variables" not in self.changed_data:
            self.cleaned_data["variables"] = workflow.variables
        try:
            if app and not workflow.pk:
                actions.check_workflow_limit(app)
            if app and (steps := self._steps(app)):
                self.given = check_with(self, WorkflowIn, steps=steps)
        except Invalid as error:
            show_problems(self, error)
        super().clean()
        return self.cleaned_data

    def _steps(self, app: App) -> list[dict[str, Any]]:
        """Adds an error for whatever keeps them from being saved."""
        workflow = self.instance
        is_posted = "steps" in self.data
        self.draft = draft = Draft.posted(app, self.data) if is_posted else saved(app, workflow)
        if not draft.close():
            self.add_error(None, _("Finish the open step first, or cancel it."))
            return []
        steps = [step.stored() for step in draft.steps]
        if not steps:
            self.add_error(None, _("Add a step, or start from a recipe."))
        elif steps != workflow.steps or "variables" in self.changed_data:
            for problem in draft.numbered_problems(self.cleaned_data.get("variables", [])):
                self.add_error(None, problem)
        if workflow.pk and steps != workflow.steps and self.based_on != str(workflow.version):
            self.based_on = str(workflow.version)
            words = _("Someone has saved version %(number)d meanwhile. Save again to replace it.")
            self.add_error(None, words % {"number": workflow.version})
        return steps


def saved(app: App, workflow: Workflow | None) -> Draft:
    return Draft(app, list(map(Step.model_validate, (workflow and workflow.steps) or ())))


@admin.register(Workflow)
class WorkflowAdmin(UsedRowsAdmin):
    form = WorkflowForm
    readonly_once_saved = ["code"]
    change_form_template = "admin/workflows/workflow.html"
    fieldsets = [
        (None, {"fields": [("name", "status"), ("app", "code")]}),
        (_("More settings"), {"fields": ["variables"], "classes": ["collapse"]}),
    ]
    list_display = ["code", "name", "status_label", "version", "app", "updated_at"]
    list_filter = ["status"]
    list_select_related = ["app"]
    search_fields = ["code", "name"]
    ordering = ["code"]

    class Media:
        css = {"all": ["workflows/diagram.css", "workflows/builder.css"]}
        js = [module("workflows/builder.js")]

    def get_urls(self) -> list[URLPattern]:
        builder = self.route("builder/", require_POST(self.builder_view), "builder")
        return [builder, *super().get_urls()]

    def builder_view(self, request: HttpRequest) -> HttpResponse:
        posted = request.POST
        try:
            workflow = None
            if pk := request.GET.get("workflow"):
                workflow = find(self.get_queryset(request), pk=row_id(pk))
            app_id = workflow.app_id if workflow else row_id(posted.get("app", ""))
            if not app_id:
                raise Invalid(gettext("Choose an app first."))
            require_role(request, app_id, Role.EDITOR)
            draft = Draft.posted(App.objects.get(pk=app_id), posted)
            builder = Builder(draft, workflow, posted.getlist("variables"), posted)
            builder.obey(posted.get("command", ""))
            answer = {"html": builder.html(), "isSaved": builder.is_saved()}
        except NotifyError as error:
            return JsonResponse({"error": plain_error(error)}, status=error.status)
        told = {"focus": builder.focus, "notice": builder.notice, "name": builder.name}
        return JsonResponse(answer | told)

    @display(description=_("status"), label={WorkflowStatus.ACTIVE: "success"})
    def status_label(self, workflow: Workflow) -> tuple[str, Any]:
        return workflow.status, workflow.get_status_display()

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        workflow, form = context["original"], context["adminform"].form
        is_editable = self.has_operate_permission(request, workflow)
        if workflow:
            versions = workflow.versions.order_by("-number")
            asked = versions.filter(number=row_id(request.GET.get("version", "")))
            version = asked.first() or versions[0]
            is_editable &= version.number == workflow.version
            context |= {
                "shown_version": version,
                "version_numbers": versions.values_list("number", flat=True)[:VERSIONS_LISTED],
                "runs_url": reverse(
                    "admin:workflows_run_changelist",
                    query={"app": workflow.app_id, "workflow": workflow.code},
                ),
            }
            if not is_editable:
                counts = present_versions([version])[0].counts
                context["boxes"] = boxes_with_counts(version.steps, counts)
        if is_editable:
            query = f"?workflow={workflow.pk}" if workflow else ""
            context["builder_url"] = self.url_of("builder") + query
            context["builder"] = self._builder(request, form, workflow)
        return super().render_change_form(request, context, *args, **kwargs)

    def _builder(
        self, request: HttpRequest, form: Any, workflow: Workflow | None
    ) -> Builder | None:
        """None until an app is chosen."""
        chosen = apps_for(request, Role.EDITOR)
        app = (
            workflow.app if workflow else chosen.filter(pk=row_id(str(form["app"].value()))).first()
        )
        if app is None:
            return None
        variables = form["variables"].value() or ()
        return Builder(form.draft or saved(app, workflow), workflow, variables, request.POST)

    def save_model(self, request: HttpRequest, obj: Workflow, form: Any, change: bool) -> None:
        save = actions.put_workflow if change else actions.create_workflow
        obj.pk = save(obj.app, form.given).pk

    def deletion_warnings(self, request: HttpRequest, rows: Any) -> list[str]:
        runs = Run.objects.filter(version__workflow__in=[row.pk for row in rows], status__in=OPEN)
        warnings = [gettext("Sends that name it will be refused.")]
        if count := runs[:MAX_COUNTED_ROWS].count():
            words = ngettext(
                "%(count)s run is under way, and will send nothing more.",
                "%(count)s runs are under way, and will send nothing more.",
                count,
            )
            warnings.append(words % {"count": f"{count:,}{'+' * (count == MAX_COUNTED_ROWS)}"})
        return [*super().deletion_warnings(request, rows), *warnings]

    def delete_model(self, request: HttpRequest, obj: Workflow) -> None:
        actions.delete_workflow(obj.app, obj.code)
