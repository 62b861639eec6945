"""Writes rows to the `archive` storage, as gzipped JSON Lines."""

import gzip
from base64 import b64encode
from collections.abc import Sequence
from tempfile import SpooledTemporaryFile

import orjson
from django.core.files import File
from django.core.files.storage import storages
from django.utils import timezone

from core.models import App
from notify.retention.kinds import Kind

MAX_BYTES_IN_MEMORY = 4 * 1024 * 1024


def write(app: App, kind: Kind, ids: Sequence[int]) -> None:
    name = f"{app.code}/{kind.name}/{timezone.now():%Y-%m-%d}/{min(ids)}-{max(ids)}.jsonl.gz"
    with SpooledTemporaryFile(MAX_BYTES_IN_MEMORY) as spool:
        with gzip.open(spool, "wb", compresslevel=3) as lines:
            for record in kind.describe(kind.model._base_manager.filter(pk__in=ids)):
                lines.write(
                    orjson.dumps(record, default=_as_text, option=orjson.OPT_APPEND_NEWLINE)
                )
        spool.seek(0)
        storages["archive"].save(name, File(spool))


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
