"""Warns of rows in one batch that say different things about one person."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from notify.imports.parsing.rows import PROFILE_FIELDS, Person
from notify.imports.parsing.statuses import OPT_OUTS
from notify.imports.problems import CellWarning, quoted

MAX_FIELDS_NAMED = 5


def warn_of_repeats(people: Sequence[Person]) -> None:
    """The warning goes on the later row. It quotes no value, so erasure has none to find."""
    counts = Counter(person.id for person in people)
    sources: dict[str, dict[str, tuple[Person, Any]]] = defaultdict(dict)
    previous: dict[str, Person] = {}
    for person in people:
        if counts[person.id] == 1:
            continue
        problems = list(_clashes(person, sources[person.id]))
        earlier = previous.get(person.id, person)
        if bool(earlier.effects & OPT_OUTS) != bool(person.effects & OPT_OUTS):
            problems.append(f"Row {earlier.row} is the same person. One row opts out, which holds.")
        previous[person.id] = person
        person.warnings = [*person.warnings, *(CellWarning(None, each) for each in problems)]


def _clashes(person: Person, sources: dict[str, tuple[Person, Any]]) -> Iterator[str]:
    """`sources` has each field's value so far, with its row, and is brought up to date."""
    differing: dict[tuple[int, int], list[str]] = defaultdict(list)
    for name, value in _filled(person).items():
        earlier, had = sources.get(name, (person, value))
        # A row that only fills empty fields gives way to one that names the id.
        winner = earlier if person.fills_only and not earlier.fills_only else person
        if had != value:
            differing[earlier.row, winner.row].append(name)
        if winner is person:
            sources[name] = person, value
    for (row, winning_row), names in differing.items():
        listed = ", ".join(names[:MAX_FIELDS_NAMED]) + ("…" if names[MAX_FIELDS_NAMED:] else "")
        yield f"Row {row} is the same person, but differs in {listed}. Row {winning_row} wins."


def _filled(person: Person) -> dict[str, Any]:
    values = {f"`{name}`": getattr(person, name) for name in (*PROFILE_FIELDS, "active")}
    values["`email`"] = person.email.lower()
    values |= {quoted(name): value for name, value in orjson.loads(person.attributes).items()}
    return {name: value for name, value in values.items() if value not in ("", None)}
