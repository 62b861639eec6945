"""Takes EXIF, XMP and IPTC out of an image's container, without encoding its pixels again.

A photo's metadata says where it was taken. Only the orientation is put back.
"""

import re
import struct
import zlib
from collections.abc import Callable

# Within a scan, 0xFF comes before a zero or a restart marker. Any 0xFF may be padding.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JPEG_EXIF_OR_XMP, _JPEG_IPTC, _JPEG_END = b"\xff\xe1", b"\xff\xed", b"\xff\xd9"
_PNG_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04
_GIF_EXTENSION, _GIF_FRAME = b"!", b","
_GIF_METADATA = (b"!\xfe", b"!\xff\x0bXMP DataXMP")


def without_metadata(kind: str, data: bytes, orientation: int) -> bytes:
    """`kind` is Pillow's name for the format of an image that it has decoded."""
    # A big-endian TIFF header, and a directory whose one entry is the orientation.
    exif = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, orientation, 0, 0)
    return _CLEANERS[kind](data, exif if orientation > 1 else b"")


def _jpeg(data: bytes, exif: bytes) -> bytes:
    """What follows the first picture goes too: a phone's further pictures have their own EXIF."""
    kept, position = bytearray(data[:2]), 2
    while marker := _JPEG_MARKER.search(data, position):
        kept += data[position : marker.start()]
        if marker[0] == _JPEG_END:
            return bytes(kept + _JPEG_END)
        position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        segment = data[marker.start() : position]
        if marker[0] == _JPEG_EXIF_OR_XMP and exif:
            kept += _JPEG_EXIF_OR_XMP + (len(exif) + 8).to_bytes(2) + b"Exif\0\0" + exif
            exif = b""
        elif marker[0] not in (_JPEG_EXIF_OR_XMP, _JPEG_IPTC) and segment[4:8] != b"MPF\0":
            kept += segment
    return bytes(kept + data[position:])


def _png(data: bytes, exif: bytes) -> bytes:
    kept, start = bytearray(data[:8]), 8
    while start < len(data):
        name = data[start + 4 : start + 8]
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if name not in _PNG_METADATA:
            kept += data[start:end]
        elif name == b"eXIf" and exif:
            kept += len(exif).to_bytes(4) + name + exif + zlib.crc32(name + exif).to_bytes(4)
            exif = b""
        start = end
    return bytes(kept)


def _webp(data: bytes, exif: bytes) -> bytes:
    if data[12:16] != b"VP8X":
        return data  # Only the extended format can have metadata.
    kept, start = bytearray(data[:12]), 12
    while start < len(data):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        end = start + 8 + size + size % 2
        if data[start : start + 4] not in (b"EXIF", b"XMP "):
            kept += data[start:end]
        start = end
    kept[20] &= ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP)
    if exif:
        kept[20] |= _WEBP_HAS_EXIF
        kept += b"EXIF" + len(exif).to_bytes(4, "little") + exif
    kept[4:8] = (len(kept) - 8).to_bytes(4, "little")
    return bytes(kept)


def _gif(data: bytes, _exif: bytes) -> bytes:
    """It has no EXIF. Comments and XMP are extension blocks."""
    start = 13 + _gif_palette_size(data[10])
    kept = bytearray(data[:start])
    while data[start : start + 1] in (_GIF_EXTENSION, _GIF_FRAME):
        is_frame = data.startswith(_GIF_FRAME, start) and start + 9 < len(data)
        end = start + (11 + _gif_palette_size(data[start + 9]) if is_frame else 2)
        while end < len(data) and data[end]:  # Pieces, each after its length, up to an empty one.
            end += data[end] + 1
        if not data.startswith(_GIF_METADATA, start):
            kept += data[start : end + 1]
        start = end + 1
    return bytes(kept + data[start:])


def _gif_palette_size(flags: int) -> int:
    return 3 << ((flags & 7) + 1) if flags & 0x80 else 0


_CLEANERS: dict[str, Callable[[bytes, bytes], bytes]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WEBP": _webp,
    "GIF": _gif,
}
