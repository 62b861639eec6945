import aiohttp

from channels.message import File


def upload_form(field: str, file: File, **others: str) -> aiohttp.FormData:
    """A multipart form with one file."""
    # Chat platforms show a percent-encoded name as it stands, so it goes out in UTF-8.
    form = aiohttp.FormData(others, quote_fields=False)
    form.add_field(field, file.data, filename=file.filename, content_type=file.content_type)
    return form
