"""Keeps the admin's translations current: `python -m notify.console.catalogue`.

It adds new messages to each `.po` file, drops those that are gone, compiles the `.mo` file, and
lists what still wants translating. Babel does the work, so it needs no gettext programs.
"""

import gettext
import io
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import django
from babel.messages import Catalog, extract, mofile, pofile
from django.utils.translation.template import templatize

LOCALES = ("zh_Hans",)
PACKAGES = ("config", "notify", "inbox", "outbox", "channels", "core")
# Unfold has no translations, but many of its messages are Django's own.
DJANGO_CATALOGUES = ("conf", "contrib/admin", "contrib/auth")
KEYWORDS = extract.DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}
# Fixed, so that the same messages always give the same files.
DATE = datetime(2026, 1, 1, tzinfo=UTC)

Key = tuple[str | tuple[str, ...], str | None]  # A message or its two forms, and its context.


def path_of(locale: str, suffix: str) -> Path:
    return Path(__file__).parent / "locale" / locale / "LC_MESSAGES" / f"django.{suffix}"


def refreshed(locale: str) -> Catalog:
    """The messages of today's source, with the translations that the `.po` file has."""
    with path_of(locale, "po").open("rb") as file:
        known = pofile.read_po(file)
    catalogue = Catalog(
        locale,
        header_comment="# Refresh with: python -m notify.console.catalogue",
        project="Notify",
        version="1",
        msgid_bugs_address=" ",
        last_translator="Notify",
        language_team=locale,
        creation_date=DATE,
        revision_date=DATE,
        fuzzy=False,
    )
    for message, context in sorted(_messages(locale), key=_alphabetically):
        old = known.get(message, context)
        catalogue.add(message, old.string if old else "", context=context)
    return catalogue


def untranslated(catalogue: Catalog) -> list[str]:
    # A message with a plural has a tuple of strings.
    return [str(message.id) for message in catalogue if not all(message.string or [""])]


def as_files(catalogue: Catalog) -> dict[str, bytes]:
    """By suffix."""
    source, compiled = io.BytesIO(), io.BytesIO()
    pofile.write_po(source, catalogue, width=0, no_location=True)
    mofile.write_mo(compiled, catalogue)
    return {"po": source.getvalue(), "mo": compiled.getvalue()}


def _alphabetically(key: Key) -> tuple[str, str, str]:
    text = "".join(key[0])
    return text.lower(), text, key[1] or ""


def _messages(locale: str) -> set[Key]:
    own = {key for package in PACKAGES for key in _messages_in(package)}
    djangos = [
        gettext.translation("django", str(files("django") / folder / "locale"), [locale])
        for folder in DJANGO_CATALOGUES
    ]
    unfolds = {
        (message, context)
        for message, context in _messages_in("unfold", leaving_out="contrib")
        if isinstance(message, str) and all(each.gettext(message) == message for each in djangos)
    }
    unfolds.add(("Welcome", None))  # In an f-string, where Babel finds it only from Python 3.12.
    return own | unfolds | {(text, None) for text in _provider_words() if text}


def _messages_in(package: str, leaving_out: str = "migrations") -> Iterator[Key]:
    root = Path(str(files(package)))
    for path in (*root.rglob("*.py"), *root.rglob("templates/**/*.html")):
        if leaving_out in path.relative_to(root).parts:
            continue
        source = path.read_text(encoding="utf-8")
        if path.suffix == ".html":
            # This leaves the calls among filler, whose indentation is not Python's.
            source = "\n".join(line.strip() for line in templatize(source).splitlines())
        if "gettext" in source or path.suffix == ".html":
            found = extract.extract("python", io.BytesIO(source.encode()), KEYWORDS)
            yield from ((message, context) for _line, message, _comments, context in found)
    for path in root.rglob("static/**/*.js") if package in PACKAGES else ():
        if b"gettext" in (script := path.read_bytes()):
            options = {"jsx": False, "parse_template_string": True}
            found = extract.extract("javascript", io.BytesIO(script), options=options)
            yield from ((message, context) for _line, message, _comments, context in found)


def _provider_words() -> Iterator[str]:
    """An account's form takes its words from the provider's config class."""
    from notify.accounts.forms import words_of
    from notify.accounts.presenters import providers

    for provider in providers():
        yield provider.title
        for name, described in provider.config_schema["properties"].items():
            yield from words_of(name, described)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()
    missing = []
    for locale in LOCALES:
        catalogue = refreshed(locale)
        for suffix, content in as_files(catalogue).items():
            path_of(locale, suffix).write_bytes(content)
        if messages := untranslated(catalogue):
            missing += [f"Translate these in {path_of(locale, 'po')}, then run again:", *messages]
    sys.exit("\n".join(missing) or None)


if __name__ == "__main__":
    main()
