"""From a name to the places that declare it, its type or its implementations."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import CLASSES, Binding, Kind, Site, Symbol
from xrefd_indexer.queries.cursor import Cursor, distinct
from xrefd_indexer.queries.names import Name, symbols_named


class Destination(Struct, frozen=True):
    """The word at an offset, or a file as a whole if `offset` is None."""

    file: int
    offset: int | None
    symbol: Symbol | None = None
    certain: bool = True


def sites(index: Index, symbol: Symbol, asker: int | None = None, *, defining: bool = True) -> list[Site]:
    """A symbol's definitions, or with `defining=False` its other declarations; if it has none such, the rest."""
    checkpoint()
    every = index.binder(symbol.language).sites(symbol, symbol.site.file if asker is None else asker)
    return [site for site in every if site.defines == defining] or every or [symbol.site]


def destinations(
    index: Index, meaning: Binding, asker: int | None = None, *, defining: bool = True
) -> list[Destination]:
    found: dict[tuple[int, int], Destination] = {}
    for symbol in meaning.symbols:
        for site in sites(index, symbol, asker, defining=defining):
            offset = None if symbol.kind is Kind.MODULE and site.offset == 0 else site.offset
            found.setdefault((site.file, site.offset), Destination(site.file, offset, symbol, meaning.certain))
    return list(found.values())


def definition(cursor: Cursor, *, defining: bool = True) -> list[Destination]:
    meaning = cursor.meaning
    if not (meaning.symbols and meaning.certain) and cursor.link:
        return [Destination(cursor.link.target, None)]
    if cursor.in_prose:
        meaning = Binding(tuple(symbols_named(cursor.index, Name(cursor.word))), certain=False)
    return destinations(cursor.index, meaning, cursor.file, defining=defining)


def declaration(cursor: Cursor) -> list[Destination]:
    return definition(cursor, defining=False)


def type_definition(cursor: Cursor) -> list[Destination]:
    index = cursor.index
    types = distinct(index.binder(cursor.language).types_of(cursor.file, o) for o in cursor.occurrences)
    return destinations(index, Binding(types), cursor.file)


def implementation(cursor: Cursor) -> list[Destination]:
    """A class's subclasses or a method's overriders, however far down. What has neither is its own implementation."""
    index, symbols = cursor.index, cursor.meaning.symbols
    below = distinct(
        _subclasses(index, symbol) if symbol.kind in CLASSES else index.binder(symbol.language).overriders(symbol)
        for symbol in symbols
    )
    return destinations(index, Binding(below or symbols, cursor.meaning.certain), cursor.file)


def _subclasses(index: Index, symbol: Symbol) -> Iterable[Symbol]:
    seen, queue = {symbol}, [symbol]
    for base in queue:
        for derived in index.binder(base.language).subtypes(base):
            if derived not in seen:
                seen.add(derived)
                queue.append(derived)
    return queue[1:]
