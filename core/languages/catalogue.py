"""The hosted pages' strings: a TOML file for each language, under those of the app."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from django.utils.translation.trans_real import parse_accept_lang_header

from core.locales import match_locale, script_of

# A bare language stands for all its scripts and regions.
LANGUAGES = ("en", "ar", "de", "es", "fr", "ja", "ko", "pt", "zh")
PLACEHOLDER = re.compile(r"\{(\w+)\}")

_RIGHT_TO_LEFT = {"Adlm", "Arab", "Hebr", "Nkoo", "Syrc", "Thaa"}

AppStrings = Mapping[str, Mapping[str, str]]  # By locale, then by key.


class Strings(NamedTuple):
    language: str
    texts: Mapping[str, str]

    @property
    def direction(self) -> str:
        return "rtl" if script_of(self.language) in _RIGHT_TO_LEFT else "ltr"

    def say(self, key: str, **values: object) -> str:
        return filled(self.texts[key], values)


def filled(text: str, values: Mapping[str, object]) -> str:
    """Not `str.format`, by which an app's text could read a value's attributes."""
    return PLACEHOLDER.sub(lambda found: str(values[found[1]]), text)


@cache
def built_in(language: str) -> Mapping[str, str]:
    return tomllib.loads((files(__package__) / "strings" / f"{language}.toml").read_text("utf-8"))


def accepted(header: str) -> list[str]:
    """The languages of an Accept-Language header, best first."""
    return [tag for tag, weight in parse_accept_lang_header(header) if weight and tag != "*"]


def strings_for(wanted: Iterable[str], own: AppStrings | None = None) -> Strings:
    """In the first of `wanted` that Notify or the app has pages in, else in English."""
    english = built_in("en")
    own = {tag: texts for tag, texts in (own or {}).items() if texts.keys() & english.keys()}
    tag = next((each for each in wanted if match_locale([*LANGUAGES, *own], each)), "en")
    ours = match_locale(LANGUAGES, tag)
    language = match_locale(own, tag) or ours or "en"
    texts = {**built_in(ours or "en"), **own_strings(own, tag)}
    return Strings("zh-Hans" if language == "zh" else language, texts)


def own_strings(own: AppStrings, wanted: str) -> dict[str, str]:
    """Those of the nearest locale, over those of its bare language."""
    nearest = match_locale(own, wanted) or ""
    return {**own.get(nearest.partition("-")[0], {}), **own.get(nearest, {})}
