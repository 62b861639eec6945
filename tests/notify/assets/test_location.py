"""A stored photo does not say where it was taken."""

import io

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.fixtures.assets import image_bytes


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP"])
def test_the_location_goes_and_the_picture_stays(upload_image, client, kind, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    exif[IFD.GPSInfo] = {GPS.GPSMapDatum: "Baker Street"}
    options = {"exif": exif, "xmp": b"<city>Baker Street</city>", "progressive": True}
    if kind == "MPO":
        options |= {"save_all": True, "append_images": [Image.new("RGB", (40, 20))]}
    photo = image_bytes(kind, **options)
    assert b"Baker Street" in photo

    made = upload_image(photo)

    served = client.get(made["url"]).content
    assert b"Baker Street" not in served
    before, after = (Image.open(io.BytesIO(data)) for data in (photo, served))
    assert after.tobytes() == before.tobytes()
    assert dict(after.getexif()) == ({Base.Orientation: 6} if orientation == 6 else {})
    assert upload_image(photo, expect=200)["url"] == made["url"]


def test_a_gif_keeps_its_frames_and_loses_its_notes(upload_image, client):
    frames = [Image.new("RGB", (40, 20), colour) for colour in ("red", "blue")]
    options = {"save_all": True, "append_images": frames, "loop": 0}
    plain = image_bytes("GIF", **options)
    # XMP is written unsplit, before a ramp of bytes that leads any reader to the block's end.
    xmp = b"!\xff\x0bXMP DataXMP<city>Baker Street</city>\x01" + bytes(range(255, -1, -1)) + b"\0"
    noted = image_bytes("GIF", comment="Baker Street", **options)[:-1] + xmp + b";"

    assert client.get(upload_image(noted)["url"]).content == plain
