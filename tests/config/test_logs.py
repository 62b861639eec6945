import json
import logging

import pytest

from config.logs import JsonFormatter, mask
from core.api.middleware import request_id


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("550 <ada.l+x@example.com> unknown", "550 <***@example.com> unknown"),
        ("to +4915112345678 failed", "to +49***78 failed"),
        ("redis://:hunter2@10.0.0.1/0", "redis://***@10.0.0.1/0"),
        ("Bearer nk_abcDEF-123_xyz", "Bearer nk_***"),
        ("?token=eyJhbGc.eyJzdWI.c2ln", "?token=eyJ***"),
        ("Internal Server Error: /hooks/" + "s" * 43, "Internal Server Error: /hooks/***"),
        ("violates\nDETAIL:  Key (name)=(Ada) exists", "violates\nDETAIL: ***"),
        ('File "channels/hooks/views.py", line 3', 'File "channels/hooks/views.py", line 3'),
    ],
)
def test_addresses_and_secrets_are_masked(text, masked):
    assert mask(text) == masked


def test_a_line_is_one_json_object_with_its_ids():
    error = ValueError("ada@example.com")
    record = logging.makeLogRecord(
        {"msg": "Two\nlines", "entry_id": 7, "exc_info": (ValueError, error, None)}
    )
    token = request_id.set("r1")
    line = JsonFormatter().format(record)
    request_id.reset(token)

    assert "\n" not in line
    fields = json.loads(line)
    assert (fields["message"], fields["entry_id"], fields["request_id"]) == ("Two\nlines", 7, "r1")
    assert fields["exception"] == "ValueError: ***@example.com"
