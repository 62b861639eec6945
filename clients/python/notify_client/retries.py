"""Decides whether a failed call is made again, and when."""

import random
from dataclasses import dataclass

import httpx

PASSING_FAULTS = {500, 502, 503, 504}
NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


@dataclass(frozen=True)
class Retries:
    """Up to `count` more tries. Each pause is at most twice the last, in seconds."""

    count: int = 4
    first_pause: float = 0.5
    longest_pause: float = 30

    def pause_after(
        self, tries: int, failure: httpx.Response | httpx.RequestError, is_repeatable: bool
    ) -> float | None:
        """How long to wait before the next try, or None to give up."""
        if isinstance(failure, httpx.Response):
            had_no_effect = failure.status_code == 429
            may_pass = failure.status_code in PASSING_FAULTS
            asked = failure.headers.get("Retry-After", "")
        else:
            had_no_effect, may_pass, asked = isinstance(failure, NEVER_LEFT), True, ""
        if tries > self.count or not (had_no_effect or (may_pass and is_repeatable)):
            return None
        if asked.isdecimal():
            return int(asked) if int(asked) <= self.longest_pause else None
        pause = min(self.first_pause * 2.0 ** (tries - 1), self.longest_pause)
        return random.uniform(pause / 2, pause)
