"""Recalls, deletes and edits notifications. Each sets one field, however many copies there are."""

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from core import audit
from core.content import Content
from core.errors import BusinessError
from core.models import App, Notification, Snapshot
from core.schemas import ExternalId, Input, Label, Output
from core.vocabulary import Channel
from inbox import announce
from inbox import figures as inbox_figures
from notify.sending.reading import notifications_of
from notify.sending.signals import notifications_recalled
from notify.sending.wording import Wording, check_literal
from notify.workflows.controls import messages_only_of, stop_runs
from outbox import figures as outbox_figures
from outbox.models import Entry
from outbox.states import UNFINISHED, Reason, Status
from outbox.stopping import stop_entries

RECALL_BATCH = 500


class Recall(Input):
    reason: Label | None = None


class GroupRecall(Recall):
    group: ExternalId


class Recalled(Output):
    recalled: int = 0
    cancelled: int = 0
    already_sent: int = 0


class Edit(Input):
    content: Content


def recall(app: App, header: Notification, reason: str | None = None) -> Recalled:
    result = Recalled()
    if not _recall_some(app, Notification.objects.filter(pk=header.pk), reason, result):
        raise BusinessError("This notification was recalled already.")
    audit.record(app, "notification.recall", header, after=dict(result))
    return result


def recall_group(app: App, group: str, reason: str | None = None) -> Recalled:
    result = Recalled()
    while _recall_some(app, notifications_of(app).filter(group=group), reason, result):
        pass
    audit.record(app, "notification.recall", f"group {group}", after=dict(result))
    return result


@transaction.atomic
def delete(app: App, header: Notification) -> None:
    """Recall it, if need be, and take it out of lists."""
    headers = Notification.objects.filter(pk=header.pk)
    _recall_some(app, headers, None, Recalled())
    headers.update(deleted_at=Now())
    audit.record(app, "notification.delete", header)


@transaction.atomic
def _recall_some(
    app: App, among: QuerySet[Notification], reason: str | None, total: Recalled
) -> int:
    headers = list(among.filter(recalled_at=None).select_for_update().order_by("pk")[:RECALL_BATCH])
    if not (ids := [header.pk for header in headers]):
        return 0
    Notification.objects.filter(pk__in=ids).update(recalled_at=Now(), recall_reason=reason or "")
    sent = [header for header in headers if not header.is_trigger]  # Its steps are counted below.
    total.recalled += sum(counts.inbox for counts in inbox_figures.counts_of(sent).values())
    for counts in outbox_figures.counts_of(sent).values():
        total.cancelled += counts[Status.PENDING] + counts[Status.FAILED]
        gone = (Status.SENT, Status.DELIVERED, Status.SENT_UNCONFIRMED)
        total.already_sent += sum(counts[status] for status in gone)
    stop_entries(ids, Reason.RECALLED)
    announce.recalled(app.pk, ids)
    notifications_recalled.send(Notification, app=app, headers=headers)
    if triggers := [header.pk for header in headers if header.is_trigger]:
        stop_runs(triggers)
        while _recall_some(app, messages_only_of(triggers), reason, total):
            pass
    return len(ids)


@transaction.atomic
def edit(app: App, header: Notification, content: Content) -> Notification:
    """Lay these fields over the content, for inboxes and for entries not yet tried."""
    header = Notification.objects.select_for_update().get(pk=header.pk)
    current = _editable_snapshot(header)
    fields = {k: v for k, v in (current.content | content.given()).items() if v is not None}
    snapshot = Wording(app, Content(**fields)).snapshot_for(None)
    check_literal(snapshot.content, _channels_yet_to_show(header))
    snapshot.notification = header
    snapshot.save()
    header.edited_snapshot = snapshot
    header.save(update_fields=["edited_snapshot"])
    announce.edited(app.pk, [header.pk])
    audit.record(app, "notification.edit", header, after={"fields": sorted(content.given())})
    return header


def _editable_snapshot(header: Notification) -> Snapshot:
    current = header.edited_snapshot or header.snapshots.order_by("pk").first()
    if header.recalled_at:
        raise BusinessError("A recalled notification cannot be edited.")
    if header.sensitive or current is None or current.is_template or current.variant:
        raise BusinessError(
            "Only literal content can be edited: not a template's, a variant's or a sensitive one."
        )
    return current


def _channels_yet_to_show(header: Notification) -> set[str]:
    if header.is_broadcast:
        channels = set(header.channels)
    else:
        waiting = Entry.objects.filter(notification=header, status__in=UNFINISHED)
        channels = set(waiting.values_list("channel", flat=True))
    has_copies = inbox_figures.counts_of([header])[header.pk].inbox
    return channels | {Channel.IN_APP} if has_copies else channels
