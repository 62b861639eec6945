"""What the API and the admin do with suppressions and captured messages."""

from django.db import transaction
from django.db.models import QuerySet

from channels.models import CapturedMessage, Suppression
from channels.schemas import CapturedFilter, SuppressionIn
from channels.suppressions import digest, suppress
from core import audit
from core.api.paths import row_id
from core.errors import Conflict
from core.lookups import change, unique
from core.loops import delete_in_batches
from core.models import App
from core.vocabulary import Channel

LISTED = "A suppression of this address for this reason"


def suppressions_of(app: App, address: str | None = None) -> QuerySet[Suppression]:
    """An address is looked for by its hash, so it is found even after it was erased."""
    rows = Suppression.objects.filter(app=app)
    if address is None:
        return rows
    return rows.filter(digest__in=[digest(app, channel, address) for channel in Channel.values])


@transaction.atomic
def add_suppression(app: App, given: SuppressionIn) -> Suppression:
    if not suppress(app, given.channel, [given.address], given.reason):
        raise Conflict(f"{LISTED} exists already.")
    added = suppressions_of(app, given.address).get(channel=given.channel, reason=given.reason)
    audit.record(app, "suppression.create", added)
    return added


def change_reason(suppression: Suppression, reason: str) -> Suppression:
    before = {"reason": suppression.reason}
    with unique(LISTED):
        change(suppression, {"reason": reason})
        audit.record(suppression.app, "suppression.update", suppression, before, {"reason": reason})
    return suppression


@transaction.atomic
def remove_suppression(suppression: Suppression) -> None:
    audit.record(suppression.app, "suppression.delete", suppression)
    suppression.delete()


def captured_messages(app: App, wanted: CapturedFilter) -> QuerySet[CapturedMessage]:
    rows = CapturedMessage.objects.filter(app=app)
    if wanted.channel:
        rows = rows.filter(channel=wanted.channel)
    if wanted.address:
        rows = rows.filter(address__iexact=wanted.address)
    if wanted.notification_id:
        rows = rows.filter(notification_id=row_id(wanted.notification_id))
    return rows


def clear_captured(app: App, wanted: CapturedFilter) -> None:
    while delete_in_batches(captured_messages(app, wanted)):
        pass
