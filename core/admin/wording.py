"""Puts the API's errors, which are written for programmers, into an editor's words."""

import re
from collections.abc import Mapping
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.errors import Invalid, NotifyError

_CODE = _("Use only the letters A to Z, digits and _ . : - with no spaces, such as spring-news.")
_ONE_LINE = _("Write it on one line.")
_HOST = _("Enter a host name, such as example.com.")
_PATTERNS = {
    r"^[A-Za-z0-9_][A-Za-z0-9_.:-]*$": _CODE,
    r"^[\w.:-]+$": _CODE,
    r"^[A-Za-z0-9][A-Za-z0-9_-]*$": _(
        "Use only the letters A to Z, digits, _ and -, and start with a letter or digit."
    ),
    r"^[A-Za-z_][A-Za-z0-9_-]*$": _(
        "Use only the letters A to Z, digits, _ and -, and start with a letter."
    ),
    r"^#([0-9A-Fa-f]{3}|[0-9A-Fa-f]{6})$": _("Enter a colour, such as #4f46e5."),
    r"^([01][0-9]|2[0-3]):[0-5][0-9]$": _("Enter a time of day, such as 09:30."),
    r"^(\*\.)?[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?$": _HOST,
    r"^[A-Za-z0-9.-]+$": _("Use only the letters A to Z, digits, dots and hyphens."),
    r"^(mailto:|https://)\S+$": _("Start with https:// or mailto:, and use no spaces."),
    r"^[A-Za-z0-9-]+$": _("Use only the letters A to Z, digits and hyphens."),
    r"^[a-z0-9-]+$": _("Use only the small letters a to z, digits and hyphens."),
    r"^[A-Za-z0-9]+$": _("Use only the letters A to Z and digits."),
    r"^[A-Za-z]{2}$": _("Enter the country's two letters, such as DE."),
    r"^[^\s/@?#]+:\d+$": _("Enter a host and a port, such as example.com:9092."),
    r"^\w+(\.\w+)*$": _("Enter a name, or names joined by dots, such as order.id."),
    r"^\w{1,64}$": _("Use at most 64 letters, digits and _."),
    r"^[^\x00-\x1f\x7f]+$": _ONE_LINE,
    r"^[^\x00-\x1f]*$": _ONE_LINE,
    r"^[^\x00-\x1f]+$": _ONE_LINE,
}
_OTHER_PATTERN = _("This has a character that is not allowed here. Check for spaces and signs.")
_REQUIRED = _("This field is required.")

# pydantic's messages and the API's own. What the group matches fills `%(n)s`.
_MESSAGES = {
    r"String should have at least 1 character|This field is required\.": _REQUIRED,
    r"String should have at least (\d+) characters": _("Use at least %(n)s characters."),
    r"String should have at most (\d+) characters?": _("Use at most %(n)s characters."),
    r"\w+ should have at least (\d+) items? after.*": _("Add at least %(n)s."),
    r"\w+ should have at most (\d+) items? after.*": _("There may be at most %(n)s."),
    r"Input should be greater than or equal to (\S+)": _("Enter %(n)s or more."),
    r"Input should be greater than (\S+)": _("Enter more than %(n)s."),
    r"Input should be less than or equal to (\S+)": _("Enter %(n)s or less."),
    r"Input should be less than (\S+)": _("Enter less than %(n)s."),
    r"Input should be a valid integer.*": _("Enter a whole number."),
    r"Input should be a (?:valid|finite) number.*": _("Enter a number."),
    r"Input should be a valid string.*": _("Enter text."),
    r"Input should be a valid boolean.*": _("Choose yes or no."),
    r"Input should be a valid (?:list|array|tuple).*": _("This must be a list."),
    r"Input should be a valid dict.*|Must be an object\.": _("This must be a group of values."),
    r"Input should be a valid date.*|Must be an RFC 3339.*": _("Enter a date and a time."),
    r"Input should be ('.*')": _("Choose %(n)s."),
    r"Unknown field\.": _("There is no setting of this name."),
    r"Must be an IANA time zone.*": _("Enter a time zone, such as Europe/Berlin."),
    r"Must be a language tag.*": _("Enter a language, such as en or zh-CN."),
}


def plain_problem(problem: Any) -> str:
    text = str(problem)
    if found := re.search(r"String should match pattern '(.*)'", text):
        return str(_PATTERNS.get(found[1], _OTHER_PATTERN))
    for pattern, words in _MESSAGES.items():
        if found := re.fullmatch(pattern, text):
            return str(words % {"n": found[1]} if found.lastindex else words)
    return gettext(text)


def plain_place(path: str) -> str:
    """`buttons.0.link_url` becomes `Buttons 1, link url`."""
    words = ""
    for step in path.split("."):
        if step.isdecimal() and len(step) < 5:
            words += f" {int(step) + 1}" if words else _("Item %(n)s") % {"n": int(step) + 1}
        elif step not in ("[key]", ""):
            words += (", " if words else "") + gettext(step.replace("_", " "))
    return str(capfirst(words))


def placed(path: str, problem: Any) -> str:
    """The problem, after the place at which it was found."""
    place = "" if path == "body" else plain_place(path)
    return f"{place}: {plain_problem(problem)}" if place else plain_problem(problem)


def problems_of(error: NotifyError) -> Mapping[str, str]:
    """The first problem at each path. An error about no field has the empty path."""
    details = error.details if isinstance(error, Invalid) else {}
    found = {path: each[0] for path, each in details.items() if isinstance(each, list) and each}
    return found or {"": error.message}


def plain_error(error: NotifyError) -> str:
    return " ".join(placed(path, problem) for path, problem in problems_of(error).items())
