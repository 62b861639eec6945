import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from channels.providers.chat.markdown import parse_markdown
from channels.providers.chat.markup import Markdown, as_plain, backslashed
from channels.providers.chat.text import Span, Style, Text, chunks, utf8_length, utf16_length

FAMILY = "👨‍👩‍👧‍👦"
DIALECT = Markdown(backslashed(r"[\\*`\[\]]"), mention="<{}>".format, defuse_code=str)


def cut(characters, limit, length=len):
    pieces = chunks(Text.literal(characters), lambda piece: length(piece.characters) <= limit)
    return [piece.characters for piece in pieces]


@pytest.mark.parametrize("length", [len, utf8_length, utf16_length])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    graphemes=st.lists(st.sampled_from(["a", "中", "。", "e\u0301", FAMILY, "🇩🇪", "👍🏽"])),
    limit=st.integers(25, 80),
)
def test_chunks_fit_lose_nothing_and_keep_graphemes_whole(length, graphemes, limit):
    pieces = cut("".join(graphemes), limit, length)

    assert all(length(piece) <= limit for piece in pieces)
    assert [found for piece in pieces for found in regex.findall(r"\X", piece)] == graphemes


@pytest.mark.parametrize(
    ("characters", "first"),
    [
        ("one two three\n\nfour\nfive six", "one two three\n\n"),
        ("one two three\nfour. five six", "one two three\n"),
        ("one two three. four five six", "one two three. "),
        ("one two three four fivesix", "one two three four "),
        ("a\n" + "b" * 30, "a\n" + "b" * 20),
    ],
)
def test_cut_falls_on_the_best_break_that_wastes_little_room(characters, first):
    assert cut(characters, 22)[0] == first


def test_grapheme_larger_than_a_message_is_still_sent():
    tower = "e" + "\u0301" * 25
    assert "".join(cut(tower, 10)) == tower


def test_white_space_alone_makes_no_chunk():
    assert cut("abcde" + " " * 10 + "fghij", 5) == ["abcde", "fghij"]


def test_each_chunk_closes_its_styles_and_keeps_its_escapes_whole():
    text = Text((Span.bold("*" * 7),))
    written = [DIALECT.write(c) for c in chunks(text, lambda c: len(DIALECT.write(c)) <= 11)]
    assert written == [r"**\*\*\***", r"**\*\*\***", r"**\***"]


@pytest.mark.parametrize(
    ("source", "plain"),
    [
        ("# Title\nBody", "Title\n\nBody"),
        ("- a\n  - b\n- c", "• a\n  • b\n• c"),
        ("3. a\n4. b", "3. a\n4. b"),
        ("> quoted", "> quoted"),
        ("[docs](https://example.com)", "docs (https://example.com)"),
        ("<https://example.com>", "https://example.com"),
        ("[mail](mailto:a@example.com)", "mail (mailto:a@example.com)"),
        ("![](https://example.com/a.png)", "https://example.com/a.png"),
        ("<b>tag</b> &amp; \\*", "<b>tag</b> & *"),
    ],
)
def test_markdown_reads_well_as_plain_text(source, plain):
    assert as_plain(parse_markdown(source)) == plain


def test_markdown_keeps_styles_links_and_code():
    source = "**a *b*** ~~c~~ [d](https://example.com/(x)) `e*`\n\n```py\nf\n```"
    assert DIALECT.write(parse_markdown(source)) == (
        "**a** ***b*** ~~c~~ [d](https://example.com/%28x%29) `e*`\n\n```\nf\n```"
    )


def test_code_cannot_end_itself_early():
    assert DIALECT.write(Text((Span("`*", frozenset({Style.CODE})),))) == r"\`\*"
