"""The fake refuses the plain mistakes that Notify refuses."""

import pytest

from notify_client import errors
from notify_client.testing import FakeNotify

HOURS = {"quiet_hours": {"start": "25:00", "end": "x"}}


@pytest.mark.parametrize(
    ("method", "path", "body", "place"),
    [
        ("POST", "/notifications", {"to": {"id": "z", "email": "bad"}, "template": "a"}, "email"),
        ("PUT", "/recipients/z", {"email": "bad"}, "email"),
        ("PUT", "/recipients/z", {"preferences": {"types": {"a": HOURS}}}, "quiet_hours.start"),
        ("PUT", "/tenants/z", {"default_preferences": HOURS}, "quiet_hours.start"),
        ("PUT", "/preferences", HOURS, "quiet_hours.start"),
    ],
)
def test_a_bad_value_is_refused(method, path, body, place):
    notify = FakeNotify()

    with pytest.raises(errors.Invalid, match=place):
        notify.request(method, path, body)

    assert not notify.sent
