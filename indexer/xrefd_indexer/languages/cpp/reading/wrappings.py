"""The text that goes around a fragment so that it can be parsed alone. Every buffer starts and ends with all of it."""

from __future__ import annotations

from enum import Enum


class Wrapping(Enum):
    STATEMENT = "", " ;"
    CLASS = "struct $ { ", " ;};"
    ENUM = "enum { ", " };"
    CALL = "$( ", " );"
    BRACES = "int $[] = { ", " };"
    TYPE = "using $ = ", " ;"
    UNCLOSED = "", " };"
    UNCLOSED_MEMBER = "struct $ { ", " };};"

    def around(self, spans: list[tuple[int, int]], tail: int) -> list[tuple[int, int]]:
        """The spans to parse, in a buffer whose `CLOSERS` start at `tail`."""
        opener, closer = self.value
        first, last = OPENERS.index(opener), tail + CLOSERS.index(closer)
        return [*([(first, first + len(opener))] if opener else []), *spans, (last, last + len(closer))]


OPENERS = "".join(wrapping.value[0] for wrapping in Wrapping) + "\n"
CLOSERS = "".join(wrapping.value[1] for wrapping in Wrapping)
