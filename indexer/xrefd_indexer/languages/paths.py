"""Which of several files is nearest to another."""

from __future__ import annotations

from itertools import takewhile


def distance(path: str, origin: str) -> tuple[int, int, str]:
    """A sort key: most folders in common first, then the shallowest."""
    parts = path.split("/")
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(parts, origin.split("/"), strict=False))
    return -len(list(shared)), len(parts), path
