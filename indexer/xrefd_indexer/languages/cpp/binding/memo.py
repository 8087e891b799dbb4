"""A memo for answers that are many, and cheap to work out again."""

from __future__ import annotations

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
_MOST = 15_000


class Memo(dict[K, V]):
    """It forgets everything when it is full."""

    def put(self, key: K, value: V) -> V:
        if len(self) >= _MOST:
            self.clear()
        self[key] = value
        return value
