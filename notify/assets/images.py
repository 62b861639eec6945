"""Checks an uploaded image by decoding it with Pillow. Its name and declared type are ignored."""

import hashlib
import io
import re
from dataclasses import dataclass, field
from typing import IO

from core.errors import Invalid, PayloadTooLarge
from notify.assets.metadata import without_metadata

MEBIBYTE = 1024 * 1024
MAX_IMAGE_BYTES = 2 * MEBIBYTE
MAX_PIXELS = 4096 * 4096
# Decoding passes over the whole picture for each scan. Encoders write about ten.
MAX_JPEG_SCANS = 200

# By Pillow's name for the format: the content type and the extension.
FORMATS = {
    "PNG": ("image/png", "png"),
    "JPEG": ("image/jpeg", "jpg"),
    "GIF": ("image/gif", "gif"),
    "WEBP": ("image/webp", "webp"),
}

_SVG = re.compile(rb"<svg[\s>]", re.IGNORECASE)
_JPEG_SCAN_MARKER = b"\xff\xda"
_EXIF_ORIENTATION, _QUARTER_TURNS = 0x0112, (5, 6, 7, 8)
_TOO_MANY_PIXELS = f"An image may have at most {MAX_PIXELS:,} pixels."


@dataclass(frozen=True)
class CheckedImage:
    data: bytes = field(repr=False)
    sha256: str
    content_type: str
    extension: str
    width: int
    height: int


def check_image(file: IO[bytes]) -> CheckedImage:
    data = file.read(MAX_IMAGE_BYTES + 1)
    if len(data) > MAX_IMAGE_BYTES:
        raise PayloadTooLarge(f"An image may be at most {MAX_IMAGE_BYTES // MEBIBYTE} MiB.")
    kind, width, height, orientation = _decode(data)
    data = without_metadata(kind, data, orientation)
    return CheckedImage(data, hashlib.sha256(data).hexdigest(), *FORMATS[kind], width, height)


def _decode(data: bytes) -> tuple[str, int, int, int]:
    """The format, the size as it is shown, and the orientation. Only the first frame is read."""
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Opening a GIF can allocate its canvas already.
    try:
        with Image.open(io.BytesIO(data), formats=list(FORMATS)) as image:
            # A phone's JPEG often has further pictures after the first.
            kind = "JPEG" if image.format == "MPO" else str(image.format)
            width, height = image.size
            if width * height > MAX_PIXELS:
                raise Invalid.field("file", _TOO_MANY_PIXELS)
            if kind == "JPEG" and data.count(_JPEG_SCAN_MARKER) > MAX_JPEG_SCANS:
                raise Invalid.field("file", f"A JPEG may have at most {MAX_JPEG_SCANS} scans.")
            image.draft(None, (1, 1))  # A JPEG then decodes at an eighth of its size.
            image.load()
            given = image.getexif().get(_EXIF_ORIENTATION) if "exif" in image.info else None
            orientation = int(given) if given and given in range(1, 9) else 1
            if kind == "JPEG" and orientation in _QUARTER_TURNS:
                width, height = height, width
            return kind, width, height, orientation
    except Invalid:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        problem = _TOO_MANY_PIXELS
    except UnidentifiedImageError:
        problem = "Must be a PNG, JPEG, GIF or WebP image."
        if _SVG.search(data):
            problem += " SVG is refused: it can hold scripts, and many mail clients do not show it."
    except Exception:  # Pillow's decoders raise many kinds of error for a damaged file.
        problem = "The image is damaged or cut off."
    raise Invalid.field("file", problem)
