"""A cache bounded by the size of what it holds."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sized
from typing import Generic, TypeVar

V = TypeVar("V", bound=Sized)
_OVERHEAD = 300


class Lru(Generic[V]):
    """Any thread may use it. Reading takes no lock, since a request reads thousands of times."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._values: OrderedDict[int, V] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: int) -> bool:
        return key in self._values

    def get(self, key: int) -> V | None:
        try:
            self._values.move_to_end(key)
            return self._values[key]
        except KeyError:
            return None

    def put(self, key: int, value: V) -> V:
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                self._room -= len(value) + _OVERHEAD
                while self._room < 0 and len(self._values) > 1:
                    self._room += len(self._values.popitem(last=False)[1]) + _OVERHEAD
        return value
