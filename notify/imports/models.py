from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.models import App


class Status(models.TextChoices):
    DRAFT = "draft", _("Not started")
    RUNNING = "running", _("Running")
    COMPLETED = "completed", _("Completed")
    FAILED = "failed", _("Failed")


class Import(models.Model):
    """One uploaded file, and how far it has been read."""

    app = models.ForeignKey(App, models.CASCADE, verbose_name=_("app"), related_name="+")
    filename = models.CharField(_("file"), max_length=255)
    size = models.BigIntegerField(_("size"), default=0)
    options = models.JSONField(_("options"), default=dict)
    status = models.CharField(_("status"), choices=Status, default=Status.RUNNING)
    error_message = models.TextField(_("error"), blank=True)

    # Each batch commits together with these, so a restart neither skips nor recounts a row.
    rows_read = models.IntegerField(_("rows read"), default=0)
    bytes_read = models.BigIntegerField(default=0)
    created = models.IntegerField(_("new recipients"), default=0)
    updated = models.IntegerField(_("updated"), default=0)
    unchanged = models.IntegerField(_("unchanged"), default=0)
    suppressed = models.IntegerField(_("suppressed"), default=0)
    rejected = models.IntegerField(_("rejected"), default=0)
    errors = models.JSONField(_("errors"), default=list)
    columns = models.JSONField(_("columns"), default=list)
    subscribed = models.IntegerField(_("joined the topic"), default=0, db_default=0)
    kept_out = models.IntegerField(_("kept out of the topic"), default=0, db_default=0)
    opted_out = models.IntegerField(_("new opt-outs"), default=0, db_default=0)
    warned = models.IntegerField(_("rows with warnings"), default=0, db_default=0)
    warnings = models.JSONField(default=list, db_default=[])
    unknown_statuses = models.JSONField(default=list, db_default=[])
    sample = models.JSONField(default=list, db_default=[])
    encoding = models.CharField(blank=True, default="", db_default="")
    survey = models.JSONField(null=True, blank=True)  # Null until the first batch.

    # When a worker may take the job: null during the upload, and in the future while one has it.
    due_at = models.DateTimeField(null=True, blank=True)
    lease = models.UUIDField(null=True, blank=True)
    tries_without_progress = models.SmallIntegerField(default=0)

    # Set for an upload in the console, whose file may be needed again. Null once it is dropped.
    file_kept_until = models.DateTimeField(_("file kept until"), null=True, blank=True)

    created_by = models.CharField(_("created by"), max_length=255)
    created_at = models.DateTimeField(_("created"), db_default=Now())
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("import")
        verbose_name_plural = _("imports")
        indexes = [
            models.Index(fields=["due_at"], condition=Q(status="running"), name="import_due")
        ]

    def __str__(self) -> str:
        return gettext("%s (dry run)") % self.filename if self.is_dry_run else self.filename

    @property
    def is_dry_run(self) -> bool:
        return bool(self.options.get("dry_run"))

    @property
    def can_start(self) -> bool:
        """Whether its file is there to be imported, for the first time or again."""
        until = self.file_kept_until
        return self.status != Status.RUNNING and until is not None and until > timezone.now()

    @property
    def progress(self) -> float:
        """From 0 to 1, by the bytes read."""
        if self.status == Status.COMPLETED:
            return 1.0
        return min(round(self.bytes_read / (self.size or 1), 2), 0.99)


class UploadChunk(models.Model):
    """A piece of an import's file, kept in the database so that any worker can read it."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)
    position = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "position"], name="upload_in_order")]
