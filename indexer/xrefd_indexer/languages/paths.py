"""Which of several files is nearest to another."""

from __future__ import annotations

from os.path import commonprefix


def shared_folders(a: str, b: str) -> int:
    return commonprefix([a, b]).count("/")  # noqa: RUF071 (only whole folders are counted)


def distance(path: str, origin: str) -> tuple[int, int, str]:
    """A sort key: most folders in common first, then the shallowest."""
    return -shared_folders(f"{path}/", f"{origin}/"), path.count("/"), path
