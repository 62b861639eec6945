"""Every change to a workflow."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from core import audit
from core.db.lookups import find_setting, unique
from core.errors import Invalid
from core.models import App
from core.usage import delete_unused
from notify.workflows.definitions.checks import check_steps
from notify.workflows.definitions.origins import inherited_origins
from notify.workflows.models import Version, Workflow
from notify.workflows.schemas import WorkflowIn, WorkflowPatch
from notify.workflows.steps.schema import Step

MAX_WORKFLOWS_PER_APP = 1000


def get_workflow(app: App, code: str) -> Workflow:
    return find_setting(Workflow, app, code)


def check_workflow_limit(app: App) -> None:
    if Workflow.objects.filter(app=app).count() >= MAX_WORKFLOWS_PER_APP:
        raise Invalid.field("code", f"An app has at most {MAX_WORKFLOWS_PER_APP} workflows.")


def create_workflow(app: App, given: WorkflowIn) -> Workflow:
    check_workflow_limit(app)
    with unique(f"The workflow {given.code!r}"):
        workflow = Workflow(app=app, code=given.code, name=given.name, status=given.status)
        workflow.variables = given.variables
        return _save(workflow, given.steps)


@transaction.atomic
def update_workflow(app: App, code: str, patch: WorkflowPatch) -> Workflow:
    app.bump_revision()  # It locks the app, so two edits cannot take the same version number.
    workflow = get_workflow(app, code)
    if "name" in patch.model_fields_set:
        workflow.name = patch.name or ""
    workflow.status = patch.status or workflow.status
    if patch.variables is not None:
        if set(workflow.variables) - set(patch.variables):  # A condition may name one that goes.
            steps = patch.steps or [Step.model_validate(step) for step in workflow.steps]
            check_steps(app, steps, patch.variables)
        workflow.variables = patch.variables
    return _save(workflow, patch.steps)


def _save(workflow: Workflow, steps: Sequence[Step] | None) -> Workflow:
    stored = [step.stored() for step in steps or ()]
    if steps is None or stored == workflow.steps:
        workflow.save()
        return workflow
    check_steps(workflow.app, steps, workflow.variables)
    workflow.steps, workflow.version = stored, workflow.version + 1
    workflow.save()
    previous = workflow.versions.order_by("number").last()
    Version.objects.create(
        app=workflow.app,
        workflow=workflow,
        code=workflow.code,
        number=workflow.version,
        steps=stored,
        origins=inherited_origins(previous, steps),
        created_by=audit.actor_name(),
    )
    return workflow


def delete_workflow(app: App, code: str) -> None:
    """Its runs send nothing more: each ends when it next wakes."""
    delete_unused(get_workflow(app, code))


@transaction.atomic
def put_workflow(app: App, given: WorkflowIn) -> Workflow:
    if not Workflow.objects.filter(app=app, code=given.code).exists():
        return create_workflow(app, given)
    patch = WorkflowPatch(**{name: getattr(given, name) for name in WorkflowPatch.model_fields})
    return update_workflow(app, given.code, patch)


def export_workflow(workflow: Workflow) -> dict[str, Any]:
    """What `put_workflow` takes to make it again."""
    fields = {name: value for name in WorkflowIn.model_fields if (value := getattr(workflow, name))}
    # PostgreSQL sorts an object's keys by length; people read `name` and `if` first.
    return fields | {"steps": [Step.model_validate(step).stored() for step in workflow.steps]}
