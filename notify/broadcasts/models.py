from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.models import App, Notification, Recipient


class Status(models.TextChoices):
    DRAFT = "draft", _("Draft")
    SCHEDULED = "scheduled", _("Scheduled")
    RUNNING = "running", _("Running")
    PAUSED = "paused", _("Paused")
    COMPLETED = "completed", _("Completed")
    CANCELLED = "cancelled", _("Cancelled")
    RECALLED = "recalled", _("Recalled")
    FAILED = "failed", _("Failed")


FANNING_OUT = (Status.SCHEDULED, Status.RUNNING)


RUN_FAILED = "run_failed"  # An outcome's reason.


class Outcome(models.TextChoices):
    SUCCESS = "success", _("Success")
    SKIPPED = "skipped", _("Skipped")
    FAILURE = "failure", _("Failure")


class BroadcastQuerySet(models.QuerySet["Broadcast"]):
    def due(self) -> Self:
        has_work = Q(test_ends_at=None) | ~Q(winner="") | Q(retry_cursor__isnull=False)
        return self.filter(has_work, status__in=FANNING_OUT, due_at__lte=Now())

    def unfinished(self) -> Self:
        statuses = (Status.DRAFT, Status.SCHEDULED, Status.RUNNING, Status.PAUSED)
        return self.filter(status__in=statuses).defer("id_lists")

    def archived(self) -> Self:
        """Those that have a public page, or will have one at their `published_at`."""
        sent = self.filter(archive=True, published_at__isnull=False)
        return sent.filter(notification__recalled_at=None).exclude(status=Status.RECALLED)

    def with_notification(self) -> Self:
        return self.select_related("app", "notification").defer("id_lists", "composer")


class Broadcast(models.Model):
    """The job of writing one notification's rows for an audience."""

    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), related_name="+")
    notification = models.OneToOneField(
        Notification, models.CASCADE, verbose_name=_("notification"), related_name="broadcast"
    )
    name = models.CharField(_("name"), max_length=255, blank=True)
    status = models.CharField(_("status"), choices=Status)
    error_message = models.TextField(_("error"), blank=True)

    # The request as it was given, less its audience and attachments: what an edit is laid over.
    request = models.JSONField(_("request"))
    # The audience's `user_ids` and `exclude` may be megabytes, and so are kept apart.
    audience = models.JSONField(_("audience"))
    id_lists = models.JSONField()
    instructions = models.JSONField()
    # What the console's composer keeps beside the request; see `preparing/composing.py`.
    composer = models.JSONField(null=True, blank=True)

    # Each batch commits together with these, so a crash neither skips nor doubles anyone.
    cursor = models.BigIntegerField(default=0)
    # While failures are tried again: the last of their rows that has been retried.
    retry_cursor = models.BigIntegerField(null=True, blank=True)
    total_count = models.IntegerField(_("audience"), null=True, blank=True)
    success_count = models.IntegerField(_("success"), default=0)
    skipped_count = models.IntegerField(_("skipped"), default=0)
    failure_count = models.IntegerField(_("failure"), default=0)
    success_by_variant = models.JSONField(default=dict)

    # Recipients' keys only rise, so this one bounds those who existed at the start.
    last_recipient_id = models.BigIntegerField(null=True, blank=True)
    # When the next batch may run. Each batch moves it on, which makes jobs take turns.
    due_at = models.DateTimeField()
    failed_tries = models.SmallIntegerField(default=0)
    time_paused = models.DurationField(default=timedelta)

    # Of a variant test. Once the test's rows are written, fan-out rests until there is a winner.
    test_ends_at = models.DateTimeField(null=True, blank=True)
    winner = models.CharField(max_length=100, blank=True, default="", db_default="")

    archive = models.BooleanField(default=False, db_default=False)
    view_key = models.UUIDField(null=True, blank=True, unique=True)  # Names its public page.
    published_at = models.DateTimeField(null=True, blank=True)  # When its first reader may get it.

    created_by = models.CharField(_("created by"), max_length=255)
    created_at = models.DateTimeField(_("created"), db_default=Now())
    started_at = models.DateTimeField(_("started"), null=True, blank=True)
    completed_at = models.DateTimeField(_("completed"), null=True, blank=True)

    objects = BroadcastQuerySet.as_manager()

    class Meta:
        verbose_name = _("broadcast")
        verbose_name_plural = _("broadcasts")
        indexes = [
            models.Index(
                fields=["due_at"], condition=Q(status__in=FANNING_OUT), name="broadcast_due"
            )
        ]

    def __str__(self) -> str:
        return self.name or f"{self._meta.verbose_name} {self.pk}"

    def failures_to_retry(self) -> models.QuerySet["RecipientOutcome"]:
        """Not those whose run is gone: a new one would repeat the steps that had succeeded."""
        return self.outcomes.filter(outcome=Outcome.FAILURE).exclude(reason=RUN_FAILED)

    @property
    def handled_count(self) -> int:
        return self.success_count + self.skipped_count + self.failure_count

    @property
    def is_editable(self) -> bool:
        waiting = (Status.DRAFT, Status.SCHEDULED, Status.PAUSED)
        return self.started_at is None and self.status in waiting

    @property
    def needs_winner(self) -> bool:
        is_open = self.status in (Status.RUNNING, Status.PAUSED, Status.FAILED)
        has_test = self.instructions.get("variant_test")
        return bool(has_test and is_open and self.started_at and not self.winner)

    @property
    def has_rows_to_write(self) -> bool:
        return self.completed_at is None or self.retry_cursor is not None


class RecipientOutcome(models.Model):
    """What became of someone who got no inbox copy. A copy is its own record of success."""

    # No foreign-key triggers: these are written by the million.
    broadcast = models.ForeignKey(
        Broadcast, models.CASCADE, related_name="outcomes", db_constraint=False, db_index=False
    )
    recipient = models.ForeignKey(
        Recipient,
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_constraint=False,
        db_index=False,
    )
    unknown_id = models.TextField(db_default="")  # An id of the audience that named no one.
    outcome = models.TextField(choices=Outcome)
    reason = models.TextField(db_default="")
    detail = models.TextField(db_default="")

    class Meta:
        indexes = [
            # Lists, and paging through failures.
            models.Index(fields=["broadcast", "outcome", "id"], name="outcome_by_kind"),
            # `explain`, which finds a success by its entries.
            models.Index(
                fields=["recipient"], condition=~Q(outcome="success"), name="outcome_by_recipient"
            ),
        ]
