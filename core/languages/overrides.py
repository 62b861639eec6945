"""Checks an app's own strings against the English ones that they replace."""

from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, Field

from core.languages import confirmation
from core.languages.catalogue import PLACEHOLDER, built_in
from core.schemas import Locale, max_bytes

MAX_LOCALES = 50
MAX_LENGTH = 1000
MAX_MAIL_TITLE = 100  # It labels a button too.
MAX_BYTES = 64 * 1024


def _check(texts: dict[str, str]) -> dict[str, str]:
    english = {**built_in("en"), **confirmation.texts_in("en")}
    for key, text in texts.items():
        if key not in english:
            close = get_close_matches(key, english, 1)
            advice = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"There is no string {key!r}.{advice}")
        if key.startswith("error_"):
            raise ValueError(f"{key!r} is of an error page, which belongs to no app.")
        if not text.strip() or any(character < " " for character in text):
            raise ValueError(f"{key!r} must be one line of text.")
        if key == "mail_title" and len(text) > MAX_MAIL_TITLE:
            raise ValueError(f"{key!r} must be at most {MAX_MAIL_TITLE} characters.")
        known = PLACEHOLDER.findall(english[key])
        rest = PLACEHOLDER.sub(lambda found: "" if found[1] in known else found[0], text)  # noqa: B023
        if "{" in rest or "}" in rest:
            offered = ", ".join(f"{{{name}}}" for name in known) or "none"
            raise ValueError(f"{key!r} may have braces only for its placeholders: {offered}.")
    return texts


_Texts = Annotated[
    dict[Annotated[str, Field(max_length=100)], Annotated[str, Field(max_length=MAX_LENGTH)]],
    AfterValidator(_check),
]
Overrides = Annotated[dict[Locale, _Texts], Field(max_length=MAX_LOCALES), max_bytes(MAX_BYTES)]
