"""Makes an app's configuration match a manifest: all of it, or none. Nothing is deleted."""

import difflib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, NamedTuple

from django.db import transaction

from core.app_settings import AppChange, check_layout_code, update_app
from core.errors import BusinessError, Invalid, NotifyError, Unavailable
from core.models import App
from core.schemas import parse
from core.validation.json_types import FROM_JSON
from notify.manifests.documents import dump
from notify.manifests.export import APP, settings_of
from notify.manifests.kinds import KINDS, OPERATOR_KINDS, Kind
from notify.manifests.samples import render_sample
from notify.manifests.variables import expand, left_as_text, unset_in
from notify.preferences.topics import check_welcome
from notify.templates.partials import recompile_users

MAX_COMPARED_LINES = 10_000  # Comparing takes quadratic time.
MAX_LISTED_PROBLEMS = 200


@dataclass(frozen=True)
class Author:
    """Who applies a manifest: the installation's operator, or the holder of an API key."""

    kinds: Mapping[str, Kind]
    environment: Mapping[str, str] | None  # None: `${NAME}` is refused.
    context: Mapping[str, Any] | None = None  # Of validation.
    max_seconds: float = float("inf")


class State(NamedTuple):
    shown: dict[str, Any]
    unshown: Mapping[str, Any]


@dataclass(frozen=True)
class Change:
    name: str  # `app`, or a kind and a code: `rules/welcome`.
    before: State | None
    after: State | None
    notes: tuple[str, ...] = ()  # For the operator, once the change is committed.
    warnings: tuple[str, ...] = ()  # What looks wrong, or a dry run could not check.

    @property
    def section(self) -> str:
        return self.name.partition("/")[0]

    @property
    def code(self) -> str:
        return self.name.partition("/")[2]

    @property
    def verb(self) -> Literal["create", "update", "unchanged"]:
        if self.before == self.after:
            return "unchanged"
        return "update" if self.before else "create"

    def difference(self) -> list[str]:
        before, after = (dump(_less_code(s.shown)) if s else "" for s in (self.before, self.after))
        if before and max(before.count("\n"), after.count("\n")) > MAX_COMPARED_LINES:
            return [f"~changes, in more than {MAX_COMPARED_LINES:,} lines"]
        lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=2)
        shown = [line if line[:2] != "@@" else " ..." for line in list(lines)[3:]]
        if self.before and self.after:
            old, new = self.before.unshown, self.after.unshown
            shown += [f"~{name} changes" for name in new if old.get(name) != new[name]]
        return shown


class ManifestError(Invalid):
    def __init__(self, problems: list[str]) -> None:
        """Each problem starts with its place, and `details` has them by that."""
        listed, details = problems[:MAX_LISTED_PROBLEMS], dict[str, Any]()
        for place, _, problem in (each.partition(": ") for each in listed):
            details.setdefault(place, []).append(problem)
        if more := len(problems) - len(listed):
            listed.append(f"And {more} more.")
        super().__init__("\n".join(listed), details)


class Item(NamedTuple):
    name: str
    read: Callable[[App], State | None]
    write: Callable[[App], object]
    notes: Callable[[Any], Iterable[str]] = lambda row: ()
    warnings: Callable[[Any, Mapping[str, Any]], Iterable[str]] = lambda row, before: ()
    literal: Any = None  # The given fields in which no variable is expanded.


def apply(
    app: App, manifest: Any, environment: Mapping[str, str], *, dry_run: bool = False
) -> list[Change]:
    """As the installation's operator."""
    return _apply(app, manifest, Author(OPERATOR_KINDS, environment), dry_run)


def apply_with_key(app: App, manifest: Any, max_seconds: float, *, dry_run: bool) -> list[Change]:
    """With the rights and the checks of the API's routes for single items."""
    return _apply(app, manifest, Author(KINDS, None, FROM_JSON, max_seconds), dry_run)


def _apply(app: App, manifest: Any, author: Author, dry_run: bool) -> list[Change]:
    """A dry run does the same work and rolls it back, and also renders each template's sample."""
    started = time.monotonic()
    changes: list[Change] = []
    problems: list[str] = []
    with transaction.atomic():
        App.objects.select_for_update(no_key=True).filter(pk=app.pk).values("pk").get()
        for item in _items(manifest, author, problems):
            _check_time(started, author)
            with _noting(item.name, problems):
                changes.append(_apply_one(app.pk, item))
        app = App.objects.get(pk=app.pk)
        with _noting(APP, problems):
            check_layout_code(app, app.layout)
        if edited := [c.code for c in changes if c.section == "partials" and c.verb == "update"]:
            with _noting("partials", problems):
                recompile_users(app, edited)
        for index, change in enumerate(changes):
            _check_time(started, author)
            if change.section == "topics" and change.after and change.verb != "unchanged":
                with _noting(change.name, problems):
                    check_welcome(app, change.after.shown.get("welcome_workflow"))
            if dry_run and change.section == "templates":
                with _noting(change.name, problems):
                    warnings = (*change.warnings, *render_sample(app, change.code))
                    changes[index] = replace(change, warnings=warnings)
        if problems:
            raise ManifestError(problems)
        transaction.set_rollback(dry_run)
    return changes


def _check_time(started: float, author: Author) -> None:
    if time.monotonic() - started > author.max_seconds:
        raise BusinessError(
            f"Applying took more than {author.max_seconds} seconds, and was undone. "
            "Split the manifest."
        )


@contextmanager
def _noting(name: str, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except NotifyError as error:
        problems += [f"{name}: {problem}" for problem in _problems(error)]


def _apply_one(app_id: int, item: Item) -> Change:
    with transaction.atomic():
        app = App.objects.get(pk=app_id)
        before = item.read(app)
        row = item.write(app)
        after = item.read(App.objects.get(pk=app_id))
        warnings = [*left_as_text(item.literal)]
        warnings += item.warnings(row, before.shown if before else {})
        change = Change(item.name, before, after, tuple(item.notes(row)), tuple(warnings))
        # A row that already matches gets no new version, revision or audit record.
        transaction.set_rollback(change.before == change.after)
    return change


def _items(manifest: Any, author: Author, problems: list[str]) -> Iterator[Item]:
    sections = ", ".join([APP, *KINDS])
    if not isinstance(manifest, dict):
        problems.append(f"A manifest is a mapping, with any of: {sections}.")
        return
    for name in manifest:
        if name != APP and name not in KINDS:
            problems.append(f"{name}: Unknown section. Choose from: {sections}.")
    if (given := manifest.get(APP)) is not None:
        yield Item(APP, _read_app, partial(_write_app, given, author), literal=given)
    for section, kind in author.kinds.items():
        if not isinstance(items := manifest.get(section) or [], list):
            problems.append(f"{section}: Must be a list.")
            continue
        seen = set()
        for index, fields in _needed_first(kind, items):
            code = fields.get(kind.key) if isinstance(fields, dict) else None
            code = str(code) if type(code) is int else code
            name = f"{section}/{code}" if isinstance(code, str) else f"{section}[{index}]"
            if name in seen:
                problems.append(f"{name}: Is given twice.")
            seen.add(name)
            read = partial(_read_row, kind, str(code))
            write = partial(_write_row, kind, fields, author)
            given = fields if isinstance(fields, dict) else {}
            literal = {k: v for k, v in given.items() if k not in kind.from_environment}
            yield Item(name, read, write, kind.notes, kind.warnings, literal)


def _needed_first(kind: Kind, items: list[Any]) -> list[tuple[int, Any]]:
    """Each item with its index, after the items that it names."""
    mappings = {index: fields for index, fields in enumerate(items) if isinstance(fields, dict)}
    index_of = {str(fields.get("code")): index for index, fields in mappings.items()}
    graph: dict[int, list[int]] = {index: [] for index in range(len(items))}
    for index, fields in mappings.items():
        graph[index] = [index_of[code] for code in kind.needs(fields) if code in index_of]
    try:
        return [(index, items[index]) for index in TopologicalSorter(graph).static_order()]
    except CycleError:  # Saving them says what is wrong.
        return list(enumerate(items))


def _write_app(given: Any, author: Author, app: App) -> App:
    return update_app(app, parse(AppChange, given, author.context), layouts_follow=True)


def _read_app(app: App) -> State:
    return State(settings_of(app), {"tencent_im": app.tencent_im})


def _read_row(kind: Kind, code: str, app: App) -> State | None:
    row = kind.rows(app).filter(**{kind.key_column: code}).first()
    return State(kind.export(row), kind.unshown(row)) if row else None


def _write_row(kind: Kind, fields: Any, author: Author, app: App) -> object:
    unset: dict[str, Any] = {}
    for name in kind.from_environment:
        if isinstance(fields, dict) and isinstance(text := fields.get(name), str):
            if problems := unset_in(text, author.environment):
                fields = fields | {name: _kept_value(kind, fields, name, app)}
                if fields[name] is None:
                    unset[name] = problems
            else:
                fields = fields | {name: expand(text, author.environment or {})}
    try:
        given = parse(kind.schema, fields, author.context)
    except Invalid as error:
        raise Invalid(error.message, {**unset, **(error.details or {})}) from None
    if unset:
        raise Invalid("A variable is not set.", unset)
    return kind.put(app, given)


def _kept_value(kind: Kind, fields: dict[str, Any], name: str, app: App) -> Any:
    """The stored value, if the field has the variable that an export writes for it."""
    row = kind.rows(app).filter(**{kind.key_column: str(fields.get(kind.key))}).first()
    return (
        kind.unshown(row)[name] if row and kind.variables(row).get(name) == fields[name] else None
    )


def _problems(error: NotifyError) -> list[str]:
    if not (isinstance(error, Invalid) and error.details):
        return [error.message]
    return [f"{path}: {problem}" for path, found in error.details.items() for problem in found]


def _less_code(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in ("code", "id")}
