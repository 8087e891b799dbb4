"""Text search: every line that matches, in any text file, comments and strings included."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from pyroaring import BitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import DECLARING, Occurrence
from xrefd_indexer.queries import QueryError
from xrefd_indexer.queries.cursor import has_facts
from xrefd_indexer.queries.names import source_files
from xrefd_indexer.queries.rows import Row, annotated
from xrefd_indexer.queries.terms import Only, Search, Term
from xrefd_indexer.text import WORD

if TYPE_CHECKING:
    from xrefd_indexer.workspace import State


def search(state: State, query: Search, *, bind: bool = False, limit: int | None = None) -> list[Row]:
    """One row for each line, by folder, file and line. With `bind`, one for each symbol on the line.

    With a limit it stops at the first file that takes it past that many.
    """
    if not query.wanted:
        raise QueryError("there is nothing to search for")
    files = state.files()
    for term in query.wanted:
        files = term.candidates(state, files)
    ordered = sorted(query.files.apply(state, files), key=lambda file: state.path(file).rpartition("/")[::2])
    rows: list[Row] = []
    for batch in _batches(state, query, ordered):
        state.prepare(BitMap(batch) & source_files(state))
        for file, spans in batch.items():
            checkpoint()
            rows += _rows(state, file, query, spans, bind)
            if limit is not None and len(rows) > limit:
                return annotated(state, rows)
    return annotated(state, rows)


Spans = dict[Term, list[tuple[int, int]]]


def _batches(index: Index, query: Search, files: Iterable[int]) -> Iterator[dict[int, Spans]]:
    """The files whose text holds all that is wanted, enough at a time to keep every core parsing."""
    batch: dict[int, Spans] = {}
    for file in files:
        checkpoint()
        text = index.text(file)
        spans: Spans = {}
        for term in query.wanted:
            spans[term] = list(term.spans(text))
            if not spans[term]:
                break
        else:
            batch[file] = spans
        if len(batch) == 256:
            yield batch
            batch = {}
    yield batch


def _rows(index: Index, file: int, query: Search, spans: Spans, bind: bool) -> list[Row]:
    text, names = index.text(file), _Names(index, file)
    if any(names.admit(term.only, *span) for term in query.unwanted for span in term.spans(text)):
        return []
    kept: list[tuple[int, int]] = []
    for term, found in spans.items():
        if not (admitted := [span for span in found if names.admit(term.only or query.only, *span)]):
            return []
        kept += admitted
    rows: list[Row] = []
    line_end = -1

    def end_of_line(span: tuple[int, int]) -> int:
        nonlocal line_end
        if span[0] > line_end and (line_end := text.find("\n", span[0])) < 0:
            line_end = len(text)
        return line_end

    for end, on_line in groupby(sorted(kept), end_of_line):
        best: dict[object, Row] = {}
        for start, stop in on_line:
            row = Row(file, start, min(stop, end))
            if occurrence := names.within(start, stop):
                row.role = occurrence.role
                if occurrence.role in DECLARING:
                    row.offset = occurrence.offset
                if bind:
                    binding = index.binder(index.language(file)).bind(file, occurrence)
                    row.symbol, row.certain = next(iter(binding.symbols), None), binding.certain
            first = best.setdefault(row.symbol, row)
            if _interest(row) > _interest(first):
                best[row.symbol] = row
        rows += best.values()
    return rows


def _interest(row: Row) -> int:
    return 2 if row.role in DECLARING else 1 if row.role else 0


class _Names:
    """The occurrences of one file, decoded a word at a time."""

    def __init__(self, index: Index, file: int) -> None:
        self._text = index.text(file)
        self._occurrences = index.occurrences(file) if has_facts(index, file) else None
        self._by_word: dict[str, dict[int, Occurrence]] = {}

    def within(self, start: int, end: int) -> Occurrence | None:
        """The last name that a match touches, as `Cache::Size` is about `Size`."""
        if self._occurrences is None:
            return None
        while start > 0 and WORD.match(self._text, start - 1, start) and WORD.match(self._text, start, start + 1):
            start -= 1
        for offset in reversed([word.start() for word in WORD.finditer(self._text, start, end)]):
            word = WORD.match(self._text, offset)
            assert word
            if word[0] not in self._by_word:
                named = sorted(self._occurrences.named(word[0]), key=lambda o: o.role in DECLARING)
                self._by_word[word[0]] = {occurrence.offset: occurrence for occurrence in named}
            if occurrence := self._by_word[word[0]].get(offset):
                return occurrence
        return None

    def admit(self, only: Only | None, start: int, end: int) -> bool:
        if only is None:
            return True
        occurrence = self.within(start, end)
        return occurrence is not None and (occurrence.role in DECLARING) == (only is Only.DEFINITIONS)
