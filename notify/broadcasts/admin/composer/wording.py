"""Says in sentences who gets a broadcast, what they get, and when."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from django.utils import formats, timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.admin.widgets import sources
from core.models import App
from core.rendering import RenderFailure
from core.vocabulary import Channel
from notify.broadcasts.admin.causes import REASON_LABELS
from notify.broadcasts.admin.composer.delivery import PERIODS
from notify.broadcasts.audience.dry_run import DryRunOut
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.requests import Audience, BroadcastRequest, IfLate, Measure, Variant
from notify.segments.wording import describe
from notify.templates.active import active_template

MAX_NAMED = 5


def people(count: int) -> str:
    return ngettext("%(count)s person", "%(count)s people", count) % {"count": f"{count:,}"}


def some_of(names: Sequence[str]) -> str:
    first = ", ".join(names[:MAX_NAMED])
    if (more := len(names) - MAX_NAMED) <= 0:
        return first
    return _("%(names)s and %(count)s more") % {"names": first, "count": f"{more:,}"}


def moment(at: datetime) -> str:
    return f"{_clock_time(timezone.localtime(at))} ({timezone.get_current_timezone_name()})"


def _clock_time(at: datetime) -> str:
    return f"{formats.date_format(at, 'l')}, {formats.date_format(at, 'DATETIME_FORMAT')}"


def _names(kind: str, app: App, codes: Sequence[str]) -> str:
    labels = sources.labels(kind, app.pk, list(codes[:MAX_NAMED]))
    return some_of([str(labels.get(code, code)) for code in codes])


def who(app: App, audience: Audience) -> Iterator[str]:
    if audience.topic:
        yield _("Subscribers of %(names)s.") % {"names": _names("topics", app, audience.topic)}
    elif audience.segment:
        name = _names("segments", app, [audience.segment])
        yield _("Those in the segment %(name)s.") % {"name": name}
    elif places := audience.country or audience.region:
        yield _("Everyone who is active in %(names)s.") % {"names": some_of(places)}
    elif listed := audience.user_ids or [each for each in [audience.user_id] if each]:
        yield _("These people: %(names)s.") % {"names": _names("people", app, listed)}
    elif not audience.filter:
        yield _("Everyone who is active.")
    if audience.filter:
        wanted = describe(audience.filter.model_dump(mode="json", exclude_none=True), app.pk)
        yield _("Only those who match: %(filter)s.") % {"filter": wanted}
    if audience.exclude:
        yield _("Left out: %(names)s.") % {"names": _names("people", app, audience.exclude)}


def what(app: App, request: BroadcastRequest) -> Iterator[str]:
    if request.workflow:
        name = _names("workflows", app, [request.workflow])
        yield _("The workflow %(name)s starts for each of them.") % {"name": name}
        yield _("The figures and messages here are as if each of its conditions held.")
    elif not request.variants:
        yield _message(app, request)
    total = sum(each.weight for each in request.variants or ())
    for variant in request.variants or ():
        message = _message(app, variant if variant.template or variant.content else request)
        share = f"{variant.weight / total:.0%}"
        yield _("Variant %(name)s, for %(share)s:") % {"name": variant.name, "share": share} + (
            f" {message}"
        )
    if test := request.variant_test:
        text = (
            _("%(share)s get a variant. After %(hours)s h, the rest get the most clicked one.")
            if test.winner_by == Measure.CLICKS
            else _("%(share)s get a variant. After %(hours)s h, the rest get the most opened one.")
        )
        yield text % {"share": f"{test.share * 100:g}%", "hours": f"{test.wait_seconds / 3600:.3g}"}
    if request.attachments:
        names = some_of([file.filename for file in request.attachments])
        yield _("Attached: %(names)s.") % {"names": names}


def _message(app: App, source: BroadcastRequest | Variant) -> str:
    if source.template:
        version = active_template(app, source.template).version
        return _("The template %(name)s, in version %(version)s.") % {
            "name": source.template,
            "version": version,
        }
    title = source.content.title if source.content else ""
    return _("The message “%(title)s”.") % {"title": title} if title else _("A message.")


def reach(result: DryRunOut) -> Iterator[str]:
    for channel, each in result.channels.items():
        words = {"channel": Channel(channel).label, "people": people(each.reach)}
        line = _("%(channel)s reaches %(people)s.") % words
        if missed := [f"{REASON_LABELS.get(why, why)}: {n:,}" for why, n in each.skipped.items()]:
            line += " " + _("Not reached: %(reasons)s.") % {"reasons": "; ".join(missed)}
        yield line
    if result.examined_count < result.total_count:
        seen = f"{result.examined_count:,}"
        yield _("These figures are estimated from the first %(seen)s.") % {"seen": seen}


def when(request: BroadcastRequest, now: datetime) -> Iterator[str]:
    if request.local_time:
        time = _clock_time(request.local_time)
        yield _("%(time)s, in each person's own time zone.") % {"time": time}
        rule = IfLate(request.if_late).label
        yield _("Where that time has passed: %(rule)s.") % {"rule": rule}
    elif request.send_at and request.send_at > now:
        is_near = request.send_at - now < timedelta(minutes=1)
        wait = _("less than a minute") if is_near else timeuntil(request.send_at, now)
        words = {"time": moment(request.send_at), "wait": wait}
        yield _("%(time)s, which is in %(wait)s.") % words
    elif request.send_at:
        yield moment(request.send_at)
    else:
        yield _("As soon as you send it.")
    if rate := request.rate_limit:
        period = PERIODS.get(rate.per_seconds) or _("in %s seconds") % rate.per_seconds
        words = {"count": f"{rate.count:,}", "period": str(period)}
        yield _("At most %(count)s messages %(period)s, on each channel.") % words
    if request.expires_at:
        yield _("Nothing goes out after %(time)s.") % {"time": moment(request.expires_at)}


def also(campaign: Campaign, request: BroadcastRequest) -> Iterator[str]:
    notification, app = campaign.plan.notification, campaign.plan.app
    if notification.mandatory:
        yield _("It is mandatory: it ignores preferences, and has no unsubscribe link.")
    if request.tenant:
        name = _names("tenants", app, [request.tenant])
        yield _("Its messages belong to the tenant %(name)s.") % {"name": name}
    if request.archive:
        yield _("Anyone can read it on the topic's public page.")
    if Channel.EMAIL in notification.channels:
        tracked = app.tracking | (notification.tracking or {})
        yield _("Opens are tracked.") if tracked.get("opens") else _("Opens are not tracked.")
        yield _("Clicks are tracked.") if tracked.get("clicks") else _("Clicks are not tracked.")


def failure_in_words(failure: RenderFailure | str, *, is_for_all: bool = False) -> str:
    if missing := re.search(r"`([^`]+)` is undefined", str(failure)):
        # Only attributes differ from person to person. A fallback would hide any other mistake.
        if is_for_all or not missing[1].startswith("recipient.attributes"):
            text = _("There is no value for %(name)s. Pick a variable instead, or give it a value.")
            return text % {"name": missing[1]}
        text = _("There is no value for %(name)s. Correct the name, or give it a fallback: %(how)s")
        return text % {"name": missing[1], "how": f'{{{{ {missing[1]} | default("…") }}}}'}
    return failure.at_line if isinstance(failure, RenderFailure) else failure
