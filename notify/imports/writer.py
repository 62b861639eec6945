"""Writes one batch of rows to the database, in a fixed number of statements."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

import orjson
from django.db import connection, transaction

from channels.suppressions import suppression_list
from channels.vocabulary import SuppressionSource
from core.db.sql import Queries, as_json
from core.models import App
from core.vocabulary import Channel, Origin
from notify.imports.options import ImportOptions
from notify.imports.parsing.repeats import warn_of_repeats
from notify.imports.parsing.rows import PROFILE_FIELDS, BadRowOfLeaver, Person, Unwanted
from notify.imports.parsing.statuses import OPT_OUTS, SUPPRESSING, Effect
from notify.imports.problems import BadRow, quoted
from notify.preferences.consents import verdict
from notify.preferences.consents.actions import Decision, copy_to_addresses, record
from notify.preferences.consents.vocabulary import ConsentSource, Subject
from notify.preferences.topics import add_members, leave, topics_named
from notify.signups.welcomes import start_welcomes

queries = Queries(__file__)

# In the order of the `staged_people` table.
_staged_values = attrgetter("id", *PROFILE_FIELDS, "active", "attributes", "fills_only")
_BY_IMPORT = (ConsentSource.IMPORT, Origin.IMPORT)


@dataclass
class BatchResult:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    suppressed: int = 0
    subscribed: int = 0
    kept_out: int = 0
    opted_out: int = 0
    refused: list[BadRow] = field(default_factory=list)


class _Stored(NamedTuple):
    pk: int | None = None
    email: str = ""
    phone: str = ""


@transaction.atomic
def write_batch(
    app: App, rows: Sequence[Person | Unwanted], rejected: Sequence[BadRow], options: ImportOptions
) -> BatchResult:
    result = BatchResult()
    given = [row for row in rows if isinstance(row, Person)]
    people = _identify(app, given, options, result.refused)
    if people:
        merged = _merged(people)
        if len({person.id for person in merged}) < len(people):
            warn_of_repeats(people)
        _write_people(app, merged, result)
        result.unchanged = len(people) - result.created - result.updated

    leavers = [person for person in given if person.effects & OPT_OUTS]
    leavers += [row.leaver for row in rejected if isinstance(row, BadRowOfLeaver)]
    stored = _stored(app, [*leavers, *people] if options.topic else leavers)
    # Before anyone joins, so that a no also holds for another row with the same address.
    result.opted_out = _opt_out(app, leavers, stored, options.topic)
    unwanted = [row for row in rows if isinstance(row, Unwanted)]
    result.suppressed = _suppress(app, [*unwanted, *_to_suppress(leavers, stored)])
    if options.topic and people:
        _subscribe(app, people, stored, options.topic, options.welcome, result)
    if options.dry_run:  # A rollback gives exactly the counts that a real run would.
        transaction.set_rollback(True)
    return result


def _identify(
    app: App, people: list[Person], options: ImportOptions, refused: list[BadRow]
) -> list[Person]:
    """Give a row without an id that of the recipient with its email, else its email."""
    emails = {person.email.lower() for person in people if not person.id}
    if not emails:
        return people
    owners: dict[str, set[str]] = defaultdict(set)
    stored = queries.rows("owners_of_emails", app_id=app.pk, emails=as_json(list(emails)))
    for email, external_id in [*stored, *((p.email.lower(), p.id) for p in people if p.id)]:
        owners[email].add(external_id)

    for person in people:
        if person.id:
            continue
        email = person.email.lower()
        ids = owners.get(email, ())
        if not ids or email in ids:
            person.id = email
        elif len(ids) == 1:
            (person.id,) = ids
            person.fills_only = not options.overwrite
            if person.fills_only and Effect.DEACTIVATE in person.effects:
                person.effects |= {Effect.BLOCK}  # The app's user stays active.
        else:
            named = ", ".join(map(quoted, sorted(ids)[:3]))
            message = f"Several recipients have this email ({named}). Give the row an id."
            refused.append(BadRow(person.row, "email", message))
    return [person for person in people if person.id]


def _merged(people: list[Person]) -> Collection[Person]:
    """One for each id. Of rows that repeat an id, the later one's filled cells win."""
    by_id: dict[tuple[str, bool], Person] = {}
    for person in people:
        earlier = by_id.get(key := (person.id, person.fills_only))
        by_id[key] = person if earlier is None else _laid_over(earlier, person)
    return by_id.values()


def _laid_over(earlier: Person, later: Person) -> Person:
    return replace(
        later,
        **{name: getattr(later, name) or getattr(earlier, name) for name in PROFILE_FIELDS},
        active=earlier.active if later.active is None else later.active,
        attributes=as_json(orjson.loads(earlier.attributes) | orjson.loads(later.attributes)),
    )


def _write_people(app: App, people: Collection[Person], result: BatchResult) -> None:
    queries.execute("create_staging_table")
    with connection.cursor() as cursor, cursor.copy(queries["stage_people"]) as copy:
        for person in people:
            copy.write_row(_staged_values(person))
    fills = any(person.fills_only for person in people)
    if fills:
        queries.execute("lock_staged_people", app_id=app.pk)
    ((result.created, changed),) = queries.rows("upsert_people", app_id=app.pk)
    if fills:
        changed += queries.column("fill_people", app_id=app.pk)
    queries.execute("drop_staging_table")
    result.updated = len(changed)
    copy_to_addresses(app, set(changed))


def _stored(app: App, people: Iterable[Person]) -> dict[str, _Stored]:
    if not (ids := list({person.id for person in people if person.id})):
        return {}
    rows = queries.rows("recipients_with_ids", app_id=app.pk, ids=as_json(ids))
    return {external_id: _Stored(*rest) for external_id, *rest in rows}


def _opt_out(
    app: App, people: list[Person], stored: dict[str, _Stored], topic_code: str | None
) -> int:
    """Record who gets no broadcasts, and return for how many that is new. Single sends go on."""
    keys = {Effect.BLOCK: [verdict.BROADCASTS]}
    if topic_code:
        of_topic = verdict.Key(Subject.TOPIC, topic_code)
        keys[Effect.LEAVE] = [of_topic, verdict.BROADCASTS_WITHOUT_TOPIC]
    decisions: list[Decision] = []
    leaving: set[int] = set()
    for person in people:
        pk = stored.get(person.id, _Stored()).pk
        addresses = ((Channel.EMAIL.value, person.email),) if person.email else ()
        for effect in person.effects.intersection(keys):
            decisions += [Decision(pk, key, False, addresses) for key in keys[effect]]
        if pk and Effect.LEAVE in person.effects:
            leaving.add(pk)
    changed = record(app, decisions, *_BY_IMPORT)
    if topic_code and leaving:
        topic = topics_named(app, [topic_code])[topic_code]
        leave(app, [(topic, pk) for pk in leaving], *_BY_IMPORT)
    return len({each.recipient_id or each.addresses for each in changed})


def _subscribe(
    app: App,
    people: list[Person],
    stored: dict[str, _Stored],
    code: str,
    welcome: bool,
    result: BatchResult,
) -> None:
    topic = topics_named(app, [code])[code]
    staying_out = {person.id for person in people if not person.joins}
    joining = {person.id for person in people} - staying_out
    wanted = [(topic, pk) for each in joining if (pk := stored.get(each, _Stored()).pk)]
    members = topic.members.filter(recipient__in=[pk for _, pk in wanted])
    before = set(members.values_list("recipient", flat=True)) if welcome else set()
    added = add_members(app, wanted, *_BY_IMPORT)
    if welcome:
        start_welcomes(app, topic, set(members.values_list("recipient", flat=True)) - before)
    result.subscribed, result.kept_out = added.new, len(staying_out) + len(added.kept_out)


def _to_suppress(people: list[Person], stored: dict[str, _Stored]) -> Iterator[Unwanted]:
    """What their statuses suppress. They come from mailing lists, so email goes before phone."""
    for person in people:
        known = stored.get(person.id, _Stored())
        email = person.email or known.email
        address = (Channel.EMAIL, email) if email else (Channel.SMS, known.phone)
        for effect in person.effects.intersection(SUPPRESSING):
            yield Unwanted(person.row, [address], SUPPRESSING[effect])


def _suppress(app: App, rows: list[Unwanted]) -> int:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        for channel, address in row.addresses:
            groups[channel, row.reason].append(address)
    return sum(
        suppression_list.suppress(app, channel, addresses, reason, source=SuppressionSource.IMPORT)
        for (channel, reason), addresses in sorted(groups.items())
    )
