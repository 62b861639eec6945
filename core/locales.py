"""Choosing a locale for a reader, by the CLDR's likely scripts and regions, and their clock."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import available_timezones

from babel.core import get_global
from django.utils.timezone import localtime

# Written Norwegian is Bokmål unless it says otherwise. Babel's aliases lack the pair.
_SAME_LANGUAGE = {"no": "nb"}
# These stand for their groups: en-AU reads en-GB sooner than en-IN.
_LEADING_REGIONS = ("GB", "MX")


class _Tag(NamedTuple):
    language: str
    script: str  # The likely one, if the tag names none.
    region: str  # Empty if the tag names none.
    likely_region: str
    groups: tuple[str, ...]  # Nearest first: en-AT is in 150, which is in 001.


def match_locale(available: Iterable[str], wanted: str | None) -> str | None:
    """The tag of `available` that has the language and script of `wanted`, and the nearest region.

    Failing that, the bare language, which stands for all of its scripts. Of equals, the first.
    """
    return _match(tuple(available), wanted) if wanted else None


@lru_cache(maxsize=1024)
def _match(available: tuple[str, ...], wanted: str) -> str | None:
    plain = {_plain(tag): tag for tag in reversed(available)}
    if _plain(wanted) in plain:
        return plain[_plain(wanted)]
    reader = _parse(wanted)
    readable = [tag for tag in available if _parse(tag)[:2] == reader[:2]]
    if not readable:
        return plain.get(reader.language)
    return min(readable, key=lambda tag: _distance(wanted, tag))


def script_of(tag: str) -> str:
    """The likely one, if the tag names none."""
    return _parse(tag).script


def _distance(wanted: str, tag: str) -> tuple[int, bool, int]:
    reader, offer = _parse(wanted), _parse(tag)
    shared = set(reader.groups) & set(offer.groups)
    if offer.region == reader.region:
        rank = 0
    elif offer.region in reader.groups:
        rank = 1
    elif shared:
        rank = 2 if offer.region in _LEADING_REGIONS else 3
    elif not offer.region:
        rank = 4
    elif offer.region == offer.likely_region:
        rank = 5
    else:
        rank = 7 if offer.groups else 6
    is_shorter_form = _plain(wanted).startswith(_plain(tag) + "-")
    return rank, not is_shorter_form, -len(tag) if is_shorter_form else 0


def _plain(tag: str) -> str:
    return tag.replace("_", "-").lower()


@lru_cache(maxsize=1024)
def _parse(tag: str) -> _Tag:
    language, *rest = _plain(tag).split("-")
    language, *implied = get_global("language_aliases").get(language, language).split("_")
    script = region = ""
    for part in [*implied, *rest]:
        if len(part) == 1:  # An extension follows, as in en-u-ca-gregory.
            break
        if len(part) == 4 and part.isalpha():
            script = part.title()
        elif len(part) == 2 or (len(part) == 3 and part.isdigit()):
            region = part.upper()
    language = _SAME_LANGUAGE.get(language, language)
    script = script or _likely(language, region)[0]
    groups = _groups(f"{language}_{region}") or _groups(f"{language}_{script}_{region}")
    return _Tag(language, script, region, _likely(language, script)[1], groups)


def _likely(language: str, subtag: str) -> tuple[str, str]:
    """The script and region. Both are empty for a language that the CLDR does not know."""
    likely = get_global("likely_subtags")
    full = likely.get(f"{language}_{subtag}") or likely.get(language) or "__"
    _, script, region = full.split("_")
    return script, region


def _groups(name: str) -> tuple[str, ...]:
    parent = get_global("parent_exceptions").get(name, "")
    return (parent.rpartition("_")[2], *_groups(parent)) if "_" in parent else ()


def time_in_words(time: datetime) -> str:
    """For a sentence: in the user's zone on a page of the console, and in UTC elsewhere."""
    return f"{localtime(time):%Y-%m-%d %H:%M:%S %Z}"


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})
