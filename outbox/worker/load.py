"""What a drain has in hand for each account, and how fast each has been getting through it."""

import time
from collections import Counter, deque
from collections.abc import Iterable

RECENT_SECONDS = 0.25


class Load:
    def __init__(self, held: Iterable[int | None] = ()) -> None:
        self.held = Counter(held)  # By account id: claimed, and not yet written back.
        self._finished: deque[tuple[float, Counter[int | None]]] = deque()

    @property
    def total(self) -> int:
        return self.held.total()

    def take_on(self, account_ids: Iterable[int | None]) -> None:
        self.held.update(account_ids)

    def finish(self, account_ids: Iterable[int | None]) -> None:
        now, finished = time.monotonic(), Counter(account_ids)
        self.held -= finished
        self._finished.append((now, finished))
        while self._finished[0][0] < now - RECENT_SECONDS:
            self._finished.popleft()

    def finished_recently(self, account_id: int | None) -> int:
        since = time.monotonic() - RECENT_SECONDS
        return sum(finished[account_id] for at, finished in self._finished if at >= since)
