"""The text that is parsed, and the map from it back to the file.

It holds some openers for parsing a fragment, the file, then what was set aside, then some closers.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from enum import Enum, auto

from msgspec import Struct

from xrefd_indexer.languages.cpp.reading.preprocessor import Define, Preprocessed

ANY_NAME = re.compile(r"(?<![\w$])[^\W\d]")
DEEPEST = 40


class Part(Enum):
    ARGUMENTS = auto()
    BRANCH = auto()
    BODY = auto()
    INCLUDE = auto()


class Aside(Struct, gc=False):
    """Code to be read apart, in the scope that holds at `anchor`. All three are offsets in the buffer."""

    anchor: int
    part: Part
    start: int = 0
    end: int = 0
    define: Define | None = None
    spelling: str = ""


class Made(Struct, gc=False):
    """The origin of text that a macro made."""

    macro: str
    offset: int  # of the argument if a name was pasted from it, or else of the macro's name
    pasted: bool = False


class Source(Struct, gc=False):
    """Text to rewrite, whose offset 0 is the file's `base`, with the offsets of the tokens that may need it."""

    code: str
    base: int
    events: list[int]


class Buffer(ABC):
    """The segment at offset `n` of the text is `bisect_right(starts, n)`; its shift, if it has one, gives the file's.

    A method that rewrites one construct takes `done`, the offset up to which the source has been written out, and
    returns the new one; or None, if it does not apply.
    """

    def __init__(self, file: Preprocessed) -> None:
        self.file = file
        self.starts: list[int] = []
        self.shifts: list[int | None] = [None]
        self.made: dict[int, Made] = {}
        self.macro_uses: list[tuple[str, int]] = []  # the names of the macros that are gone from the text
        self.asides: list[Aside] = []
        self.problem = ""
        self._parts: list[str] = []
        self._length = 0
        self._depth = 0
        self._gap = (-1, 0)  # where the last dropped macro ended, and where the token before it did
        self._queue: list[tuple[Aside, Source, int, int]] = []

    @abstractmethod
    def _rewrite(self, source: Source, start: int, end: int) -> None:
        """Write out a span of a source."""

    def _copy(self, source: Source, start: int, end: int) -> None:
        if start < end:
            shift = source.base + start - self._length
            if shift != self.shifts[-1]:
                self.starts.append(self._length)
                self.shifts.append(shift)
            self._parts.append(source.code[start:end])
            self._length += end - start

    def _blank(self, length: int) -> None:
        self._parts.append(" " * length)
        self._length += length

    def _make(self, text: str, made: Made | None) -> None:
        if text:
            self.starts.append(self._length)
            self.shifts.append(None)
            if made:
                self.made[len(self.starts)] = made
            self._parts.append(text)
            self._length += len(text)

    def _set_aside(self, source: Source, start: int, end: int) -> None:
        if ANY_NAME.search(source.code, start, end):
            self._queue.append((Aside(self._length, Part.ARGUMENTS), source, start, end))

    def _drop(self, source: Source, done: int, word: re.Match[str], inside: tuple[int, int] | None, before: int) -> int:
        end = inside[1] + 1 if inside else word.end()
        self._copy(source, done, word.start())
        self.macro_uses.append((word[0], source.base + word.start()))
        if inside:
            self._set_aside(source, *inside)
        self._blank(end - word.start())
        self._gap = end, before
        return end
