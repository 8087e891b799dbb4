"""Tokens by one regular expression, for the languages that need no parser."""

from __future__ import annotations

import re

from xrefd_indexer.limits import MAX_NESTING

COMMENT = r"//.*|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
NAME = r"[^\W\d]\w*"
TOO_DEEP = f"code nested more than {MAX_NESTING} deep"


def quoted(quote: str) -> str:
    """A string literal. One that is not closed ends with its line."""
    return rf"{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}?"


def match_around(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    """The match that covers an offset, when the text is scanned from its start."""
    for match in pattern.finditer(text):
        if match.end() > offset:
            return match if match.start() <= offset else None
    return None


def is_name(token: str) -> bool:
    first = token[:1]
    return first.isalpha() or first == "_"


class Tokens:
    """A cursor over the matches of a pattern's first group. Its other matches are skipped. The last token is ""."""

    def __init__(self, pattern: re.Pattern[str], text: str) -> None:
        matches = [match for match in pattern.finditer(text) if match.lastindex]
        self._tokens = [match[0] for match in matches] + [""] * 4
        self._offsets = [match.start() for match in matches] + [len(text)]
        self._text = text
        self.position = 0
        self.next = self._tokens[0]

    @property
    def offset(self) -> int:
        """Where the next token starts."""
        return self._offsets[self.position]

    @property
    def end(self) -> int:
        """Where the last token that was taken ends."""
        last = self.position - 1
        return self._offsets[last] + len(self._tokens[last])

    @property
    def starts_line(self) -> bool:
        return not self.position or self._text.find("\n", self.end, self.offset) >= 0

    def peek(self, ahead: int) -> str:
        """One of the three tokens after the next."""
        return self._tokens[self.position + ahead]

    def take(self) -> str:
        if token := self.next:
            self.position += 1
            self.next = self._tokens[self.position]
        return token

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())
