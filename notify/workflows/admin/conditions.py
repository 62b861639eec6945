"""A step's condition as a choice from a list or as a comparison, and back again, and in words."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from core.vocabulary import Channel
from notify.workflows.admin.fields import SINGLES, member, split_value
from notify.workflows.steps.numbers import step_label
from notify.workflows.steps.schema import Step

# For each fact: the words if it is false, and if it is true.
_OF_ANY_STEP = {"skipped": (_("step %(number)d was taken"), _("step %(number)d was skipped"))}
_OF_INBOX = {
    "read": (
        _("the inbox message of step %(number)d is unread"),
        _("the inbox message of step %(number)d has been read"),
    ),
}
_OF_MESSAGE = {
    "read": (
        _("the message of step %(number)d is unread"),
        _("the message of step %(number)d has been read"),
    ),
    "failed": (
        _("the message of step %(number)d has not failed"),
        _("the message of step %(number)d has failed"),
    ),
    "delivered": (
        _("the message of step %(number)d is not confirmed as delivered"),
        _("the message of step %(number)d is confirmed as delivered"),
    ),
    "sent": (
        _("the message of step %(number)d has not gone out"),
        _("the message of step %(number)d has gone out"),
    ),
}
_OF_EVENT = {
    "arrived": (
        _("the event of step %(number)d did not come"),
        _("the event of step %(number)d came"),
    )
}
_OF_DIGEST = {
    "unread_count > 0": _("some of the digest is unread"),
    "event_count > 1": _("the digest holds several"),
    "event_count == 1": _("the digest holds only one"),
}
_OF_PERSON = {
    "recipient.email": _("the person has an email address"),
    "not recipient.email": _("the person has no email address"),
    "recipient.phone": _("the person has a phone number"),
    "not recipient.phone": _("the person has no phone number"),
}
_GROUP_WORDS = {
    "data": _("%(name)s in the data"),
    "recipient.attributes": _("the person's %(name)s"),
    "tenant.attributes": _("the tenant's %(name)s"),
}

WITH_VALUE = {"==": _("is"), "!=": _("is not"), ">": _("is more than"), "<": _("is less than")}
COMPARISONS = WITH_VALUE | {"set": _("is set, or yes"), "unset": _("is empty, or no")}

NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_UNQUOTED = rf"{NUMBER.pattern}|true|false"
_COMPARED = re.compile(
    rf'(?P<subject>.+?) (?P<sign>==|!=|>|<) (?P<value>{_UNQUOTED}|"[^\n]+"|\'[^\'\\\n]+\')'
)
_EITHER_WAY = re.compile(
    rf'(?P<subject>.+?) (?P<sign>in|not in) \[(?P<value>{_UNQUOTED}), "(?P=value)"]'
)
# A quoted text is matched too, so that it is passed over whole.
_REFERENCE = re.compile(
    r"""(?<![\w.])steps(?:\.(\w+)|\[["']([\w-]+)["']])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
)


class Comparison(NamedTuple):
    subject: str
    sign: str
    value: str = ""

    @property
    def expression(self) -> str:
        is_path = is_plain(self.subject)
        subject = self.subject if is_path else f"({self.subject})"
        if self.sign not in WITH_VALUE:
            return subject if self.sign == "set" else f"not {subject}"
        quoted = json.dumps(self.value, ensure_ascii=False)
        if self.sign in ("<", ">"):
            return f"{subject} {self.sign} {self.value}"
        if re.fullmatch(_UNQUOTED, self.value):  # She cannot know whether it comes as 17 or "17".
            return f"{subject} {'in' if self.sign == '==' else 'not in'} [{self.value}, {quoted}]"
        return f"{subject} {self.sign} {quoted}"


def is_plain(subject: str) -> bool:
    return subject in SINGLES or bool(split_value(subject)[1])


def as_comparison(expression: str) -> Comparison | None:
    found = Comparison(expression, "set")
    if match := _EITHER_WAY.fullmatch(expression):
        sign = "==" if match["sign"] == "in" else "!="
        found = Comparison(match["subject"], sign, match["value"])
    elif match := _COMPARED.fullmatch(expression):
        value = _text_of(match["value"])
        if not value or (match["sign"] in "<>" and not NUMBER.fullmatch(match["value"])):
            return None
        found = Comparison(match["subject"], match["sign"], value)
    elif expression.startswith("not "):
        found = Comparison(expression.removeprefix("not "), "unset")
    return found if is_plain(found.subject) else None


def _text_of(literal: str) -> str:
    """Empty unless a box of one line can show it."""
    try:
        text = json.loads(literal) if literal[0] == '"' else literal.strip("'")
    except ValueError:
        return ""
    return text if text == text.strip() and text.isprintable() else ""


def names_for(steps: Sequence[Step]) -> list[str]:
    """Each step's name, or the one that it gets once a condition asks about it."""
    taken, names = {step.name for step in steps}, []
    for step in steps:
        name = base = step.name or _usual_name(step)
        count = 1
        while not step.name and name in taken:
            name = f"{base}_{(count := count + 1)}"
        taken.add(name)
        names.append(name)
    return names


def _usual_name(step: Step) -> str:
    if is_inbox_only(step):
        return "inbox"
    channels = step.send and step.send.channels
    return str(channels[0]) if channels and len(channels) == 1 else step.kind_name


def is_inbox_only(step: Step) -> bool:
    return bool(step.send and set(step.send.channels or ()) == {Channel.IN_APP})


def choices_at(steps: Sequence[Step], index: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    """In groups: the common conditions of a step at this place, each with its words."""
    for at, (step, name) in enumerate(zip(steps[:index], names_for(steps), strict=False)):
        own = _OF_INBOX if is_inbox_only(step) else _OF_MESSAGE if step.send else {}
        facts = own | (_OF_EVENT if step.wait else {})
        facts |= _OF_ANY_STEP if step.condition or (step.send and step.send.to) else {}
        if facts:
            yield (
                f"{step_label(at)}: {step.kind.describe()[0]}",
                {
                    f"{negation}steps{member(name)}.{fact}": words % {"number": at + 1}
                    for fact, both in facts.items()
                    for negation, words in zip(("not ", ""), both, strict=True)
                },
            )
    if any(step.digest for step in steps[:index]):
        yield _("Digest"), _OF_DIGEST
    yield _("Person"), _OF_PERSON


def condition_in_words(steps: Sequence[Step], index: int) -> str:
    """Empty for one that only its expression can tell."""
    if not (expression := steps[index].condition):
        return ""
    if steps_named_in(expression) - {step.name for step in steps[:index]}:
        return ""
    for _group, choices in choices_at(steps, index):
        if expression in choices:
            return str(choices[expression])
    if not (found := as_comparison(expression)):
        return ""
    group, name = split_value(found.subject)
    subject = _GROUP_WORDS[group] % {"name": name} if name else SINGLES[group]
    return f"{subject} {COMPARISONS[found.sign]} {found.value}".strip()


def steps_named_in(expression: str) -> set[str]:
    return {word or quoted for word, quoted in _REFERENCE.findall(expression)} - {""}


def renamed(expression: str, old: str, new: str) -> str:
    return _REFERENCE.sub(
        lambda match: f"steps{member(new)}" if old in match.groups() else match[0], expression
    )
