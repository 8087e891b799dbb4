"""Lets a long query stop early. The caller sets `current` in the query's thread; long loops call `checkpoint`."""

from __future__ import annotations

from contextvars import ContextVar
from threading import Event

current: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Cancelled(Exception):
    """The answer is no longer wanted."""


def checkpoint() -> None:
    if (event := current.get()) is not None and event.is_set():
        raise Cancelled
