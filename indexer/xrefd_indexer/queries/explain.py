"""How a name was bound, in words."""

from __future__ import annotations

from collections.abc import Iterator

from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import UNKNOWN, Symbol
from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.names import label
from xrefd_indexer.queries.positions import Encoding, Lines


def explain(cursor: Cursor) -> Iterator[str]:
    index, file = cursor.index, cursor.file
    if not cursor.occurrences:
        yield _why_unbound(cursor)
    for occurrence in cursor.occurrences:
        binder = index.binder(cursor.language)
        place = _place(index, file, occurrence.offset)
        yield f"{occurrence.name} at {place} ({cursor.language}, {occurrence.role.name.lower()})"
        steps: list[str] = []
        binding = binder.bind(file, occurrence, steps.append)
        yield from (f"  {step}" for step in steps)
        if binding == UNKNOWN:
            yield "unknown"
            yield from _listed(index, file, "guess:", binder.guesses(file, occurrence))
        elif binding.symbols:
            yield from _listed(index, file, "bound to" if binding.certain else "possibly", binding.symbols)
        else:
            yield "outside: nothing in the workspace declares it"


def _why_unbound(cursor: Cursor) -> str:
    if cursor.link:
        return f"names the file {cursor.index.path(cursor.link.target)}"
    if cursor.in_prose:
        return f"{cursor.word} is in a comment, a string or plain text: it stands for that word everywhere"
    return f"{cursor.word} is not a name" if cursor.word else "there is no word here"


def _listed(index: Index, asker: int, lead: str, symbols: list[Symbol] | tuple[Symbol, ...]) -> Iterator[str]:
    for symbol in symbols:
        yield f"{lead} {label(symbol)}"
        for site in index.binder(symbol.language).sites(symbol, asker):
            yield f"  {'defined' if site.defines else 'declared'} at {_place(index, site.file, site.offset)}"


def _place(index: Index, file: int, offset: int) -> str:
    position = Lines(index.text(file), Encoding.CHARACTERS).position(offset)
    return f"{index.path(file)}:{position.line + 1}:{position.character + 1}"
