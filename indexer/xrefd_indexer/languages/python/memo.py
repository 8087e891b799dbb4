"""Memoised recursion that survives cycles and depth, and whose answers do not depend on what was asked before."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from xrefd_indexer.limits import MAX_NESTING

T = TypeVar("T")
Shared = dict[Hashable, tuple[Any, int]]  # a result, and how many steps deep it went
_MAX_DEPTH = MAX_NESTING // 2  # a step takes several frames of the interpreter's stack


class TooDeep(Exception):
    """The whole question is given up."""


class Recursion:
    """One question's recursion. A step that met a cycle depends on where the cycle was entered, and is not shared."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._own: dict[Hashable, Any] = {}
        self._cycles = 0
        self._depth = 0
        self._deepest = 0

    def step(self, key: Hashable, in_cycle: T, compute: Callable[[], T]) -> T:
        result: T
        if (entry := self._shared.get(key)) is not None:
            result, height = entry
            self._reach(self._depth + height)
            return result
        if key in self._own:
            self._cycles += 1
            result = self._own[key]
            return result
        self._own[key] = in_cycle
        cycles, deepest = self._cycles, self._deepest
        self._depth += 1
        self._deepest = 0
        self._reach(self._depth)
        result = self._own[key] = compute()
        self._depth -= 1
        if cycles == self._cycles:
            self._shared[key] = result, self._deepest - self._depth
        self._reach(deepest)
        return result

    def _reach(self, depth: int) -> None:
        if depth > self._deepest:
            if depth > _MAX_DEPTH:
                raise TooDeep
            self._deepest = depth
