"""How near two paths are."""

from __future__ import annotations

from os.path import commonprefix


def shared_folders(a: str, b: str) -> int:
    return commonprefix([a, b]).count("/")  # noqa: RUF071 (only whole folders are counted)
