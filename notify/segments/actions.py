"""Every change to a segment, from the API, the console or a file."""

from typing import Any

from django.db import transaction

from core.db.lookups import find_setting
from core.errors import Conflict, Invalid
from core.models import App
from core.schemas import parse
from core.usage import check_unused
from notify.segments.filters import Filter
from notify.segments.models import Segment
from notify.segments.schemas import SegmentChange, SegmentIn
from notify.segments.selectors import current_filter
from notify.segments.signals import broadcasts_named

MAX_SEGMENTS_PER_APP = 1000


@transaction.atomic
def create_segment(app: App, given: SegmentIn) -> Segment:
    app.bump_revision()  # Locks the app, so that these checks hold until the commit.
    own = Segment.objects.filter(app=app)
    if own.filter(code=given.code).exists():
        raise Conflict(f"The segment {given.code!r} exists already.")
    if own.count() >= MAX_SEGMENTS_PER_APP:
        raise Invalid.field("code", f"An app has at most {MAX_SEGMENTS_PER_APP} segments.")
    return _save(Segment(app=app, code=given.code), given)


@transaction.atomic
def change_segment(app: App, code: str, change: SegmentChange) -> Segment:
    app.bump_revision()
    segment = find_setting(Segment, app, code)
    fields = export_segment(segment) | change.given()
    return _save(segment, parse(SegmentIn, {k: v for k, v in fields.items() if v is not None}))


@transaction.atomic
def put_segment(app: App, given: SegmentIn) -> Segment:
    """Creates the segment, or replaces it whole."""
    if Segment.objects.filter(app=app, code=given.code).exists():
        return _save(find_setting(Segment, app, given.code), given)
    return create_segment(app, given)


@transaction.atomic
def delete_segment(segment: Segment) -> None:
    segment.app.bump_revision()  # Waits for a rule that is being saved.
    check_unused(segment)
    segment.delete()


def check_audience(app: App, segment: str | None, wanted: Filter | None) -> None:
    """Raise for a segment or a broadcast that the app does not have."""
    if segment:
        _check_filter(app, current_filter(app.pk, segment), "audience.segment")
    if wanted:
        _check_filter(app, wanted, "audience.filter")


def export_segment(segment: Segment) -> dict[str, Any]:
    fields = {"code": segment.code, "name": segment.name, "filter": segment.filter}
    return {name: value for name, value in fields.items() if value}


def _check_filter(app: App, wanted: Filter, field: str) -> None:
    if ids := wanted.broadcast_ids():
        broadcasts_named.send(Filter, app=app, ids=ids, field=field)


def _save(segment: Segment, given: SegmentIn) -> Segment:
    stored = given.filter.model_dump(mode="json", exclude_none=True)
    if stored != segment.filter:
        _check_filter(segment.app, given.filter, "filter")
    segment.name, segment.filter = given.name, stored
    segment.save()
    return segment
