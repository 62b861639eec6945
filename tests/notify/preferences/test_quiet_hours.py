from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notify.preferences.quiet_hours import quiet_until


@pytest.mark.parametrize(
    ("start", "end", "at", "until"),
    [
        ("22:00", "07:00", "2027-01-10T20:59Z", None),
        ("22:00", "07:00", "2027-01-10T21:00Z", "2027-01-11T06:00Z"),
        ("22:00", "07:00", "2027-01-11T03:00Z", "2027-01-11T06:00Z"),
        ("22:00", "07:00", "2027-01-11T06:00Z", None),
        ("12:00", "14:00", "2027-01-11T11:30Z", "2027-01-11T13:00Z"),
        ("12:00", "12:00", "2027-01-11T11:00Z", None),
        # The nights when Berlin's clocks go forward, and back.
        ("22:00", "07:00", "2027-03-27T22:00Z", "2027-03-28T05:00Z"),
        ("22:00", "07:00", "2027-10-30T21:00Z", "2027-10-31T06:00Z"),
        # 02:30 does not exist on the first, and comes twice on the second.
        ("22:00", "02:30", "2027-03-27T22:00Z", "2027-03-28T01:00Z"),
        ("22:00", "02:30", "2027-10-30T21:00Z", "2027-10-31T00:30Z"),
        ("22:00", "02:30", "2027-10-31T01:10Z", "2027-10-31T01:30Z"),
    ],
)
def test_quiet_hours_end_at_the_local_time(start, end, at, until):
    ends = quiet_until({"start": start, "end": end}, "Europe/Berlin", datetime.fromisoformat(at))

    assert ends == (until and datetime.fromisoformat(until))


@given(
    start=st.times(),
    end=st.times(),
    zone=st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]),
    minutes=st.integers(0, 366 * 24 * 60),
)
def test_the_end_is_always_ahead_and_within_a_day(start, end, zone, minutes):
    at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes)

    ends = quiet_until({"start": f"{start:%H:%M}", "end": f"{end:%H:%M}"}, zone, at)

    assert ends is None or at < ends <= at + timedelta(hours=25)
