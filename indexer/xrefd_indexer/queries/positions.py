"""Offsets to lines and columns, and back. No other module counts either."""

from __future__ import annotations

import re
from enum import StrEnum
from itertools import islice

from msgspec import Struct

from xrefd_indexer.text import WORD

_LINE_END = re.compile(r"\r\n?|\n")


class Encoding(StrEnum):
    """What a column counts."""

    BYTES = "utf-8"
    UTF16 = "utf-16"
    CHARACTERS = "utf-32"

    def width(self, text: str) -> int:
        if self is Encoding.CHARACTERS or text.isascii():
            return len(text)
        return len(text.encode()) if self is Encoding.BYTES else len(text.encode("utf-16-le")) // 2

    def length(self, text: str, width: int) -> int:
        """How many whole characters of a text fit in a width."""
        if self is Encoding.CHARACTERS or text.isascii():
            return min(width, len(text))
        codec, unit = ("utf-8", 1) if self is Encoding.BYTES else ("utf-16-le", 2)
        return len(text.encode(codec)[: width * unit].decode(codec, "ignore"))


class Position(Struct, frozen=True, gc=False):
    """Both count from zero."""

    line: int
    character: int


class Range(Struct, frozen=True, gc=False):
    start: Position
    end: Position


def offset_of(text: str, position: Position, encoding: Encoding) -> int:
    """A position past the end of its line, or of the text, means that end. Lines may end in any of the three ways."""
    ends = _LINE_END.finditer(text)
    start = 0
    if position.line > 0:
        if (previous := next(islice(ends, min(position.line - 1, len(text)), None), None)) is None:
            return len(text)
        start = previous.end()
    end = next(ends, None)
    return start + encoding.length(text[start : end.start() if end else None], max(position.character, 0))


class Lines:
    """Finds positions in one text. It counts on from the last one, so rising offsets cost one pass in all."""

    def __init__(self, text: str, encoding: Encoding, margin: int = 0) -> None:
        """`margin` is the width of what the reader has before the text: a byte order mark."""
        self.text = text
        self._width = None if encoding is Encoding.CHARACTERS or text.isascii() else encoding.width
        self._margin = margin
        self._offset = self._line = self._line_start = 0
        self._column = margin
        self._quoted = (-1, "")

    def position(self, offset: int) -> Position:
        text, since = self.text, self._offset
        if offset < since:
            self._line -= text.count("\n", offset, since)
            since = self._line_start = text.rfind("\n", 0, offset) + 1
            self._column = 0 if since else self._margin
        elif passed := text.count("\n", since, offset):
            self._line += passed
            since = self._line_start = text.rfind("\n", since, offset) + 1
            self._column = 0
        self._column += self._width(text[since:offset]) if self._width else offset - since
        self._offset = offset
        return Position(self._line, self._column)

    def between(self, start: int, end: int) -> Range:
        return Range(self.position(start), self.position(end))

    def word(self, offset: int) -> Range:
        """The range of the word at an offset; empty if there is none."""
        start = self.position(offset)
        if (word := WORD.match(self.text, offset)) is None:
            return Range(start, start)
        width = self._width(word[0]) if self._width else word.end() - offset
        return Range(start, Position(start.line, start.character + width))

    def line(self, offset: int) -> str:
        """The whole line that holds an offset."""
        self.position(offset)
        if self._quoted[0] != (start := self._line_start):
            end = self.text.find("\n", start)
            self._quoted = start, self.text[start : end if end >= 0 else None]
        return self._quoted[1]
