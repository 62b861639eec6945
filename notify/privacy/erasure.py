"""Erases a person, in three steps.

1. One transaction empties their row, and keeps their marks in an `Erasure`.
2. The request goes on with all that an index finds, and with the newest rows of `TABLES`.
3. Once every writer that may have read the person has finished, a beat task repeats what the
   indexes find, searches `TABLES` to the end, and drops the empty row with its `Erasure`.
"""

from datetime import timedelta
from functools import partial
from itertools import dropwhile
from uuid import uuid4

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from channels.suppressions.suppression_list import forget_addresses
from core import audit
from core.db.batching import repeat
from core.models import App, Erasure, Recipient
from core.models.recipient import TEXT_FIELDS
from core.redis.presence import set_presence
from inbox.models import SeenMark
from notify.imports.actions import drop_kept_files
from notify.imports.erased import running_imports, wait_for_batches
from notify.imports.models import Import
from notify.preferences.consents import actions as consents
from notify.preferences.models import HourlyCount
from notify.preferences.topics import drop_members
from notify.privacy import mentions, messages
from notify.privacy.addresses import former_addresses, nobody_elses
from notify.privacy.events import erase_events
from notify.privacy.locking import erasing
from notify.privacy.marks import Marks
from notify.privacy.notifications import hide_sender
from notify.privacy.search.batches import Wanted, search_batch
from notify.privacy.search.tables import TABLES
from notify.privacy.workflow_runs import erase_runs
from notify.recipients.addresses import all_addresses
from notify.segments.models import Activity
from notify.sending.models import Omission
from notify.signups.models import Welcome
from notify.signups.personal_data import erase_signups
from outbox.models import Entry

# A send or a worker that read the person just before may still write rows for them.
EMPTY_ROW_KEPT = timedelta(minutes=10)
SEARCHED_TOGETHER = 100  # One pass over the tables serves this many erasures.


def erase(app: App, recipient: Recipient) -> None:
    with erasing(app.pk):
        erasure = _empty_row(app, recipient)
    if erasure:
        _erase_at_once(app, erasure)


def erase_visitor(app: App, email: str) -> None:
    """Erases an address's sign-ups. If it is no recipient's, all else about it goes too."""
    with erasing(app.pk):
        # An erasure is kept beside a recipient's row. This one is empty before anyone sees it.
        stand_in = Recipient.objects.create(app=app, external_id=str(uuid4()), email=email)
        if not nobody_elses(app, stand_in, all_addresses(stand_in)):
            erase_signups(app, all_addresses(stand_in))
            Recipient.objects.filter(pk=stand_in.pk).delete()
            audit.record(app, "signup.erase", "a recipient's sign-ups")
            return
        erasure = _empty_row(app, stand_in)
    if erasure:
        _erase_at_once(app, erasure)


def _empty_row(app: App, recipient: Recipient) -> Erasure | None:
    wait_for_batches(app.pk)
    alive = Recipient.objects.filter(pk=recipient.pk, erased_at=None)
    if (person := alive.select_for_update(no_key=True).first()) is None:
        return None  # A twin of this call came first.
    current = all_addresses(person)
    own = nobody_elses(app, person, {*current, *former_addresses(person)})
    marks = Marks(person.external_id, own)
    forget_addresses(app, {*current, *own})
    erase_signups(app, {*current, *own})
    erase_events(app, marks)
    hide_sender(mentions.sent_by(app, person), marks)
    mentions.sent_by(app, person).update(sender_id="", sender=None)
    consents.erase(app, person.pk)
    # With the id gone, the app may create the same person afresh straight away.
    alive.update(
        **dict.fromkeys(TEXT_FIELDS, ""),
        external_id=f"erased-{uuid4()}",
        active=False,
        attributes={},
        preferences=None,
        erased_at=Now(),
    )
    _delete_own_rows(person, marks)
    audit.record(app, "recipient.erase", f"recipient #{person.pk}")
    return Erasure.objects.create(recipient=person, marks={"id": marks.id, "addresses": own})


def _erase_at_once(app: App, erasure: Erasure) -> None:
    person, wanted = erasure.recipient, _wanted(erasure)
    set_presence(app.pk, online=(), offline=[wanted.marks.id])
    # A file cannot be searched, and importing it again would bring the person back.
    drop_kept_files(Import.objects.filter(app=app))
    repeat(partial(_erase_some_messages, person, wanted))
    for table in TABLES:
        with erasing(app.pk):
            search_batch(app, table, [wanted])


def finish_erasures() -> None:
    """Go on where a request ran out of time, and finish the erasures that are old enough."""
    erased = Recipient.objects.filter(erased_at__isnull=False)
    # Those erased before there were such records have no marks left to look for.
    for person in erased.filter(erasure=None):
        marks = {"id": person.external_id, "addresses": []}
        Erasure.objects.get_or_create(recipient=person, defaults={"marks": marks})
    waiting = Erasure.objects.filter(table="").select_related("recipient").order_by("created_at")
    for erasure in waiting[: messages.BATCH]:
        if repeat(partial(_erase_some_messages, erasure.recipient, _wanted(erasure))):
            return
        _begin_search(erasure)
    repeat(_search_some)


def _wanted(erasure: Erasure) -> Wanted:
    addresses = [(channel, address) for channel, address in erasure.marks["addresses"]]
    return Wanted(Marks(erasure.marks["id"], addresses), erasure.created_at)


def _delete_own_rows(person: Recipient, marks: Marks) -> None:
    erase_runs(person, marks)
    mentions.broadcasts_missed(person).update(detail="")
    person.addresses.all().delete()
    person.former_addresses.all().delete()  # Last, since deleting an address adds one.
    Welcome.objects.filter(recipient=person).delete()
    memberships = person.topic_memberships.select_related("topic")
    drop_members([(member.topic, person.pk) for member in memberships])
    Omission.objects.filter(recipient=person).delete()
    HourlyCount.objects.filter(recipient=person).delete()
    Activity.objects.filter(recipient=person).delete()
    SeenMark.objects.filter(recipient=person).delete()


def _erase_some_messages(person: Recipient, wanted: Wanted) -> bool:
    with erasing(person.app_id):
        return messages.erase_some(person.app_id, person.pk, *wanted)


def _begin_search(erasure: Erasure) -> None:
    """If it is time, remove what overlapping requests and workers wrote, and queue the search."""
    person, marks = erasure.recipient, _wanted(erasure).marks
    is_due = Erasure.objects.filter(
        ~Exists(Entry.objects.filter(recipient=OuterRef("pk"))),
        # Such an import needs the marks, to leave the person out.
        ~Exists(running_imports(person.app_id).filter(created_at__lte=erasure.created_at)),
        pk=erasure.pk,
        table="",
        recipient__erased_at__lt=Now() - EMPTY_ROW_KEPT,
    )
    with erasing(person.app_id):
        if not is_due.update(table=TABLES[0].name):
            return
        consents.erase(person.app, person.pk)
        # A bounce may have come since. An address that is in use again keeps its text.
        forget_addresses(person.app, nobody_elses(person.app, person, marks.addresses))
        _delete_own_rows(person, marks)


def _search_some() -> bool:
    """One batch, for the oldest erasure and those of its app that have come just as far."""
    searching = Erasure.objects.exclude(table="").order_by("created_at")
    if (first := searching.select_related("recipient__app").first()) is None:
        return False
    app = first.recipient.app
    with erasing(app.pk):
        level = searching.filter(recipient__app=app, table=first.table, before_key=first.before_key)
        if group := list(level[:SEARCHED_TOGETHER]):  # Else another worker has just done it.
            table, *later = dropwhile(lambda each: each.name != first.table, TABLES)
            following = later[0].name if later else ""
            key = search_batch(app, table, [_wanted(each) for each in group], first.before_key)
            done = Erasure.objects.filter(pk__in=[each.pk for each in group])
            _move_on(done, first.table if key else following, key)
    return True


def _move_on(erasures: QuerySet[Erasure], table: str, before_key: str) -> None:
    if table:
        erasures.update(table=table, before_key=before_key)
    else:
        Recipient.objects.filter(erasure__in=erasures).delete()
