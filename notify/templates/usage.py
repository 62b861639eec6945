"""Refuses to delete a template, layout, partial or image that is in use, and names its users."""

from collections.abc import Mapping
from typing import Any

from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast, Concat
from django.dispatch import Signal, receiver

from core.errors import Conflict
from core.models import App
from core.models.app import BUILT_IN_LAYOUT
from notify.assets import actions as assets
from notify.assets.models import Asset
from notify.templates.models import Layout, Partial, Template, TemplateVersion

MAX_USERS_IN_MESSAGE = 10  # Of each kind. The error's details have them all.

# Sent with `row`, a template or layout, and `users`, those found in this package. Workflows, rules
# and broadcasts lie above it: their receiver adds them, and calls `refuse_if_used`.
deleting = Signal()


def check_unused(row: Template | Layout | Partial) -> None:
    users: dict[str, list[str]] = {}
    if isinstance(row, Partial):
        users["templates"] = _template_codes(row, partials__contains=[row.code])
        for kind, model in (("layouts", Layout), ("partials", Partial)):
            including = model.objects.filter(app=row.app_id, partials__contains=[row.code])
            users[kind] = sorted(including.values_list("code", flat=True))
        return refuse_if_used(row, users)
    if isinstance(row, Layout):
        if row.code == BUILT_IN_LAYOUT:  # Its users go back to the built-in one.
            return None
        users["templates"] = _template_codes(row, layout=row.code)
        is_setting = App.objects.filter(pk=row.app_id, layout=row.code).exists()
        users["settings"] = ["layout"] if is_setting else []
    deleting.send(type(row), row=row, users=users)
    return refuse_if_used(row, users)


@receiver(assets.deleting)
def refuse_if_shown(asset: Asset, **_: Any) -> None:
    versions = current_versions(asset.app_id).alias(text=Cast("locales", TextField()))
    showing = versions.filter(text__contains=asset.path).values_list("template__code", flat=True)
    users = {"templates": sorted(set(showing))}
    for kind, model, written in (("layouts", Layout, "html"), ("partials", Partial, "source")):
        rows = model.objects.filter(app=asset.app_id).alias(text=Concat(written, "compiled"))
        users[kind] = sorted(rows.filter(text__contains=asset.path).values_list("code", flat=True))
    _refuse(f"The image {str(asset)!r}", users)


def refuse_if_used(row: Any, users: Mapping[str, list[str]]) -> None:
    _refuse(f"The {row._meta.model_name} {row.code!r}", users)


def _refuse(subject: str, users: Mapping[str, list[str]]) -> None:
    if found := {kind: names for kind, names in users.items() if names}:
        listed = "; ".join(f"{kind}: {_some_of(names)}" for kind, names in found.items())
        raise Conflict(f"{subject} is used by {listed}.", found)


def current_versions(app_id: int) -> QuerySet[TemplateVersion]:
    """Each template's newest version, and the one in use."""
    is_current = Q(version=F("template__version")) | Q(version=F("template__active_version"))
    return TemplateVersion.objects.filter(is_current, template__app=app_id)


def _template_codes(row: Layout | Partial, **lookup: Any) -> list[str]:
    versions = current_versions(row.app_id).filter(**lookup)
    return sorted(set(versions.values_list("template__code", flat=True)))


def _some_of(names: list[str]) -> str:
    more = len(names) - MAX_USERS_IN_MESSAGE
    return ", ".join(names[:MAX_USERS_IN_MESSAGE]) + (f" and {more} more" if more > 0 else "")
