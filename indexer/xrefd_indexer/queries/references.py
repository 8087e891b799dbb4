"""From a name to all the places that mean the same."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from pyroaring import BitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages import CPP, LANGUAGES, PROTO, TEXT
from xrefd_indexer.languages.base import Files, Index
from xrefd_indexer.model import DECLARING, UNKNOWN, Kind, Reference, Role, Symbol
from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.names import Name, symbols_meant

# For a language, the others whose `foreign_references` know its symbols. No other binder need be imported to ask.
_ALSO_USED_FROM = {PROTO: (CPP, "python"), "tablegen": ("mlir",)}
_FEW = 20  # namesakes that are each worth a search of their own
_TELLING = {role: 3 if role in DECLARING else {Role.WRITE: 2, Role.READ: 0}.get(role, 1) for role in Role}


def references(cursor: Cursor, within: Files | None = None) -> list[Reference]:
    """The certain ones, then the possible ones, each by path and offset. In prose, the word's matches."""
    index, meaning = cursor.index, cursor.meaning
    within = index.files() if within is None else within
    if cursor.in_prose:
        return _ordered(index, _matches(index, cursor.word, within))
    found: Iterable[Reference] = chain.from_iterable(_of(index, symbol, within) for symbol in meaning.symbols)
    if not meaning.certain:
        found = (Reference(reference.file, reference.offset, reference.role, certain=False) for reference in found)
    asked = [Reference(cursor.file, cursor.start, o.role) for o in cursor.occurrences if cursor.file in within]
    return _ordered(index, chain(found, asked))


def highlights(cursor: Cursor) -> list[Reference]:
    return references(cursor, BitMap([cursor.file]))


def references_by_symbol(index: Index, name: Name, within: Files) -> dict[Symbol | None, list[Reference]]:
    """The references of each symbol that has a name.

    Among many namesakes, a search for each would read the same files over and over. So their occurrences are sorted by
    what they are bound to, and those that could be any of them come once, under None.
    """
    symbols = symbols_meant(index, name)
    if len(symbols) <= _FEW or name.qualified:
        return {symbol: _ordered(index, _of(index, symbol, within)) for symbol in symbols}
    groups: dict[Symbol | None, list[Reference]] = {symbol: [] for symbol in symbols}
    unknown: list[Reference] = []
    others = BitMap(within)  # where it can occur only under another name
    for language in LANGUAGES.keys() - {TEXT}:
        if files := index.mentioning(name.last, within & index.files(language)):
            others -= files
            for file, occurrence, binding in index.binder(language).bound(name.last, files):
                reference = Reference(file, occurrence.offset, occurrence.role, binding.certain)
                for symbol in binding.symbols:
                    groups.setdefault(symbol, []).append(reference)
                if binding == UNKNOWN:
                    unknown.append(reference)
    for symbol in symbols:
        if symbol.language in _ALSO_USED_FROM:
            groups[symbol] += _of(index, symbol, within)
        elif symbol.kind not in (Kind.LOCAL, Kind.PARAMETER):
            homes = BitMap([symbol.site.file, *(reference.file for reference in groups[symbol])]) & within
            groups[symbol] += (reference for reference in _of(index, symbol, others | homes) if reference.certain)
    return {symbol: _ordered(index, found) for symbol, found in (groups | {None: unknown}).items()}


def whole_word(word: str) -> str:
    """A pattern for a word. It starts with the letters rather than a boundary, so that `re` can skip ahead to them."""
    return rf"{word}(?<!\w{word})(?!\w)"


def _of(index: Index, symbol: Symbol, within: Files) -> Iterator[Reference]:
    yield from index.binder(symbol.language).references(symbol, within)
    for language in _ALSO_USED_FROM.get(symbol.language, ()):
        if files := within & index.files(language):
            yield from index.binder(language).foreign_references(symbol, files)


def _matches(index: Index, word: str, within: Files) -> Iterator[Reference]:
    pattern = re.compile(whole_word(word))
    for file in index.mentioning(word, within):
        checkpoint()
        for match in pattern.finditer(index.text(file)):
            yield Reference(file, match.start(), Role.READ)


def _ordered(index: Index, found: Iterable[Reference]) -> list[Reference]:
    """One for each place: the most certain, and then the one whose role says most."""
    by_file: dict[int, dict[int, Reference]] = defaultdict(dict)
    for reference in found:
        places = by_file[reference.file]
        other = places.setdefault(reference.offset, reference)
        if other is not reference and _worth(reference) > _worth(other):
            places[reference.offset] = reference
    ordered = [by_file[file][offset] for file in sorted(by_file, key=index.path) for offset in sorted(by_file[file])]
    return [r for r in ordered if r.certain] + [r for r in ordered if not r.certain]


def _worth(reference: Reference) -> tuple[bool, int]:
    return reference.certain, _TELLING[reference.role]
