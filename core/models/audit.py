from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from core.encryption import EncryptedField
from core.validation.origins import origin_of

HIDDEN = "(hidden)"
URL_FIELDS = ("forward_url",)  # Only their origin is logged.


@dataclass
class Actor:
    """Who is acting in this request: `key:<name>` or `user:<login>`."""

    name: str
    is_audited: bool = True
    has_record: bool = False


current_actor: ContextVar[Actor | None] = ContextVar("current_actor", default=None)


class AuditRecord(models.Model):
    """One change. A trigger refuses deletes, and every update but an erasure's."""

    app = models.ForeignKey(
        "core.App",
        models.DO_NOTHING,
        verbose_name=_("app"),
        null=True,
        db_constraint=False,
        db_index=False,
    )
    actor = models.TextField(_("who"))
    action = models.TextField(_("action"))
    subject = models.TextField(_("subject"))
    before = models.JSONField(_("before"), null=True, encoder=DjangoJSONEncoder)
    after = models.JSONField(_("after"), null=True, encoder=DjangoJSONEncoder)
    created_at = models.DateTimeField(_("when"), db_default=Now())

    class Meta:
        verbose_name = _("audit record")
        verbose_name_plural = _("audit log")
        indexes = [models.Index(fields=["app", "id"], name="audit_by_app")]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @classmethod
    def from_db(cls, *args: Any, **kwargs: Any) -> Self:
        # Records cannot be updated, so whole URLs that are already logged are cut as they are read.
        record = super().from_db(*args, **kwargs)
        for name in vars(record).keys() & {"before", "after"}:
            setattr(record, name, _with_origins_only(getattr(record, name)))
        return record

    @classmethod
    def write(
        cls, app_id: int | None, action: str, subject: str, before: Any = None, after: Any = None
    ) -> None:
        actor = current_actor.get()
        if actor and actor.is_audited:
            cls.objects.create(
                app_id=app_id,
                actor=actor.name,
                action=action,
                subject=subject,
                before=_with_origins_only(before),
                after=_with_origins_only(after),
            )
            actor.has_record = True


def _with_origins_only(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields
    return fields | {name: origin_of(fields[name]) for name in URL_FIELDS if fields.get(name)}


class Audited(models.Model):
    """A model whose `save` and `delete` go into the audit log, with the fields that changed."""

    unaudited_fields = frozenset({"id", "app_id", "created_at", "updated_at", "revision"})

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic(savepoint=False):
            before = self._stored_fields()
            super().save(*args, **kwargs)
            self._audit(before, self._stored_fields())

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic(savepoint=False):
            self._audit(self._stored_fields(), None)
            return super().delete(*args, **kwargs)

    def audited_app_id(self) -> int | None:
        return getattr(self, "app_id", None)

    def _stored_fields(self) -> dict[str, Any] | None:
        actor = current_actor.get()
        if self.pk is None or not (actor and actor.is_audited):
            return None
        stored = type(self)._base_manager.filter(pk=self.pk).values().first()
        return dict(stored) if stored else None

    def _audit(self, before: dict[str, Any] | None, after: dict[str, Any] | None) -> None:
        names = [name for name in before or after or () if name not in self.unaudited_fields]
        if before and after:
            names = [name for name in names if before[name] != after[name]]
        if not names:
            return
        was = before and {name: before[name] for name in names}
        became = after and {name: after[name] for name in names}
        for field in self._meta.fields:
            if isinstance(field, EncryptedField) and field.attname in names:
                self._hide_secrets(field.attname, was, became)
        verb = "update" if before and after else "create" if after else "delete"
        action = f"{self._meta.model_name}.{verb}"
        AuditRecord.write(self.audited_app_id(), action, str(self), was, became)

    def public_part(self, field: str, value: dict[str, Any]) -> dict[str, Any]:
        """What the log may show of an encrypted field that holds several settings."""
        return {}

    def _hide_secrets(self, field: str, *sides: dict[str, Any] | None) -> None:
        """Of several settings, those that changed stay, so the log says which secret it was."""
        values = [side[field] if side else None for side in sides]
        old, new = (value if isinstance(value, dict) else {} for value in values)
        for side, value in zip(sides, values, strict=True):
            if side and isinstance(value, dict):
                public = self.public_part(field, value)
                changed = (name for name in value if old.get(name) != new.get(name))
                side[field] = {name: public.get(name, HIDDEN) for name in changed}
            elif side and value is not None:
                side[field] = HIDDEN
