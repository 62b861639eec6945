"""Finds runs, and shows them and the versions that they follow."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Count, QuerySet

from core.api.paths import row_id
from core.models import App, Notification, Recipient
from notify.workflows.models import OPEN, OpenDigest, Run, RunStatus, StepTally, Trigger, Version
from notify.workflows.schemas import (
    HistoryItem,
    RunDetail,
    RunOut,
    RunQuery,
    StepCounts,
    WorkflowVersionOut,
)


def runs_of(app: App) -> QuerySet[Run]:
    return Run.objects.filter(app=app)


def matching(app: App, query: RunQuery) -> QuerySet[Run]:
    own = dict.fromkeys(("workflow", "recipient", "tenant", "cancel_key", "notification_id"))
    runs = runs_of(app).filter(query.as_filter(**own)).defer("data")
    if query.workflow:
        runs = runs.filter(version__in=Version.objects.filter(app=app, code=query.workflow))
    if query.recipient:
        runs = runs.filter(recipient__app=app, recipient__external_id=query.recipient)
    if query.tenant:
        runs = runs.filter(
            trigger__in=Notification.objects.filter(app=app, tenant=query.tenant).values("pk")
        )
    if query.cancel_key:
        runs = runs.filter(trigger__app=app, trigger__cancel_key=query.cancel_key)
    if query.notification_id:
        runs = runs.filter(trigger=row_id(query.notification_id))
    return runs


def present(runs: Sequence[Run]) -> list[RunOut]:
    versions = Version.objects.in_bulk({run.version_id for run in runs})
    people = Recipient.objects.filter(pk__in={run.recipient_id for run in runs}, erased_at=None)
    names = dict(people.values_list("pk", "external_id"))
    triggers = Trigger.objects.filter(pk__in={run.trigger_id for run in runs})
    labels = {
        pk: {"cancel_key": cancel_key, "tenant": tenant}
        for pk, cancel_key, tenant in triggers.values_list("pk", "cancel_key", "tenant")
    }
    # A window's end may have moved since the run joined it.
    windows = OpenDigest.objects.filter(pk__in={run.digest_key for run in runs if run.digest_key})
    ends = dict(windows.values_list("pk", "closes_at"))
    return [
        RunOut.model_validate(
            vars(run)
            | {
                "workflow": version.code,
                "version": version.number,
                "recipient": names.get(run.recipient_id),
                "notification_id": run.trigger_id,
                **labels.get(run.trigger_id, {"cancel_key": None, "tenant": None}),
                "wake_at": (run.digest_key and ends.get(run.digest_key)) or run.wake_at,
                "step": None if run.status == RunStatus.COMPLETED else run.step,
                "step_number": None if run.status == RunStatus.COMPLETED else run.step + 1,
                "merged_into": run.merged_into_id,
                "history": [
                    HistoryItem(**item, step_number=at + 1, name=version.steps[at].get("name"))
                    for item in run.history
                    for at in [item["step"]]
                ],
            }
        )
        for run in runs
        for version in [versions[run.version_id]]
    ]


def present_in_full(runs: Sequence[Run]) -> list[RunDetail]:
    triggers = Trigger.objects.filter(pk__in={run.trigger_id for run in runs})
    data = dict(triggers.values_list("pk", "data"))
    return [
        RunDetail(**dict(out), data=data.get(run.trigger_id, {}) | (run.data or {}))
        for run, out in zip(runs, present(runs), strict=True)
    ]


def present_versions(versions: Sequence[Version]) -> list[WorkflowVersionOut]:
    counts: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    tallies = StepTally.objects.filter(version__in=versions)
    for version_id, step, event, count in tallies.values_list("version", "step", "event", "count"):
        counts[version_id, step][event] = count
    waiting = Run.objects.filter(version__in=versions, status__in=OPEN)
    for version_id, step, count in waiting.values_list("version", "step").annotate(Count("step")):
        counts[version_id, step]["waiting"] = count
    return [
        WorkflowVersionOut(
            version=version.number,
            steps=version.steps,
            counts=[
                StepCounts(step_number=at + 1, **counts[version.pk, at])
                for at in range(len(version.steps))
            ],
            created_by=version.created_by,
            created_at=version.created_at,
        )
        for version in versions
    ]
