"""Who calls whom, and which class derives from which."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import groupby

from msgspec import Struct

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import CALLABLES, CLASSES, DECLARING, Declaration, Kind, Role, Symbol
from xrefd_indexer.queries.cursor import Cursor, distinct
from xrefd_indexer.queries.navigation import sites
from xrefd_indexer.queries.outline import Outline
from xrefd_indexer.queries.references import references

CALLEES = CALLABLES | CLASSES | {Kind.MACRO}
TYPES = CLASSES | {Kind.RECORD}


class Node(Struct, frozen=True):
    """A function or a class at its definition; with no declaration, the top level of a file."""

    file: int
    declaration: Declaration | None

    def __hash__(self) -> int:
        return hash((self.file, self.declaration and self.declaration.offset))


def nodes(index: Index, symbols: Iterable[Symbol], asker: int, kinds: Collection[Kind]) -> list[Node]:
    return [_node(index, symbol, asker) for symbol in symbols if symbol.kind in kinds]


def incoming_calls(cursor: Cursor) -> dict[Node, list[int]]:
    """Each caller, with the offsets of its calls."""
    index = cursor.index
    constructor = any(symbol.kind is Kind.CONSTRUCTOR for symbol in cursor.meaning.symbols)
    found = references(cursor) if cursor.meaning.symbols else []
    calls = [r for r in found if r.role is Role.CALL or (constructor and r.role not in DECLARING)]
    callers: dict[Node, list[int]] = {}
    for file, in_file in groupby(calls, lambda call: call.file):
        checkpoint()
        outline = Outline(index, file)
        for call in in_file:
            caller = outline.function_around(call.offset) or outline.around(call.offset)
            callers.setdefault(Node(file, caller), []).append(call.offset)
    return callers


def outgoing_calls(cursor: Cursor) -> dict[Node, list[int]]:
    """What the declaration under the cursor calls, with the offsets of the calls in the cursor's file."""
    index, file = cursor.index, cursor.file
    if (caller := Outline(index, file).at(cursor.start)) is None:
        return {}
    binder = index.binder(cursor.language)
    calls = [o for o in index.occurrences(file) if o.role is Role.CALL and caller.start <= o.offset < caller.end]
    offsets: dict[Symbol, dict[int, None]] = {}
    for call in sorted(calls, key=lambda call: call.offset):
        checkpoint()
        for symbol in binder.bind(file, call).symbols:
            if symbol.kind not in (Kind.LOCAL, Kind.PARAMETER):
                offsets.setdefault(symbol, {})[call.offset] = None
    return {_node(index, symbol, file): list(places) for symbol, places in offsets.items()}


def supertypes(cursor: Cursor) -> list[Node]:
    index = cursor.index
    bases = distinct(index.binder(s.language).supertypes(s) for s in cursor.meaning.symbols if s.kind in TYPES)
    return [_node(index, base, cursor.file) for base in bases]


def subtypes(cursor: Cursor) -> list[Node]:
    index = cursor.index
    derived = distinct(index.binder(s.language).subtypes(s) for s in cursor.meaning.symbols if s.kind in TYPES)
    return [_node(index, symbol, cursor.file) for symbol in derived]


def _node(index: Index, symbol: Symbol, asker: int) -> Node:
    site = sites(index, symbol, asker)[0]
    declared = (d for d in index.declarations(site.file).named(symbol.name) if d.offset == site.offset)
    bare = Declaration(symbol.name, symbol.kind, site.offset, site.offset, site.offset, symbol.container, site.defines)
    return Node(site.file, next(declared, bare))
