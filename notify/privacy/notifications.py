"""Takes a person out of notifications: theirs alone are emptied, shared ones lose their marks."""

from collections.abc import Collection
from typing import Any, get_args, get_type_hints

from django.contrib.postgres.fields import ArrayField
from django.db.models import (
    CharField,
    Exists,
    F,
    JSONField,
    Model,
    OuterRef,
    Q,
    QuerySet,
    TextField,
    Value,
)
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now

from core.db.deletion import delete_rows, id_set
from core.db.search_terms import snapshot_terms
from core.models import Attachment, Notification, Snapshot
from core.models.rows import KEPT, NotificationRow
from inbox.models import BroadcastTally, InboxMessage
from notify.broadcasts.models import Broadcast, RecipientOutcome, Status
from notify.pipeline.shared_addresses import forget_used_addresses
from notify.privacy.marks import ERASED, Marks
from notify.sending.models import Omission
from notify.sending.watchers.selectors import has_fan_out
from notify.workflows.cleanup import forget_notifications
from notify.workflows.models import OPEN, Run, Trigger
from outbox.models import Entry, Lane

# What the app says about a notification, as answers, triggers and outgoing events repeat it.
LABELS = ("group", "related", "session_id", "event_id", "metadata", "sender")
LABEL_COLUMNS = (
    *("group", "related_id", "session_id", "event_id", "metadata"),
    *("skipped", "recall_reason"),
)
OTHER_ADDRESSEES = ("cc", "bcc", "reply_to")

NO_SENDER = dict.fromkeys(("id", "name", "avatar_url"))

_OVER = (Status.COMPLETED, Status.CANCELLED, Status.RECALLED)
# What an emptied broadcast keeps of its request.
_KEPT_OF_REQUEST = ("type", "template", "workflow", "channels")


def leave(notification_ids: Collection[int], marks: Marks) -> None:
    """Call once the person's own copies, entries or runs of these are gone."""
    shared = set(notification_ids) - set(empty_unshared(notification_ids))
    for notification in Notification.objects.filter(pk__in=shared).order_by("pk"):
        scrub_labels(notification, marks.certain)
    for trigger in Trigger.objects.filter(pk__in=shared).order_by("pk"):
        scrub_trigger(trigger, marks.certain)


def empty_unshared(notification_ids: Collection[int]) -> list[int]:
    """Empty those that nobody else got or will get, and return their ids."""
    own = {"notification": OuterRef("pk")}
    outcomes = RecipientOutcome.objects.filter(broadcast__notification=OuterRef("pk"))
    unshared = Notification.objects.filter(
        ~Exists(InboxMessage.objects.filter(**own)),
        ~Exists(Entry.objects.filter(**own).exclude(recipient=None, address="", destination=None)),
        ~Exists(Run.objects.filter(trigger=OuterRef("pk"))),
        ~has_fan_out(),
        ~Exists(Broadcast.objects.filter(**own).exclude(status__in=_OVER)),
        ~Exists(Broadcast.objects.archived().filter(**own)),
        ~Exists(outcomes.filter(recipient__isnull=False, recipient__erased_at=None)),
        pk__in=notification_ids,
    )
    if not (ids := list(unshared.values_list("pk", flat=True))):
        return []
    emptied = Notification.objects.filter(pk__in=ids)
    emptied.update(**erased_columns())
    Snapshot.objects.filter(notification__in=ids).update(
        content={}, data={}, overrides={}, app_settings={}, search=None
    )
    Attachment.objects.filter(notification__in=ids).delete()
    # A broadcast stays in its list, with its counts.
    sends = emptied.filter(is_broadcast=False)
    sends.update(deleted_at=Now())
    forget_notifications(list(sends.filter(~Q(workflow=""), template="").values_list(flat=True)))
    Trigger.objects.filter(pk__in=ids).update(data={}, options={}, cancel_key="")
    for job in Broadcast.objects.filter(notification__in=ids).only("request"):
        kept = {name: job.request[name] for name in _KEPT_OF_REQUEST if name in job.request}
        rewrite(job, name=ERASED, request=kept, composer=None, error_message="")
    return ids


def delete_notifications(ids: Collection[int]) -> None:
    """For good. Their copies, entries and runs must be gone."""
    forget_notifications(ids)
    forget_used_addresses(ids)
    gone = id_set(ids)
    for model in (Omission, BroadcastTally, Attachment, Snapshot):
        delete_rows(model._base_manager.filter(notification__in=gone))
    Lane.objects.filter(broadcast__in=gone).delete()
    delete_rows(Notification._base_manager.filter(pk__in=gone))


def erased_columns() -> dict[str, Any]:
    """A notification's text and JSON may name the person, unless its row marks them `Kept`."""
    hints = get_type_hints(NotificationRow, include_extras=True)
    return {
        field.name: field.get_default()
        for field in Notification._meta.fields
        if isinstance(field, CharField | TextField | JSONField | ArrayField)
        and KEPT not in get_args(hints.get(field.name))
    }


def scrub_labels(notification: Notification, marks: Marks) -> None:
    labels = {name: marks.scrub(getattr(notification, name)) for name in LABEL_COLUMNS}
    labels["skipped"] = without_name(notification.skipped, marks, ERASED)
    if related := notification.related:
        labels["related_id"] = marks.scrub(related)["id"]
    # The mark may have been shorter than what stands for it.
    rewrite(notification, **{k: v[:255] if isinstance(v, str) else v for k, v in labels.items()})


def hide_sender(sent: QuerySet[Notification], marks: Marks) -> None:
    """Blank the sender whom templates show. The id stays until `drop_sender` has found it."""
    blank = Value({"sender": NO_SENDER | {"id": marks.id}}, JSONField())
    Snapshot.objects.filter(notification__in=sent, app_settings__has_key="sender").update(
        app_settings=CombinedExpression(F("app_settings"), "||", blank)
    )


def drop_sender(snapshot: Snapshot, marks: Marks) -> None:
    """Its fields stay, empty, so that what others got still renders."""
    if snapshot.app_settings.get("sender", {}).get("id") == marks.id:
        rewrite(snapshot, app_settings=snapshot.app_settings | {"sender": NO_SENDER})
        searched = Snapshot.objects.filter(pk=snapshot.pk, search__isnull=False)
        searched.update(search=snapshot_terms(snapshot) or None)


def scrub_trigger(trigger: Trigger, marks: Marks) -> None:
    rewrite(trigger, options=scrubbed_request(trigger.options, marks))
    # While others' runs are open, the app must still be able to cancel them.
    if marks.are_in(trigger.cancel_key) and not trigger.runs.filter(status__in=OPEN).exists():
        rewrite(trigger, cancel_key="")


def scrubbed_request(request: dict[str, Any], marks: Marks) -> dict[str, Any]:
    labels = {name: marks.scrub(request[name]) for name in LABELS if name in request}
    return dict(without_copies(request, marks) | labels)


def without_name(items: list[dict[str, Any]], marks: Marks, instead: str | None) -> list[Any]:
    """For lists of targets, whose `recipient` is an id or an address."""
    return [
        item | {"recipient": instead} if marks.certain.are_in(item["recipient"]) else item
        for item in items
    ]


def without_copies(content: Any, marks: Marks) -> Any:
    """Content at any depth, with the person out of its `cc`, `bcc` and `reply_to`."""
    if isinstance(content, list):
        return [without_copies(item, marks) for item in content]
    if not isinstance(content, dict):
        return content
    kept = {}
    for key, value in content.items():
        if key not in OTHER_ADDRESSEES:
            kept[key] = without_copies(value, marks)
        elif isinstance(value, list):
            kept[key] = [mailbox for mailbox in value if not marks.are_in(mailbox)]
        elif not marks.are_in(value):
            kept[key] = value
    return kept


def rewrite(row: Model, **values: Any) -> None:
    """Store those values that differ, with none of the side effects of `save`."""
    loaded = vars(row)
    changed = {k: v for k, v in values.items() if k not in loaded or loaded[k] != v}
    if changed:
        type(row)._base_manager.filter(pk=row.pk).update(**changed)
        loaded.update(changed)
