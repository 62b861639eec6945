"""Decodes a text file into lines, and has chardet tell its encoding."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, TextIO

MAX_LINE_LENGTH = 128 * 1024
DETECTED_BYTES = 4 * 1024 * 1024


def detect_encoding(file: BinaryIO) -> str:
    import chardet
    from chardet import EncodingEra

    file.seek(0)
    found = chardet.detect(
        file.read(DETECTED_BYTES), encoding_era=EncodingEra.MODERN_WEB, max_bytes=DETECTED_BYTES
    )
    name = codecs.lookup(found["encoding"] or "ascii").name
    return "utf-8" if name == "ascii" else name  # Other letters may come further down.


@contextmanager
def opened_as_text(file: BinaryIO, encoding: str) -> Iterator[TextIO]:
    """Bytes that do not decode become U+FFFD, for which their row alone is refused."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding=encoding, errors="replace")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()  # The file is the caller's to close.


def lines_of(text: TextIO) -> Iterator[str | None]:
    """Each line, or None in place of one that is too long to hold."""
    read = partial(text.readline, MAX_LINE_LENGTH)
    for line in iter(read, ""):
        if len(line) < MAX_LINE_LENGTH or line.endswith("\n"):
            yield line.lstrip("\ufeff")
            continue
        while line and not line.endswith("\n"):
            line = read()
        yield None


LINE_TOO_LONG = f"The line is longer than {MAX_LINE_LENGTH:,} characters."
