"""Exports and applies a manifest for an API key, within limits that suit a web request."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import orjson
from django.db import connection, transaction

from core import audit
from core.errors import BusinessError, Invalid
from core.models import App
from notify.manifests.apply import Change, apply_with_key
from notify.manifests.documents import MAX_BYTES
from notify.manifests.export import APP, exported_settings
from notify.manifests.kinds import KINDS
from notify.manifests.schemas import Manifest, ManifestOut, Plan, PlanItem

MAX_ITEMS = 5000
MAX_SECONDS = 120  # Other changes to the app's configuration wait meanwhile.


def read_configuration(app: App, skip: Collection[str]) -> ManifestOut:
    """From one snapshot, so that it never holds half of a manifest that is being applied."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        return _read(App.objects.get(pk=app.pk), skip)


def _read(app: App, skip: Collection[str]) -> ManifestOut:
    """No more than `apply_configuration` takes back."""
    rows = {name: k.rows(app).filter(k.exported) for name, k in KINDS.items() if name not in skip}
    counts = Counter({name: found.count() for name, found in rows.items()})
    if counts.total() > MAX_ITEMS:
        raise _too_large(f"{MAX_ITEMS:,} items", counts)
    sections: dict[str, Any] = {} if APP in skip else {APP: exported_settings(app)}
    sizes = Counter[str]()
    for name, found in rows.items():
        for row in found.iterator(chunk_size=100):
            fields = KINDS[name].for_file(row)
            sections.setdefault(name, []).append(fields)
            sizes[name] += len(orjson.dumps(fields))
            if sizes.total() > MAX_BYTES:
                raise _too_large(f"{MAX_BYTES >> 20} MiB", sizes)
    return ManifestOut(**sections)


def apply_configuration(app: App, manifest: Manifest, *, dry_run: bool) -> Plan:
    sections = dict(manifest)
    if (count := sum(len(sections[name] or ()) for name in KINDS)) > MAX_ITEMS:
        raise Invalid(f"A manifest may have at most {MAX_ITEMS:,} items, and this has {count:,}.")
    with transaction.atomic():
        changes = apply_with_key(app, sections, MAX_SECONDS, dry_run=dry_run)
        verbs = Counter(change.verb for change in changes)
        counts = {
            "created": verbs["create"],
            "updated": verbs["update"],
            "unchanged": verbs["unchanged"],
        }
        action = "configuration.dry_run" if dry_run else "configuration.apply"
        audit.record(app, action, f"app {app.code}", after=counts)
    items = [_present(change, dry_run) for change in changes]
    return Plan(app=app.code, dry_run=dry_run, items=items, **counts)


def _present(change: Change, dry_run: bool) -> PlanItem:
    return PlanItem(
        name=change.name,
        action=change.verb,
        difference=change.difference() if dry_run and change.verb != "unchanged" else [],
        notes=[] if dry_run else list(change.notes),  # A dry run's secret was never stored.
        warnings=list(change.warnings),
    )


def _too_large(limit: str, sizes: Counter[str]) -> BusinessError:
    [(largest, _)] = sizes.most_common(1)
    return BusinessError(
        f"The configuration has more than {limit}. Skip a section, such as {largest}, "
        "or run `notify export` on the server."
    )
