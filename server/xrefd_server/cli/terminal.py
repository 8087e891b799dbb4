"""Text that is safe to show on a terminal."""

from __future__ import annotations

import re

_UNSAFE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With each control character, and each that reorders its neighbours, replaced by one stand-in."""
    return text if text.isprintable() else _UNSAFE.sub("\ufffd", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"
