"""Takes a person out of a broadcast's audience, and empties a broadcast that was for them alone."""

from datetime import timedelta
from typing import Any

from core.models import App
from notify.broadcasts import controls
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.preparing.composing import NAMING_PEOPLE
from notify.broadcasts.requests import AudienceScope, as_list
from notify.privacy.marks import ERASED, Marks
from notify.privacy.notifications import empty_unshared, rewrite, scrubbed_request
from notify.segments.models import FrozenFilter, Segment

_NAMING_FIELDS = ("id", "email", "phone")


def scrub_broadcast(found: Broadcast, marks: Marks) -> None:
    job = controls.locked(found)
    was_theirs = _is_only_for(job.audience | job.id_lists, marks)
    # A form that is not valid or not confirmed yet may be for others than the broadcast is.
    if job.composer and _is_only_for(_audience_of(job.composer.get("form") or {}), marks):
        was_theirs |= job.status == Status.DRAFT
        rewrite(job, composer={"blocks": job.composer.get("blocks", {})})
    audience = dict(job.audience)
    if audience.get("user_id") == marks.id:
        audience["user_id"] = ERASED
    if "filter" in audience:
        audience["filter"] = _scrubbed_filter(audience["filter"], marks)
    _take_off_lists(job, marks.id)
    request = scrubbed_request(job.request, marks)
    request |= {
        name: marks.scrub(request[name]) for name in ("name", "command_id") if name in request
    }
    rewrite(job, audience=audience, request=request, name=marks.scrub(job.name)[:255])
    if job.composer:
        rewrite(job, composer=_scrubbed_composer(job.composer, marks))
    if was_theirs:
        rewrite(job, archive=False)
        if "cancel" in controls.possible_commands(job):
            controls.cancel(job)
        empty_unshared([job.notification_id])


def scrub_filter(app: App, row: Segment | FrozenFilter, marks: Marks) -> None:
    rewrite(row, filter=_scrubbed_filter(row.filter, marks))


def _scrubbed_composer(kept: dict[str, Any], marks: Marks) -> Any:
    if form := kept.get("form"):
        naming = {name: marks.certain.scrub(form[name]) for name in NAMING_PEOPLE if name in form}
        kept = kept | {"form": form | naming}
    return marks.scrub(kept)


def _audience_of(form: dict[str, Any]) -> dict[str, Any]:
    """A form keeps refused values too, so any of them may have another shape."""
    fields = ("people", "pasted_people") if form.get("scope") == AudienceScope.USER_IDS else ()
    wanted = form.get("filter")
    return {
        "user_ids": [each for name in fields for each in as_list(form.get(name) or [])],
        "filter": wanted if isinstance(wanted, dict) else {},
    }


def _is_only_for(audience: dict[str, Any], marks: Marks) -> bool:
    if listed := audience.get("user_ids"):
        return all(each == marks.id for each in listed)
    wanted = audience.get("filter", {})
    if wanted.get("field") in _NAMING_FIELDS and wanted.get("op") in ("eq", "in"):
        values = as_list(wanted.get("value"))
        scrubbed = marks.certain.scrub(values)
        return scrubbed != values and all(each == ERASED for each in scrubbed)
    return bool(audience.get("user_id") == marks.id)


def _scrubbed_filter(part: Any, marks: Marks) -> Any:
    if isinstance(part, list):
        return [_scrubbed_filter(each, marks) for each in part]
    if "field" not in part:
        return {word: _scrubbed_filter(each, marks) for word, each in part.items()}
    if part["op"] not in ("eq", "in"):  # Another bound would pick other people.
        return part
    return part | {
        "value": (marks.certain if part["field"] == "id" else marks).scrub(part["value"])
    }


def _take_off_lists(job: Broadcast, name: str) -> None:
    before = job.id_lists
    lists = {key: [each for each in ids if each != name] for key, ids in before.items()}
    if lists == before:
        return
    if "user_ids" in lists:
        lists["user_ids"] = lists["user_ids"] or [ERASED]  # An audience's list is never empty.
        # The cursor is a position in this order.
        handled = sorted(set(before["user_ids"]) - set(before.get("exclude", ())))[: job.cursor]
        if job.started_at and not job.completed_at:
            # Workers cache the list by the start time, and must read it again.
            started_at = job.started_at + timedelta(microseconds=1)
            rewrite(job, cursor=job.cursor - (name in handled), started_at=started_at)
    rewrite(job, id_lists=lists)
