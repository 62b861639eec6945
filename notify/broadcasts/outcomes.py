"""What became of each recipient of a broadcast: as a list, and as a file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Literal

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices
from django.http import StreamingHttpResponse
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from core.api.downloads import csv_lines, download
from core.db.pagination import Page, PageQuery, paginate
from core.errors import PageTokenInvalid
from core.models import Recipient
from core.schemas import BlankAsNull, Output
from core.vocabulary import OUTSIDE_CHANNELS
from inbox.models import InboxMessage
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.models import RUN_FAILED, Broadcast, RecipientOutcome
from notify.broadcasts.models import Outcome as Recorded
from notify.workflows.models import Run, RunStatus, StepMessage
from notify.workflows.stats import with_state
from outbox.models import Entry
from outbox.queue.states import Reason, Status
from outbox.stats.counts import counts_of

EXPORT_PAGE_SIZE = 2000
NOT_GOING = (Status.DEAD, Status.SUPPRESSED, Status.CANCELLED)


class Outcome(TextChoices):
    """What fan-out recorded for a person, corrected by what became of their entries."""

    SUCCESS = "success", _("Success")
    PARTIAL = "partial", _("Partly failed")
    SKIPPED = "skipped", _("Skipped")
    FAILURE = "failure", _("Failure")


class OutcomeQuery(PageQuery):
    outcome: Outcome | None = None
    format: Literal["json", "csv"] = "json"


class DeliveryOut(Output):
    channel: str
    status: str
    reason: BlankAsNull
    last_error: BlankAsNull


class RecipientRunOut(Output):
    id: str
    status: RunStatus = Field(description="Once it is merged into a digest, that digest's.")
    reason: BlankAsNull
    error: BlankAsNull


class OutcomeOut(Output):
    recipient: BlankAsNull
    name: BlankAsNull
    email: BlankAsNull
    outcome: Outcome
    reason: BlankAsNull
    detail: BlankAsNull
    variant: BlankAsNull
    read_at: datetime | None = Field(description="When they first read an inbox copy of it.")
    entries: list[DeliveryOut]
    run: RecipientRunOut | None = Field(description="Null without a workflow.")


def list_outcomes(job: Broadcast, query: OutcomeQuery) -> Page[OutcomeOut]:
    """The worst come first, and successes last. A token names its group, then its position."""
    groups = [group for group in _groups(job) if query.outcome in (None, group[0])]
    number, _dot, token = (query.page_token or "0.").partition(".")
    if number not in map(str, range(len(groups))):
        raise PageTokenInvalid
    campaign = Campaign.of(job)
    total = sum(rows.count() for _outcome, rows in groups) if query.include_total else None
    items: list[OutcomeOut] = []
    for index, (outcome, rows) in list(enumerate(groups))[int(number) :]:
        remaining = query.page_size - len(items)
        if not remaining:
            if not rows.exists():
                continue
            return Page(items=items, next_page_token=f"{index}.", total=total)
        rest = query.model_copy(
            update={"page_size": remaining, "page_token": token, "include_total": False}
        )
        present = partial(_present, job, campaign, outcome)
        key = "recipient_id" if rows.model is InboxMessage else "id"  # In an index's order.
        page = paginate(rows, rest, present, keys=[key], owner=(job.pk, index))
        items += page.items
        if page.next_page_token:
            return Page(items=items, next_page_token=f"{index}.{page.next_page_token}", total=total)
        token = ""
    return Page(items=items, next_page_token=None, total=total)


def _groups(job: Broadcast) -> list[tuple[Outcome, QuerySet[Any]]]:
    """Fan-out records a success when it queues. A failed run or a dead entry overrules that."""
    failures = [job.outcomes.filter(outcome=Recorded.FAILURE)]
    skipped = [job.outcomes.filter(outcome=Recorded.SKIPPED)]
    queued: QuerySet[Any] = job.outcomes.filter(outcome=Recorded.SUCCESS)
    is_workflow, theirs = bool(job.notification.workflow), Q(recipient=OuterRef("recipient"))
    owner = "notification__parent_broadcast" if is_workflow else "notification"
    copies = InboxMessage.objects.filter(**{owner: job.notification_id})
    entries = Entry.objects.filter(**{owner: job.notification_id}, app=job.app_id)

    counts = counts_of([job.notification])[job.notification_id]
    if not (job.notification.has_deleted_dead_letters or any(counts[s] for s in NOT_GOING)):
        entries = entries.none()  # Spares a search of a million rows for what is not there.

    def has(condition: Q) -> Exists:
        return Exists(entries.filter(theirs, condition))

    is_dead = Q(status=Status.DEAD)
    is_missed = is_dead | Q(status=Status.SUPPRESSED, reason=Reason.SUPPRESSION_LIST)
    is_reached = Q(has(~Q(status__in=NOT_GOING)))
    if is_workflow:
        runs = with_state(Run.objects.filter(theirs, trigger=job.notification_id))
        has_failed = Exists(runs.filter(state=RunStatus.FAILED))
        failures.append(queued.filter(has_failed))
        queued, is_reached = (
            queued.filter(~has_failed),
            is_reached | Q(Exists(copies.filter(theirs))),
        )
    reached: QuerySet[Any]
    if job.instructions["inbox"] and not is_workflow:
        queued = reached = copies.only("recipient", "read_at")
    else:
        reached, unreached = queued.filter(is_reached), queued.filter(~is_reached)
        # A run may have a later step, so only the suppression list tells that it is over.
        is_stopped = is_missed if is_workflow else Q(status__in=NOT_GOING)
        failures.append(unreached.filter(has(is_dead)))
        skipped.append(unreached.filter(has(is_stopped), ~has(is_dead)))
        queued = queued.filter(is_reached | ~has(is_stopped))
    return [
        *((Outcome.FAILURE, rows) for rows in failures),
        *((Outcome.SKIPPED, rows) for rows in skipped),
        (Outcome.PARTIAL, reached.filter(has(is_missed))),
        (Outcome.SUCCESS, queued.filter(~has(is_missed))),
    ]


def _runs_of(job: Broadcast, people: list[int]) -> tuple[dict[int, RecipientRunOut], set[int]]:
    """Each person's run, and the ids of the notifications that those runs have made."""
    theirs = Run.objects.filter(trigger=job.notification_id, recipient__in=people)
    runs = list(with_state(theirs).defer("data"))
    digests = Run.objects.defer("data").in_bulk({run.merged_into_id for run in runs} - {None})
    found, made = {}, set()
    for run in runs:
        last = digests.get(run.merged_into_id, run)
        found[run.recipient_id] = RecipientRunOut(
            id=str(run.pk), status=run.state, reason=last.reason, error=last.error
        )
        made |= {item.get("notification_id", 0) for item in (*run.history, *last.history)}
    # A digest's own history also holds what went before it, for another trigger.
    links = StepMessage.objects.filter(trigger=job.notification_id, notification__in=made)
    return found, set(links.values_list("notification", flat=True))


def _present(
    job: Broadcast,
    campaign: Campaign,
    outcome: Outcome,
    rows: Sequence[InboxMessage | RecipientOutcome],
) -> list[OutcomeOut]:
    keys = [row.recipient_id for row in rows if row.recipient_id]
    stored = Recipient.objects.filter(pk__in=keys, erased_at=None)
    people = {pk: rest for pk, *rest in stored.values_list("pk", "external_id", "name", "email")}
    entries = defaultdict(list)
    runs, messages = _runs_of(job, keys) if job.notification.workflow else ({}, set())
    copies = InboxMessage.objects.filter(notification__in=messages, recipient__in=keys)
    read = dict(
        copies.exclude(read_at=None).order_by("-read_at").values_list("recipient", "read_at")
    )
    if campaign.plan.outside_channels:
        messages.add(job.notification_id)
    if messages:
        found = Entry.objects.filter(notification__in=messages, recipient__in=keys)
        columns = ("recipient", *DeliveryOut.model_fields)
        for entry in found.filter(deleted_at=None).order_by("pk").values(*columns):
            entries[entry["recipient"]].append(entry)

    tested = None
    if campaign.instructions.variant_test:  # Their id does not tell in which round they got it.
        theirs = Entry.objects.filter(notification=job.notification_id, recipient__in=keys)
        tested = dict(theirs.values_list("recipient", "snapshot__variant"))

    def variant_of(pk: int | None, external_id: str) -> str:
        if pk not in people:
            return ""
        return campaign.variant_of(external_id) if tested is None else tested.get(pk, "")

    def present(row: InboxMessage | RecipientOutcome) -> OutcomeOut:
        own = row if isinstance(row, RecipientOutcome) else _A_COPY
        external_id, name, email = people.get(row.recipient_id or 0, (own.unknown_id, "", ""))
        run = runs.get(row.recipient_id or 0)
        reason, detail = own.reason, own.detail
        if run and run.status == RunStatus.FAILED:
            reason, detail = RUN_FAILED, run.error or ""
        elif own.outcome == Recorded.SUCCESS and outcome != Outcome.SUCCESS:
            reason, detail = _cause(entries.get(row.recipient_id, []))
        return OutcomeOut(
            recipient=external_id,
            name=name,
            email=email,
            outcome=outcome,
            reason=reason,
            detail=detail,
            variant=variant_of(row.recipient_id, external_id),
            read_at=getattr(row, "read_at", read.get(row.recipient_id or 0)),
            entries=entries.get(row.recipient_id, []),
            run=run,
        )

    return [present(row) for row in rows]


def _cause(entries: Sequence[dict[str, Any]]) -> tuple[str, str]:
    """The reason and the error of the entry that fared worst."""
    ended = [each for status in NOT_GOING for each in entries if each["status"] == status]
    ended.sort(key=lambda e: (e["status"] != Status.DEAD, e["reason"] != Reason.SUPPRESSION_LIST))
    return (ended[0]["reason"], ended[0]["last_error"]) if ended else ("", "")


_A_COPY = RecipientOutcome(outcome=Recorded.SUCCESS, reason="", detail="", unknown_id="")


def export_outcomes(job: Broadcast, outcome: Outcome | None = None) -> StreamingHttpResponse:
    """One row a recipient, with a column for each channel."""
    own = [name for name in OutcomeOut.model_fields if name not in ("entries", "run")]
    channels, of_run = Campaign.of(job).plan.outside_channels, []
    if job.notification.workflow:
        channels = list(map(str, OUTSIDE_CHANNELS))  # Each step has channels of its own.
        of_run = ["id", "status", "reason"]

    def rows() -> Iterator[list[Any]]:
        query = OutcomeQuery(outcome=outcome).model_copy(update={"page_size": EXPORT_PAGE_SIZE})
        while True:
            page = list_outcomes(job, query)
            for item in page.items:
                yield [
                    *(getattr(item, name) for name in own),
                    *(getattr(item.run, name, None) for name in of_run),
                    *(_delivery(item, channel) for channel in channels),
                ]
            if not page.next_page_token:
                return
            query.page_token = page.next_page_token

    header = [*own, *(f"run_{name}" for name in of_run), *(f"{c}_delivery" for c in channels)]
    return download(f"broadcast-{job.pk}-recipients.csv", csv_lines(header, rows()))


def _delivery(item: OutcomeOut, channel: str) -> str:
    return "; ".join(
        ": ".join(filter(None, [entry.status, entry.reason, entry.last_error]))
        for entry in item.entries
        if entry.channel == channel
    )
