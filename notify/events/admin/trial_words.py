"""Says in words who would get what from a rule's trial."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from channels.capture.previews import sandboxed
from core.admin.base import as_values
from core.admin.widgets.sources import labels
from core.admin.wording import plain_problem
from core.vocabulary import Channel
from notify.broadcasts.admin.causes import REASON_LABELS
from notify.broadcasts.audience.pagers import last_recipient_id, pager_for
from notify.broadcasts.requests import Audience
from notify.events.admin.rule_form import RuleForm
from notify.events.models import Rule
from notify.events.rules.dry_run import RuleTrial
from notify.events.vocabulary import Action, Reason, Status

PEOPLE_NAMED = 10

_OF_A_FIELD = re.compile(r"([a-z_]+)[\w.]*: (.*)", re.DOTALL)
_UNDEFINED = re.compile(r"`(?:data\.)?([^`]+)` is undefined")


@dataclass
class Words:
    headline: str
    tone: str
    problem: str = ""
    lines: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    values: str = ""
    reader: str = ""
    texts: list[tuple[Any, str]] = field(default_factory=list)
    mail: str = ""


def in_words(rule: Rule, trial: RuleTrial) -> Words:
    words = _verdict(rule, trial)
    words.lines += [_channel_line(name, each) for name, each in trial.channels.items()]
    words.lines += [
        _("%(name)s is left out: %(reason)s.") % {"name": s.recipient, "reason": _reason(s.reason)}
        for s in trial.skipped[:PEOPLE_NAMED]
    ]
    if (more := len(trial.skipped) - PEOPLE_NAMED) > 0:
        words.lines.append(_("%s more are left out.") % f"{more:,}")
    if trial.is_estimate:
        words.lines.append(_("The audience is large, so these figures are estimates."))
    if not rule.enabled:
        words.lines.append(_("The rule is switched off, so real events do not run it."))
    if trial.status != Status.PROCESSED:
        return words
    words.people = _people(rule, trial)
    words.values = as_values(trial.fields) if trial.fields else ""
    if trial.content:
        content = trial.content.model_dump()
        email = (content.get("overrides") or {}).get(Channel.EMAIL, {})
        words.reader = _named("people", rule, [trial.content_for]) if trial.content_for else ""
        parts = ((_("Title"), "title"), (_("Text"), "body"))
        words.texts = [(label, content[name]) for label, name in parts if content.get(name)]
        html = email.get("html") or content.get("html")
        words.mail = sandboxed(html) if html and Channel.EMAIL in trial.channels else ""
    return words


def problem_in_words(error: str) -> str:
    """Names the form's field in place of the API's, and a missing value as such."""
    found = _OF_A_FIELD.fullmatch(error)
    name = found and {"fields": "recipient_fields"}.get(found[1], found[1])
    if found and (box := RuleForm.declared_fields.get(name or "")):
        if missing := _UNDEFINED.search(found[2]):
            text = _("The event has no “%(name)s”, which the rule needs for “%(field)s”.")
            return text % {"name": missing[1], "field": box.label}
        return f"{box.label}: {plain_problem(found[2])}"
    if missing := _UNDEFINED.search(error):
        return _("The message needs “%s”, and there is no such value.") % missing[1]
    return plain_problem(error)


def _verdict(rule: Rule, trial: RuleTrial) -> Words:
    problem = problem_in_words(trial.error) if trial.error else ""
    failures = trial.render_failures
    if trial.status == Status.FAILED and failures:
        text = ngettext(
            "Nobody would get it: the message would fail for %s person.",
            "Nobody would get it: the message would fail for %s people.",
            failures,
        )
        return Words(text % f"{failures:,}", "dead", problem)
    if trial.status == Status.FAILED:
        return Words(_("The rule would fail."), "dead", problem)
    if trial.status != Status.PROCESSED:
        why = _("The rule is for other events") if trial.reason == Reason.NO_RULE else None
        why = why or str(Reason(trial.reason or Reason.NO_RECIPIENTS).label)
        return Words(_("Nothing would happen."), "paused", lines=[f"{why}."])
    if trial.action != Action.SEND:
        return Words(_change(rule, trial), "ok")
    if trial.channels and not trial.topics and not any(c.reach for c in trial.channels.values()):
        return Words(_("Nobody would get it."), "dead", problem)
    words = Words(_sending(rule, trial), "paused" if failures else "ok", problem)
    if failures:
        text = ngettext(
            "The message would fail for %s person.",
            "The message would fail for %s people.",
            failures,
        )
        words.lines, words.headline = [words.headline], text % f"{failures:,}"
    return words


def _sending(rule: Rule, trial: RuleTrial) -> str:
    count = len(trial.recipients) if trial.total_count is None else trial.total_count
    who = _count(count)
    audience = trial.audience or {}
    if topics := audience.get("topic"):
        names = _named("topics", rule, topics if isinstance(topics, list) else [topics])
        who = _("%(people)s subscribed to %(topics)s") % {"people": who, "topics": names}
    elif segment := audience.get("segment"):
        names = _named("segments", rule, [segment])
        who = _("%(people)s in the segment %(segment)s") % {"people": who, "segment": names}
    elif trial.topics:
        watchers = _("the watchers of %s") % _named("topics", rule, trial.topics)
        who = f"{who}, {watchers}" if count else watchers
    if workflow := rule.definition.get("workflow"):
        name = _named("workflows", rule, [workflow])
        return _("The workflow %(name)s would start for %(who)s.") % {"name": name, "who": who}
    if template := rule.definition.get("template"):
        name = _named("templates", rule, [template])
        return _("The message %(name)s is meant for %(who)s.") % {"name": name, "who": who}
    return _("The payload would go to %s.") % who


def _change(rule: Rule, trial: RuleTrial) -> str:
    text = {
        Action.UPSERT_RECIPIENT: _("%(who)s would be created or updated."),
        Action.SUBSCRIBE: _("%(who)s would join %(topics)s."),
        Action.UNSUBSCRIBE: _("%(who)s would leave %(topics)s."),
        Action.DEACTIVATE_RECIPIENT: _("%(who)s would be deactivated, and get no more messages."),
    }[trial.action]
    topics = _named("topics", rule, trial.topics) or _("no topic")
    return text % {"who": _count(len(trial.recipients)), "topics": topics}


def _channel_line(channel: str, reach: Any) -> str:
    text = _("%(channel)s: reaches %(people)s.")
    parts = [text % {"channel": Channel(channel).label, "people": _count(reach.reach)}]
    parts += [f"{_reason(why)}: {count:,}." for why, count in reach.skipped.items()]
    return " ".join(parts)


def _people(rule: Rule, trial: RuleTrial) -> list[str]:
    ids, total = trial.recipients[:PEOPLE_NAMED], trial.total_count or len(trial.recipients)
    if trial.audience:
        audience = Audience.model_validate(trial.audience)
        page = pager_for(rule.app_id, audience, last_recipient_id(rule.app)).page(0, 1000)
        ids = list(page.people.order_by("pk").values_list("external_id", flat=True)[:PEOPLE_NAMED])
    names = labels("people", rule.app_id, ids)
    more = [_("and %s more") % f"{total - len(ids):,}"] if ids and total > len(ids) else []
    return [*(names.get(each, each) for each in ids), *more]


def _named(kind: str, rule: Rule, codes: list[str]) -> str:
    names = labels(kind, rule.app_id, codes)
    return ", ".join(f"“{names.get(code, code)}”" for code in codes)


def _count(count: int) -> str:
    return ngettext("%s person", "%s people", count) % f"{count:,}"


def _reason(code: str) -> str:
    return str(REASON_LABELS.get(code, code.replace("_", " ")))
