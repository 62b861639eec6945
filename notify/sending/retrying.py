"""Retries what failed of a notification, with its own template version or with the newest.

Taking up the newest adds snapshots and changes none, so what has gone out reads as it did.
"""

from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from pydantic import Field

from core import audit
from core.content import Overrides
from core.db.rows import changed_columns, row_of
from core.errors import BusinessError, NotifyError
from core.locales import match_locale
from core.models import Notification, Recipient, Snapshot
from core.models.rows import SnapshotRow
from core.rendering import freeze_values
from core.schemas import Input, Output
from notify.branding.layouts import NOT_CHOSEN
from notify.pipeline.content import NotificationContent
from notify.templates.models import TemplateVersion
from outbox.models import Entry
from outbox.operations.repair import BATCH, RETRY, repair_one, retry_entries_of
from outbox.queue.states import Reason, Status

Codes = Mapping[str, str]  # The template of each variant; "" stands for no variants.


class Retry(Input):
    latest_template: bool = Field(
        False, description="Take the template as it is now, not as it was when this was sent."
    )


class TemplateUse(Output):
    template: str
    version: int | None = Field(description="The one that a retry uses. Null if no longer known.")
    active_version: int | None = Field(description="Null if the template cannot be used now.")
    is_outdated: bool = Field(description="Its text, partials or layout have changed since.")


class Retried(Output):
    retried_count: int
    templates: list[TemplateUse]


def codes_of(notification: Notification) -> Codes:
    return {"": notification.template} if notification.template else {}


def in_use(snapshots: Sequence[SnapshotRow]) -> list[SnapshotRow]:
    """Of each variant, those that were made last."""
    last: dict[str, int] = {}
    for each in snapshots:
        last[each.variant] = max(last.get(each.variant, 0), _renewal(each))
    return [each for each in snapshots if _renewal(each) == last[each.variant]]


def template_uses(notification: Notification, codes: Codes) -> list[TemplateUse]:
    uses = {}
    for variant, old in _by_variant(notification, codes).items():
        code = codes[variant]
        try:
            fresh = _fresh(notification, code, old[0])
        except NotifyError:
            fresh = None
        uses[code] = TemplateUse(
            template=code,
            version=_version_of(notification, code, old[0]),
            active_version=fresh.template.version if fresh and fresh.template else None,
            is_outdated=fresh is not None and _differs(old, fresh),
        )
    return list(uses.values())


@transaction.atomic
def take_latest(notification: Notification, codes: Codes) -> None:
    """From now on, fan-out and `move_unrendered` use the templates as they are now."""
    Notification.objects.select_for_update(no_key=True).values("pk").get(pk=notification.pk)
    for variant, old in _by_variant(notification, codes).items():
        fresh = _fresh(notification, codes[variant], old[0])
        if not (fresh.template and _differs(old, fresh)):
            continue
        if notification.is_broadcast:  # A send's targets may each have brought their own.
            fresh.check_data()
        marks = {"renewal": _renewal(old[0]) + 1, "template_version": fresh.template.version}
        if view_url := old[0].app_settings.get("view_url"):
            marks["view_url"] = view_url
        for each in fresh.snapshots.values():
            each.app_settings = each.app_settings | marks
            Snapshot.objects.create(notification=notification, **changed_columns(Snapshot, each))
        after = {"template": codes[variant], "version": fresh.template.version}
        audit.record(notification.app, "notification.latest_template", notification, after=after)


def unrendered(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    return RETRY.allowed(entries).filter(
        status=Status.DEAD, reason=Reason.RENDER_ERROR, deleted_at=None
    )


def move_unrendered(notification: Notification, codes: Codes, only: int | None = None) -> None:
    """Point the entries that could not be rendered at the snapshots in use."""
    current = _by_variant(notification, codes)
    theirs = Entry.objects.filter(Q(pk=only) if only else Q(), notification=notification)
    failed = unrendered(theirs).filter(variant__in=current)
    failed = failed.exclude(snapshot__in=[each.id for own in current.values() for each in own])
    ids = list(failed.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        with transaction.atomic():
            some = failed.filter(pk__in=ids[start : start + BATCH]).order_by("pk")
            _move(list(some.select_for_update(of=["self"])), current)


def retry_notification(
    notification: Notification, *, latest_template: bool = False, only: int | None = None
) -> int:
    """Returns how many entries get another try. `only` is one entry's id."""
    if notification.is_broadcast:
        raise BusinessError("This is a broadcast's notification: retry the broadcast.")
    if notification.recalled_at or notification.cancelled_at:
        raise BusinessError("This notification was recalled or cancelled.")
    if latest_template:
        take_latest(notification, codes_of(notification))
    move_unrendered(notification, codes_of(notification), only)
    if only:
        repair_one(notification.app, RETRY, only)
        return 1
    count = retry_entries_of([notification.pk])
    audit.record(notification.app, "notification.retry", notification, after={"retried": count})
    return count


def _move(entries: list[Entry], current: Mapping[str, list[SnapshotRow]]) -> None:
    people = Recipient.objects.in_bulk({entry.recipient_id for entry in entries} - {None})
    old = Snapshot.objects.filter(pk__in={entry.snapshot_id for entry in entries})
    locales = dict(old.values_list("pk", "locale"))
    for entry in entries:
        choices = {each.locale: each for each in current[entry.variant]}
        default, person = current[entry.variant][0], people.get(entry.recipient_id)
        of_send = default.app_settings.get("send_locale")
        wanted = of_send or (person.locale if person else locales.get(entry.snapshot_id or 0))
        snapshot = choices.get(match_locale(choices, wanted) or "", default)
        entry.snapshot_id = snapshot.id
        entry.values = freeze_values(snapshot, person, entry.values, locale=of_send)
    Entry.objects.bulk_update(entries, ["snapshot", "values"])


def _by_variant(notification: Notification, codes: Codes) -> dict[str, list[SnapshotRow]]:
    """The snapshots in use that came from a stored template, unless they were erased."""
    stored = notification.snapshots.filter(is_template=True, variant__in=codes).exclude(content={})
    found: dict[str, list[SnapshotRow]] = {}
    for each in in_use([row_of(each, SnapshotRow) for each in stored.order_by("pk")]):
        found.setdefault(each.variant, []).append(each)
    return found


def _fresh(notification: Notification, code: str, old: SnapshotRow) -> NotificationContent:
    """What the same send would store today, in each locale that a recipient could get."""
    locale = old.app_settings.get("send_locale")
    content = NotificationContent(
        notification.app,
        template=code,
        data=old.data,
        overrides=Overrides.model_validate(old.overrides),
        variant=old.variant,
        searchable=not notification.sensitive,
        layout=old.app_settings.get("send_layout", NOT_CHOSEN),
        locale=locale,
        tenant=notification.tenant,
    )
    content.set_sender(notification.sender)
    others = content.template.locales if content.template and not locale else ()
    for each in (locale, *others):
        content.snapshot_for(each)
    return content


def _differs(old: Iterable[SnapshotRow], fresh: NotificationContent) -> bool:
    def source(snapshot: SnapshotRow | None) -> object:
        return snapshot and (snapshot.content, snapshot.layout)

    return any(source(each) != source(fresh.snapshots.get(each.locale)) for each in old)


def _renewal(snapshot: SnapshotRow) -> int:
    return int(snapshot.app_settings.get("renewal", 0))


def _version_of(notification: Notification, code: str, snapshot: SnapshotRow) -> int | None:
    if version := snapshot.app_settings.get("template_version"):
        return int(version)
    if code == notification.template:
        return notification.template_version
    # A notification records only its first variant's, so the others are told by their text.
    versions = TemplateVersion.objects.filter(
        template__app=notification.app_id, template__code=code
    )
    text = {snapshot.locale: snapshot.content}
    same = versions.filter(Q(compiled__contains=text) | Q(locales__contains=text))
    return same.order_by("-version").values_list("version", flat=True).first()
