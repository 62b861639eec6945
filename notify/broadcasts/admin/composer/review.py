"""The composer's last step: a dry run in words, and the mistakes that stop a broadcast."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from django.utils.translation import gettext as _

from core.admin.widgets import sources
from core.db.idempotency import fingerprint
from core.db.sql import database_now
from core.models import App
from core.models.rows import RecipientRow
from core.rendering.sources import sources_in
from notify.broadcasts.admin.composer import wording
from notify.broadcasts.admin.composer.audience import unknown_ids
from notify.broadcasts.admin.composer.faults import faults, for_nobody
from notify.broadcasts.admin.composer.gaps import gaps
from notify.broadcasts.admin.composer.samples import Sample, samples_of
from notify.broadcasts.audience.dry_run import DryRunOut, dry_run
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.requests import FIRST_ZONE_LEAD, Audience, BroadcastRequest
from outbox.queue.states import Reason

# Of a larger audience, the rest is estimated.
DRY_RUN_SECONDS = 3
LAST_ZONE_LAG = timedelta(hours=12)

_TAG = re.compile(r"\{\{.{0,60}?\}\}|\{%.{0,60}?%\}|\{\{", re.DOTALL)


@dataclass
class Review:
    total: int
    facts: list[tuple[str, list[str]]]
    samples: list[Sample]
    # Only what she has seen reviewed, unchanged, can be sent.
    seal: str
    is_timed: bool
    stops: list[tuple[str, str]] = field(default_factory=list)  # Each a path of the body, and why.
    warnings: list[str] = field(default_factory=list)

    @property
    def people(self) -> str:
        return wording.people(self.total)


def review(app: App, request: BroadcastRequest, reader: RecipientRow) -> Review:
    """Raises what the API would raise for this request."""
    campaign, now = Campaign.compose(app, request), database_now()
    result = dry_run(app, request, DRY_RUN_SECONDS)
    facts = [
        (_("Who"), list(wording.who(app, request.audience))),
        (_("What"), list(wording.what(app, request))),
        (_("How"), list(wording.reach(result))),
        (_("When"), list(wording.when(request, now))),
        (_("Also"), list(wording.also(campaign, request))),
    ]
    made = Review(
        total=result.total_count,
        facts=[(heading, lines) for heading, lines in facts if lines],
        samples=samples_of(campaign, request, reader),
        seal=str(fingerprint(app, request.meaning(), [s.content for s in campaign.snapshots])),
        is_timed=bool(request.send_at or request.local_time),
    )
    _check_audience(made, app, request.audience)
    _check_reach(made, request, result)
    made.warnings += gaps(campaign, request, result.total_count)
    _check_times(made, request, now)
    _check_braces(made, request)
    return made


def _check_audience(made: Review, app: App, audience: Audience) -> None:
    if unknown := unknown_ids(app, audience.exclude):
        text = _("Nobody has the id %(ids)s, so that leaves nobody out. Correct it or remove it.")
        made.stops.append(("audience.exclude", text % {"ids": wording.some_of(unknown)}))
    if audience.topic:
        known = sources.labels("topics", app.pk, audience.topic)
        if gone := [code for code in audience.topic if code not in known]:
            text = _("There is no topic %(names)s.") % {"names": wording.some_of(gone)}
            made.stops.append(("audience.topic", text))
    if unknown := unknown_ids(app, audience.user_ids or []):
        text = _("Nobody has the id %(ids)s, so nothing goes there.")
        made.warnings.append(text % {"ids": wording.some_of(unknown)})


def _check_reach(made: Review, request: BroadcastRequest, result: DryRunOut) -> None:
    channels = result.channels.values()
    failing = max((each.skipped.get(Reason.RENDER_ERROR, 0) for each in channels), default=0)
    why = wording.failure_in_words(result.render_error or "")
    is_exact = result.examined_count == result.total_count
    if not result.total_count:
        made.stops.append(("audience", _("Nobody is in this audience.")))
    elif failing >= result.total_count:
        found = [it for each in made.samples if each.fault for it in faults(each.fault, request)]
        made.stops += found or [("content", for_nobody(result.render_error or ""))]
    elif is_exact and channels and not any(each.reach for each in channels):
        made.stops.append(("channels", _("It would reach nobody in this audience.")))
    if 0 < failing < result.total_count:
        text = _("%(people)s will get nothing, since it cannot be written for them. %(why)s")
        made.warnings.append(text % {"people": wording.people(failing), "why": why})


def _check_times(made: Review, request: BroadcastRequest, now: datetime) -> None:
    if request.send_at and request.send_at <= now:
        text = _("%(time)s has passed.") % {"time": wording.moment(request.send_at)}
        made.stops.append(("send_at", text))
    if request.expires_at and request.expires_at <= now:
        text = _("%(time)s has passed.") % {"time": wording.moment(request.expires_at)}
        made.stops.append(("expires_at", text))
    if request.local_time:
        in_utc = request.local_time.replace(tzinfo=UTC)
        if in_utc + LAST_ZONE_LAG <= now:
            made.stops.append(("local_time", _("That time has passed in every time zone.")))
        elif in_utc - FIRST_ZONE_LEAD <= now:
            made.warnings.append(_("That local time has already passed in some time zones."))


def _check_braces(made: Review, request: BroadcastRequest) -> None:
    if not request.personalize and (tag := _first_tag(request.meaning("content", "variants"))):
        text = _("%(tag)s would go out as text. Turn this on, or remove it.")
        made.stops.append(("personalize", text % {"tag": tag}))
    if tag := _first_tag(request.data):
        text = _("%(tag)s would go out as text, since a value is never filled in.")
        made.stops.append(("data", text % {"tag": tag}))


def _first_tag(value: object) -> str | None:
    tags = (_TAG.search(source) for _path, source in sources_in(value))
    return next((tag[0] for tag in tags if tag), None)
