from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from core.db.pagination import PageQuery
from core.schemas import BlankAsNull, Code, ExternalId, Input, JsonObject, Label, Output, Timestamp
from notify.templates.schemas import Variables
from notify.workflows.models import RunStatus, StepEvent, WorkflowStatus
from notify.workflows.steps.schema import Steps

StepNumber = Annotated[int, Field(description="From 1, as in errors, `explain` and the console.")]


class WorkflowIn(Input):
    code: Code
    name: Annotated[
        Label,
        BeforeValidator(
            lambda name: "" if name is None else name, json_schema_input_type=Label | None
        ),
    ] = ""
    status: WorkflowStatus = WorkflowStatus.ACTIVE
    variables: Variables = Field([], description="Fields of `data` that an `if` may name alone.")
    steps: Steps


class WorkflowPatch(Input):
    """A field that is left out keeps its value. Other steps make a new version."""

    name: Label | None = None
    status: WorkflowStatus | None = None
    variables: Variables | None = None
    steps: Steps | None = None


class WorkflowOut(Output):
    code: str
    name: BlankAsNull
    status: WorkflowStatus
    version: int
    variables: list[str]
    steps: list[JsonObject]
    created_at: datetime
    updated_at: datetime


class WorkflowQuery(PageQuery):
    status: WorkflowStatus | None = None


class StepCounts(Output):
    step_number: StepNumber
    waiting: int = Field(0, description="Runs that stand at this step now.")
    sent: int = 0
    delayed: int = 0
    gathered: int = 0
    digested: int = 0
    released: int = 0
    passed: int = 0
    throttled: int = 0
    awaited: int = 0
    arrived: int = 0
    timed_out: int = 0
    skipped: int = 0
    failed: int = 0


class WorkflowVersionOut(Output):
    version: int
    steps: list[JsonObject]
    counts: list[StepCounts] = Field(description="For each step, in order.")
    created_by: str
    created_at: datetime


class HistoryItem(Output):
    at: datetime
    step: int
    step_number: StepNumber
    name: str | None = None
    event: StepEvent
    notification_id: str | None = None
    until: datetime | None = None
    event_count: int | None = None
    detail: str | None = None


class RunOut(Output):
    id: str
    workflow: str
    version: int
    recipient: str | None
    tenant: BlankAsNull
    notification_id: str = Field(description="The send or broadcast that started it.")
    cancel_key: BlankAsNull
    status: RunStatus
    reason: BlankAsNull
    error: BlankAsNull
    step: int | None = Field(description="Where it stands or stopped, from 0; null once complete.")
    step_number: StepNumber | None
    wake_at: datetime | None
    merged_into: str | None = Field(description="The run that went on for its digest.")
    history: list[HistoryItem]
    created_at: datetime
    ended_at: datetime | None


class RunDetail(RunOut):
    data: JsonObject


class RunQuery(PageQuery):
    workflow: Label | None = None
    status: RunStatus | None = None
    recipient: Label | None = None
    tenant: ExternalId | None = None
    cancel_key: ExternalId | None = None
    notification_id: Label | None = None
    created_after: Timestamp | None = None
    created_before: Timestamp | None = None


class CancelRuns(Input):
    cancel_key: ExternalId
    tenant: ExternalId | None = Field(
        None, description="Only its runs. By default, every tenant's."
    )


class RunsCancelled(Output):
    cancelled: int = Field(0, description="Runs that were waiting.")
    cancelled_entries: int = 0
