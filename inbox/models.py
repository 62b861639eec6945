from datetime import UTC, datetime, timedelta
from typing import Self

from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models import App, Notification, Recipient, Snapshot
from core.models.fields import UNCHECKED

# In place of null, so that "has not expired" is one range of an index.
NEVER = datetime(9999, 1, 1, tzinfo=UTC)
# A message is dated when it is written, but found only once that commits, up to this much later.
LONGEST_COMMIT = timedelta(seconds=30)
# Where a message goes unless its sender names a section.
DEFAULT_SECTION = "system"


class Folder(models.TextChoices):
    INBOX = "inbox", _("Inbox")
    ARCHIVE = "archive", _("Archived")
    DELETED = "deleted", _("Deleted")


# What a badge counts.
UNREAD = Q(read_at__isnull=True, muted=False)
# Reading writes no `seen_at`, so that it can be undone exactly.
SEEN = Q(seen_at__isnull=False) | Q(read_at__isnull=False)


def is_seen_in(viewed_tenant: str, message_tenant: str) -> bool:
    return not viewed_tenant or message_tenant in ("", viewed_tenant)


class MessageQuerySet(models.QuerySet["InboxMessage"]):
    def current(self) -> Self:
        """Due, and neither expired nor withdrawn. `count_unread` in queries.sql says the same."""
        return self._in_force().filter(visible_at__lte=Now())

    def snoozed(self) -> Self:
        """A scheduled message is hidden too, but has not been sent."""
        return self._in_force().filter(visible_at__gt=Now(), sent_at__lte=Now())

    def _in_force(self) -> Self:
        withdrawn = Notification.objects.filter(
            Q(recalled_at__isnull=False) | Q(cancelled_at__isnull=False),
            Q(recalled_at__isnull=False) | Q(cancelled_at__lt=OuterRef("sent_at")),
            pk=OuterRef("notification_id"),
        )
        return self.filter(~Exists(withdrawn), expires_at__gt=Now())

    def seen_in(self, tenant: str) -> Self:
        """The tenant's messages and those with none; for no tenant, all. As `is_seen_in`."""
        return self.filter(tenant__in=["", tenant]) if tenant else self


class InboxMessage(models.Model):
    """One recipient's copy of a notification. It is narrow: the text is in the snapshot."""

    recipient = models.ForeignKey(
        Recipient, verbose_name=_("recipient"), related_name="+", **UNCHECKED
    )
    notification = models.ForeignKey(
        Notification, verbose_name=_("notification"), related_name="+", **UNCHECKED
    )
    snapshot = models.ForeignKey(Snapshot, related_name="+", **UNCHECKED)
    sent_at = models.DateTimeField(_("sent"))
    # The sort key of the list: `sent_at`, until a snooze postpones it.
    visible_at = models.DateTimeField(_("shown from"))
    # The section, the tenant and the expiry are copies of the notification's, for the indexes.
    expires_at = models.DateTimeField(default=NEVER)
    read_at = models.DateTimeField(_("read"), null=True, blank=True)
    seen_at = models.DateTimeField(_("seen"), null=True, blank=True)
    deleted_at = models.DateTimeField(_("deleted"), null=True, blank=True)
    # The folder that it was deleted from. Null when the deletion is final.
    restores_to = models.CharField(choices=Folder, null=True, blank=True)  # noqa: DJ001
    section = models.CharField(_("section"), max_length=100, db_collation="C")
    tenant = models.CharField(
        _("tenant"), max_length=255, blank=True, db_default="", default="", db_collation="C"
    )
    # Its type was muted when it was written. Not a read: workflows and stats ask `read_at`.
    muted = models.BooleanField(_("muted"), db_default=False, default=False)
    folder = models.CharField(_("folder"), choices=Folder, db_default="inbox", db_collation="C")
    # What a template reads about this recipient, and the search terms of that.
    values = models.JSONField(null=True, blank=True)
    search = SearchVectorField(null=True, editable=False)

    objects = MessageQuerySet.as_manager()

    class Meta:
        db_table = "inbox_message"
        verbose_name = _("inbox message")
        verbose_name_plural = _("inbox messages")
        constraints = [
            models.UniqueConstraint(
                fields=["notification", "recipient"], name="message_once_per_recipient"
            )
        ]
        indexes = [
            # Lists, by keyset. `search_index` reads a whole inbox's notifications from it.
            # With the section as a key, its list skips the others without fetching their rows.
            models.Index(
                fields=["recipient", "folder", "visible_at", "id", "section"],
                include=["notification"],
                name="message_by_folder",
            ),
            # A nearly empty section would otherwise scan the whole inbox. The default section is
            # left out: it takes most messages, and an entry here is a fifth of a copy's cost.
            models.Index(
                fields=["recipient", "section", "visible_at", "id"],
                condition=Q(folder="inbox") & ~Q(section=DEFAULT_SECTION),
                name="message_by_section",
            ),
            # `count_unread` reads nothing else, and never meets an expired row.
            models.Index(
                fields=["recipient", "expires_at"],
                include=["section", "tenant", "visible_at", "sent_at", "notification"],
                condition=Q(folder="inbox", read_at__isnull=True, muted=False),
                name="message_unread",
            ),
            # For `search_index`.
            models.Index(
                fields=["recipient"], condition=Q(search__isnull=False), name="message_personalised"
            ),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class SeenMark(models.Model):
    """A watermark: a person's unread messages in one tenant are seen, if they appeared before it.

    `seen_at` is not in `message_unread`. With this, `count_unread` need not fetch the rows for it.
    """

    app = models.ForeignKey(App, related_name="+", **UNCHECKED)
    recipient = models.ForeignKey(Recipient, related_name="+", **UNCHECKED)
    tenant = models.CharField(max_length=255, blank=True, db_collation="C")
    seen_before = models.DateTimeField()

    class Meta:
        db_table = "inbox_seen_mark"
        constraints = [
            models.UniqueConstraint(fields=["recipient", "tenant"], name="seen_mark_once")
        ]
        indexes = [
            # For erasing a tenant.
            models.Index(
                fields=["app", "tenant"], condition=~Q(tenant=""), name="seen_mark_by_tenant"
            )
        ]


class BroadcastTally(models.Model):
    """Copies and reads of a broadcast, which has too many rows to count on request.

    The sum over its slots is the figure. Fan-out adds to slot 0 and readers to the others, so a
    read never waits for a batch, and seldom for another read.
    """

    notification = models.ForeignKey(Notification, related_name="+", **UNCHECKED)
    snapshot = models.ForeignKey(Snapshot, related_name="+", **UNCHECKED)
    slot = models.SmallIntegerField()
    copies = models.IntegerField()
    reads = models.IntegerField()
    seen_unread = models.IntegerField(db_default=0)

    class Meta:
        db_table = "inbox_broadcast_tally"
        constraints = [
            models.UniqueConstraint(
                fields=["notification", "snapshot", "slot"], name="broadcast_tally_slot"
            )
        ]
