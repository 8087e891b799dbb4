"""Rows as text: a listing for people, lines for Vim, or JSON Lines."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import click
from msgspec import Struct

from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import Kind, Role
from xrefd_indexer.queries.names import label
from xrefd_indexer.queries.positions import Encoding, Lines
from xrefd_indexer.queries.rows import Row
from xrefd_server.cli.terminal import counted, printable

FOLD = 10  # lines of one file that a folded listing shows
_FOLDABLE = ("", Kind.LOCAL, Kind.PARAMETER)
_WIDEST = 200  # characters of one line that a listing shows


class Hit(Struct, gc=False):
    """A row with all that printing needs, so that it outlives the state of the index that it came from."""

    row: Row
    path: str
    line: int  # from zero, as are the columns
    start: int
    end: int
    text: str


def hits(index: Index, rows: Iterable[Row]) -> list[Hit]:
    found = []
    for file, in_file in groupby(rows, attrgetter("file")):
        path, lines = index.path(file), Lines(index.text(file), Encoding.CHARACTERS)
        for row in in_file:
            span = lines.word(row.offset) if row.end is None else lines.between(row.offset, row.end)
            start, end = span.start, span.end
            found.append(Hit(row, path, start.line, start.character, end.character, lines.line(row.offset)))
    return found


def as_json(found: Iterable[Hit]) -> Iterator[str]:
    for hit in found:
        row = hit.row
        place = {"path": hit.path, "line": hit.line + 1, "column": hit.start + 1, "text": hit.text}
        notes = {"scope": row.scope, "kind": row.kind, "container": row.container, "role": row.role_word}
        meaning = {"possible": not row.certain, "symbol": label(row.symbol) if row.symbol else ""}
        yield json.dumps(place | notes | meaning).replace("\x7f", "\\u007f")


def as_vimgrep(found: Iterable[Hit], root: Path) -> Iterator[str]:
    """Paths that open from the working folder, and columns in bytes, as Vim counts them."""
    nearby = Path.cwd().is_relative_to(root.resolve())
    for path, in_file in groupby(found, attrgetter("path")):
        shown = printable(os.path.relpath(root.resolve() / path) if nearby else str(root / path))
        for hit in in_file:
            column = Encoding.BYTES.width(hit.text[: hit.start]) + 1
            yield f"{shown}:{hit.line + 1}:{column}:{printable(hit.text)}{'' if hit.row.certain else '  [possible]'}"


class Listing:
    """Folder, file, line; under a heading for each symbol if there are several."""

    def __init__(self, *, colour: bool, fold: bool = False) -> None:
        self._colour = colour
        self._fold = fold

    def by_folder(self, found: list[Hit]) -> Iterator[str]:
        groups = [list(group) for _, group in groupby(found, lambda hit: hit.row.symbol)]
        for number, group in enumerate(groups):
            if len(groups) > 1:
                symbol = group[0].row.symbol
                yield from [""] * bool(number)
                yield self._styled(f"== {printable(label(symbol)) if symbol else 'unknown'}", "yellow")
            yield from self._folders(group)

    def ranked(self, found: list[Hit], names: list[str]) -> Iterator[str]:
        for hit, name in zip(found, names, strict=True):
            place = self._styled(f"{printable(hit.path)}:{hit.line + 1}:{hit.start + 1}", "magenta")
            yield f"{printable(name)}  {self._styled(hit.row.kind, 'cyan')}  {place}"

    def _folders(self, found: list[Hit]) -> Iterator[str]:
        for folder, in_folder in groupby(found, lambda hit: posixpath.dirname(hit.path)):
            yield self._styled(f"{printable(folder or '.')}/", "blue")
            for path, in_file in groupby(in_folder, attrgetter("path")):
                yield f"  {self._styled(printable(posixpath.basename(path)), 'magenta')}"
                lines = [max(same, key=_interest) for _, same in groupby(in_file, attrgetter("line"))]
                shown = [
                    hit
                    for number, hit in enumerate(lines)
                    if not self._fold or number < FOLD or hit.row.kind not in _FOLDABLE
                ]
                yield from map(self._line, shown)
                if hidden := len(lines) - len(shown):
                    yield f"{'':9}[{counted(hidden, 'more line')}; --all shows them]"

    def _line(self, hit: Hit) -> str:
        text, row = hit.text, hit.row
        first = max(hit.start - _WIDEST // 2, 0) if len(text) > _WIDEST else 0
        last = first + _WIDEST
        before = ("..." if first else "") + printable(text[first : hit.start]).lstrip()
        name = self._styled(printable(text[hit.start : min(hit.end, last)]), "red")
        after = printable(text[hit.end : last]).rstrip() + ("..." if len(text) > last else "")
        marks = ["[write]"] * (row.role is Role.WRITE and row.symbol is not None) + ["[possible]"] * (not row.certain)
        notes = printable(" ".join(filter(None, [row.annotation, *marks])))
        number = self._styled(f"{hit.line + 1:7}", "green")
        return f"{number}  {before}{name}{after}" + (f"  {self._styled(notes, 'cyan')}" if notes else "")

    def _styled(self, text: str, colour: str) -> str:
        return click.style(text, fg=colour) if self._colour else text


def _interest(hit: Hit) -> tuple[bool, bool]:
    return bool(hit.row.kind), hit.row.role is Role.WRITE
