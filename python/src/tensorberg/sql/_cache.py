"""A cache with a limit on the total weight of its values."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar, cast

V = TypeVar("V")
T = TypeVar("T")


class LruCache(Generic[V]):
    """Drops the values that were used least recently. Safe to share between threads."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.weight = 0
        self._entries: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: V, weight: int) -> None:
        with self._lock:
            if weight > self.limit or key in self._entries:
                return
            self._entries[key] = value, weight
            self.weight += weight
            while self.weight > self.limit:
                self.weight -= self._entries.popitem(last=False)[1][1]

    def load(self, key: Hashable, read: Callable[[], tuple[T, int]]) -> T:
        """The cached value, else the one that `read` gives with its weight."""
        if (cached := self.get(key)) is not None:
            return cast(T, cached)
        value, weight = read()
        self.put(key, cast(V, value), weight)
        return value

    def clear(self, only: Callable[[V], bool] = lambda _: True) -> None:
        with self._lock:
            for key in [key for key, (value, _) in self._entries.items() if only(value)]:
                self.weight -= self._entries.pop(key)[1]
