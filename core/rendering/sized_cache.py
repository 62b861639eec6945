"""A cache bounded by size, which `lru_cache` cannot be. The oldest entry goes first."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")


class SizedCache(Generic[Value]):
    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._entries = OrderedDict[str, tuple[Value, int]]()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: str) -> Value | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: str, value: Value, size: int) -> None:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = value, size
                self._size += size
            while self._size > self._max_size:
                self._size -= self._entries.popitem(last=False)[1][1]
