"""What the name under the cursor means. Every question about a position starts here."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from xrefd_indexer import languages
from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import DECLARING, UNKNOWN, Binding, Link, Occurrence, Symbol
from xrefd_indexer.text import WORD

_SIGILS = frozenset("~%@$")
_OPERATOR = re.compile(r"\boperator *[^\w\s]{0,3}\Z")


def has_facts(index: Index, file: int) -> bool:
    return index.language(file) != languages.TEXT


def links(index: Index, file: int) -> list[Link]:
    return index.binder(index.language(file)).links(file) if has_facts(index, file) else []


def distinct(groups: Iterable[Iterable[Symbol]]) -> tuple[Symbol, ...]:
    return tuple(dict.fromkeys(symbol for group in groups for symbol in group))


class Cursor:
    """The word at an offset, or just before it. `word` is empty if there is none."""

    def __init__(self, index: Index, file: int, offset: int) -> None:
        self.index = index
        self.file = file
        self.offset = offset
        self.language = index.language(file)
        text = index.text(file)
        self.start = _word_start(text, offset)
        self.word = match[0] if (match := WORD.match(text, self.start)) else ""

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        if not self.word or not has_facts(self.index, self.file):
            return []
        found = self.index.occurrences(self.file).at(self.start)
        spelt = [each for each in found if each.name == self.word and each.role in DECLARING]
        return spelt or found  # a macro may also paste other names from a word that it declares

    @cached_property
    def in_prose(self) -> bool:
        """Whether the word is in a comment, a string or a file of plain text, where it stands for all its namesakes."""
        if not self.word or self.occurrences:
            return False
        if not has_facts(self.index, self.file):
            return True
        return languages.load(self.language).in_prose(self.index.text(self.file), self.start)

    @cached_property
    def meaning(self) -> Binding:
        """The symbols that the name means for certain; failing those, that it may mean; failing those, guesses."""
        if not self.occurrences:
            return Binding(())
        binder = self.index.binder(self.language)
        bound = [(occurrence, binder.bind(self.file, occurrence)) for occurrence in self.occurrences]
        if symbols := distinct(binding.symbols for _, binding in bound if binding.certain):
            return Binding(symbols)
        symbols = distinct(binding.symbols for _, binding in bound) or distinct(
            binder.guesses(self.file, occurrence) for occurrence, binding in bound if binding == UNKNOWN
        )
        return Binding(symbols, certain=all(binding.certain for _, binding in bound))

    @cached_property
    def link(self) -> Link | None:
        """The include or import that the cursor is on."""
        return next((link for link in links(self.index, self.file) if link.start <= self.offset <= link.end), None)


def _word_start(text: str, offset: int) -> int:
    start = offset
    while start > 0 and WORD.match(text, start - 1, start):
        start -= 1
    if WORD.match(text, start):
        return start
    if text[offset : offset + 1] in _SIGILS and WORD.match(text, offset + 1):
        return offset + 1
    operator = _OPERATOR.search(text, max(offset - 16, 0), offset + 1)
    return operator.start() if operator else offset
