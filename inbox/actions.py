"""What a recipient does to their messages. Each of these may be repeated without harm."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from core.api.paths import row_id
from core.auth.keys import Caller
from core.db.sql import database_now
from core.errors import Invalid, MessageNotFound
from core.models import App, Recipient
from inbox import announcements
from inbox.announcements import Change
from inbox.api.schemas import InboxMessageOut, MessagesUpdated, ReadAll, SectionQuery, SeenAll
from inbox.marking import see_all, see_behind_marks, set_read, unsee
from inbox.models import Folder, InboxMessage, MessageQuerySet
from inbox.presenters import present
from inbox.selectors import find_message, find_owner, listed, matching, messages_of

RESTORABLE_FOR = timedelta(hours=1)

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def mark_read(caller: Caller, message_id: int, *, read: bool = True) -> InboxMessageOut:
    owner = find_owner(caller.app, caller.recipient)
    message = find_message(caller, owner, message_id)
    with transaction.atomic(savepoint=False):
        # Whoever marks a muted message unread wants it counted.
        is_unmuted = not read and message.muted and _row(message).update(muted=False)
        if not set_read(caller.app, owner, _row(message), read=read) and is_unmuted:
            see_behind_marks(owner, _row(message))
            _announce(owner, Change.UNREAD, message)
    return _present_again(message)


def mark_many_read(caller: Caller, message_ids: Sequence[str]) -> int:
    """Returns how many were unread. An id that the recipient cannot see is passed over."""
    owner = find_owner(caller.app, caller.recipient)
    rows = (
        messages_of(caller, owner).current().filter(pk__in=[row_id(text) for text in message_ids])
    )
    return set_read(caller.app, owner, rows.exclude(folder=Folder.DELETED), read=True)


def mark_all_read(caller: Caller, which: ReadAll) -> MessagesUpdated:
    """Its messages share one `read_at`, and that time is the undo token: nothing else is stored."""
    owner = find_owner(caller.app, caller.recipient)
    rows = matching(caller, owner, which)
    at = database_now() if which.undoable else None
    count = set_read(caller.app, owner, rows, read=True, at=at)
    token = str((at - _EPOCH) // _MICROSECOND) if at and count else None
    return MessagesUpdated(updated=count, undo_token=token)


def undo_mark_all_read(caller: Caller, undo_token: str) -> int:
    """The token needs no signature: the caller may mark any of these unread anyway."""
    owner = find_owner(caller.app, caller.recipient)
    rows = messages_of(caller, owner).filter(read_at=_EPOCH + int(undo_token) * _MICROSECOND)
    return set_read(caller.app, owner, rows, read=False)


def mark_all_seen(caller: Caller, which: SeenAll) -> int:
    owner = find_owner(caller.app, caller.recipient)
    rows, now = listed(caller, owner, SectionQuery(tenant=which.tenant)), database_now()
    return see_all(owner, rows, min(which.before or now, now))


def archive(caller: Caller, message_id: int, *, archived: bool = True) -> InboxMessageOut:
    owner = find_owner(caller.app, caller.recipient)
    message = find_message(caller, owner, message_id)
    with transaction.atomic(savepoint=False):
        if _row(message).update(folder=Folder.ARCHIVE if archived else Folder.INBOX):
            if not archived:
                see_behind_marks(owner, _row(message))
            _announce(owner, Change.ARCHIVED if archived else Change.UNARCHIVED, message)
    return _present_again(message)


def archive_all(app: App, external_id: str) -> int:
    """Empties an inbox, also of what is not yet due, as when its owner leaves."""
    owner = find_owner(app, external_id)
    rows = InboxMessage.objects.filter(recipient=owner.pk, folder=Folder.INBOX)
    if count := rows.update(folder=Folder.ARCHIVE):
        announcements.changed(app.pk, owner.pk, Change.RELOAD, [])
    return count


def snooze(caller: Caller, message_id: int, until: datetime) -> InboxMessageOut:
    """Hides a message until then. It returns on top of the inbox, unread and unseen."""
    if until <= database_now():
        raise Invalid.field("until", "Must be in the future.")
    owner = find_owner(caller.app, caller.recipient)
    message = find_message(caller, owner, message_id)
    if until >= message.expires_at:
        expiry = message.expires_at.isoformat(timespec="seconds")
        raise Invalid.field("until", f"Must be before the message expires, at {expiry}.")
    with transaction.atomic():
        if _row(message).update(visible_at=until, folder=Folder.INBOX, muted=False):
            set_read(caller.app, owner, _row(message), read=False)
            unsee(owner, _row(message))
            _announce(owner, Change.SNOOZED, message)
    return _present_again(message)


def unsnooze(caller: Caller, message_id: int) -> InboxMessageOut:
    """Ends a snooze now, as if its time had come."""
    owner = find_owner(caller.app, caller.recipient)
    message = find_message(caller, owner, message_id)
    if _row(message).filter(visible_at__gt=Now()).update(visible_at=Now()):
        _announce(owner, Change.UNSNOOZED, message)
    return _present_again(message)


def delete(caller: Caller, message_id: int, *, undoable: bool = False) -> None:
    """Hides a message from its recipient. The row stays."""
    owner = find_owner(caller.app, caller.recipient)
    deleted = messages_of(caller, owner).filter(pk=message_id, folder=Folder.DELETED)
    try:
        message = find_message(caller, owner, message_id)
    except MessageNotFound:
        if not deleted.exists():
            raise
    else:
        way_back = F("folder") if undoable else None
        if _row(message).update(folder=Folder.DELETED, deleted_at=Now(), restores_to=way_back):
            _announce(owner, Change.DELETED, message)
            return
    if not undoable:  # It is final even when an undoable deletion came first.
        deleted.update(restores_to=None)


@transaction.atomic
def restore(caller: Caller, message_id: int) -> InboxMessageOut:
    """Undoes an undoable deletion. If the message has since expired or been recalled, it fails."""
    owner = find_owner(caller.app, caller.recipient)
    restorable = messages_of(caller, owner).filter(
        pk=message_id, restores_to__isnull=False, deleted_at__gt=Now() - RESTORABLE_FOR
    )
    is_restored = restorable.update(folder=F("restores_to"), deleted_at=None, restores_to=None)
    message = find_message(caller, owner, message_id)
    if is_restored:
        see_behind_marks(owner, _row(message))
        _announce(owner, Change.RESTORED, message)
    return _present_again(message)


def _row(message: InboxMessage) -> MessageQuerySet:
    # A change that races a delete must not bring the message back.
    return InboxMessage.objects.filter(pk=message.pk).exclude(folder=Folder.DELETED)


def _announce(owner: Recipient, change: Change, message: InboxMessage) -> None:
    announcements.changed(owner.app_id, owner.pk, change, [message.pk], message.tenant)


def _present_again(message: InboxMessage) -> InboxMessageOut:
    message.refresh_from_db(fields=["read_at", "seen_at", "muted", "folder", "visible_at"])
    return present([message])[0]
