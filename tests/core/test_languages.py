"""No language of the hosted pages lacks a string or a placeholder."""

import re
from importlib.resources import files
from pathlib import Path

import pytest

from core.languages import confirmation, sections
from core.languages.catalogue import LANGUAGES, PLACEHOLDER, accepted, built_in, strings_for
from core.models.app import default_sections
from core.rendering.mail.words import WORDS
from core.vocabulary import OUTSIDE_CHANNELS

ROOT = Path(__file__).parents[2]


def shape(texts):
    return {key: sorted(PLACEHOLDER.findall(text)) for key, text in texts.items() if text.strip()}


def test_each_file_is_offered_and_the_component_has_the_same_languages():
    for folder in (files("core.languages") / "strings", ROOT / "inbox/static/inbox/strings"):
        assert {each.name.partition(".")[0] for each in folder.iterdir()} == set(LANGUAGES)


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_a_language_has_every_string_and_placeholder(language):
    english, texts = built_in("en"), built_in(language)
    assert shape(texts) == shape(english)
    assert [
        key for key, text in texts.items() if text == english[key] and text.count(" ") > 1
    ] == []
    assert shape(confirmation.texts_in(language)) == shape(confirmation.texts_in("en"))
    assert all(WORDS[language])
    assert all(language in sections.titles_of(each) for each in default_sections())


def test_the_pages_ask_only_for_strings_that_exist_and_give_their_values():
    english = shape(built_in("en"))
    pages = [path.read_text() for path in (ROOT / "notify").rglob("templates/**/*.html")]
    hosted = "".join(page for page in pages if "{% load hosted" in page)
    asked = re.findall(r'{% say "(\w+)"(.*?)%}', hosted)

    assert len(asked) > 40 and "translate " not in hosted
    for key, given in asked:
        assert english[key] == sorted(re.findall(r"(\w+)=", given)), key
    assert all(f"channel_{channel}" in english for channel in OUTSIDE_CHANNELS)


@pytest.mark.parametrize(
    ("header", "language", "direction"),
    [
        ("pt-BR,pt;q=0.9,en;q=0.8", "pt", "ltr"),
        ("es-419", "es", "ltr"),
        ("fi, de-CH;q=0.5", "de", "ltr"),
        ("ar-EG", "ar", "rtl"),
        ("zh-TW", "zh-Hans", "ltr"),
        ("ja;q=0, ko", "ko", "ltr"),
        *[(header, "en", "ltr") for header in ("he", "*", "", "../de;;")],
    ],
)
def test_a_browsers_languages_fall_back(header, language, direction):
    strings = strings_for(accepted(header))
    assert (strings.language, strings.direction) == (language, direction)


def test_an_apps_region_lies_over_its_language_and_that_over_ours():
    own = {
        "pt": {"save": "A", "stop_all": "B"},
        "pt-PT": {"save": "Guardar"},
        "he": {"save": "שמירה"},
        "it": {"mail_title": "Ciao"},
    }

    def said(*wanted):
        strings = strings_for(wanted, own)
        return strings.language, *(strings.say(key) for key in ("save", "stop_all", "resume"))

    assert said("pt-PT") == ("pt-PT", "Guardar", "B", "Reativar")
    assert said("pt-BR") == ("pt", "A", "B", "Reativar")
    assert said("he-IL", "de") == ("he", "שמירה", "Stop all", "Turn back on")
    assert strings_for(["he"], own).direction == "rtl"
    assert said("it", "de")[:2] == ("de", "Speichern")
