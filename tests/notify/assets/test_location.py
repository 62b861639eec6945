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
