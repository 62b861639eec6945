"""Counts the segments that carriers bill a text as (3GPP TS 23.038)."""

from collections.abc import Sequence

GSM_BASIC = frozenset(
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
# Each of these is sent as an escape and a character.
GSM_EXTENSION = frozenset("\f^{}\\[~]|€")
GSM = GSM_BASIC | GSM_EXTENSION


def count_segments(text: str) -> int:
    if not GSM.issuperset(text):
        return count_unicode_segments(text)
    return _pack([2 if char in GSM_EXTENSION else 1 for char in text], alone=160, joined=153)


def count_unicode_segments(text: str) -> int:
    return _pack([2 if ord(char) > 0xFFFF else 1 for char in text], alone=70, joined=67)


def _pack(widths: Sequence[int], *, alone: int, joined: int) -> int:
    """A joined segment gives some room to its header, and no character straddles two."""
    if sum(widths) <= alone:
        return 1
    segments, used = 1, 0
    for width in widths:
        if used + width > joined:
            segments, used = segments + 1, 0
        used += width
    return segments
