"""How one file's declarations lie inside each other."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterator

from msgspec import Struct, field

from xrefd_indexer.languages.base import Index
from xrefd_indexer.limits import MAX_NESTING
from xrefd_indexer.model import CALLABLES, Declaration, Kind
from xrefd_indexer.queries.cursor import has_facts

_LEAVES = frozenset({Kind.FIELD, Kind.VARIABLE, Kind.ENUMERATOR, Kind.TYPEDEF, Kind.MACRO})


class Entry(Struct):
    declaration: Declaration
    children: list[Entry] = field(default_factory=list)


class Outline:
    def __init__(self, index: Index, file: int) -> None:
        declarations = index.declarations(file) if has_facts(index, file) else ()
        self.declarations = sorted(
            (declaration for declaration in declarations if declaration.kind is not Kind.IMPORT),
            key=lambda declaration: (declaration.start, -declaration.end, declaration.offset),
        )
        self._at = {declaration.offset: declaration for declaration in reversed(self.declarations)}
        self._starts = [declaration.start for declaration in self.declarations]
        self._outer: list[int] = []  # for each, the number of the last one before it that is still open, or -1
        for number, declaration in enumerate(self.declarations):
            outer = number - 1
            while outer >= 0 and self.declarations[outer].end <= declaration.start:
                outer = self._outer[outer]
            self._outer.append(outer)

    def at(self, offset: int) -> Declaration | None:
        """The declaration whose name is at an offset."""
        return self._at.get(offset)

    def around(self, offset: int, kinds: Collection[Kind] | None = None) -> Declaration | None:
        """The innermost declaration that holds an offset, other than as its own name."""
        own = self.at(offset)
        for number in self._outwards(bisect_right(self._starts, offset) - 1):
            found = self.declarations[number]
            if own and own.start == found.start and found.kind in _LEAVES:  # its neighbour in `int a, b;`
                continue
            if offset < found.end and offset != found.offset and (kinds is None or found.kind in kinds):
                return found
        return None

    def function_around(self, offset: int) -> Declaration | None:
        return self.around(offset, CALLABLES)

    def tree(self) -> list[Entry]:
        """Nested no deeper than the limit on syntax; what lies deeper is listed beside its container."""
        top: list[Entry] = []
        open_entries: list[Entry] = []
        for declaration in self.declarations:
            while open_entries and not _holds(open_entries[-1].declaration, declaration):
                open_entries.pop()
            entry = Entry(declaration)
            (open_entries[-1].children if open_entries else top).append(entry)
            if declaration.kind not in _LEAVES and len(open_entries) < MAX_NESTING:
                open_entries.append(entry)
        return top

    def _outwards(self, number: int) -> Iterator[int]:
        while number >= 0:
            yield number
            number = self._outer[number]


def _holds(outer: Declaration, inner: Declaration) -> bool:
    """The names of `int f(), g();` share their start, and those of `namespace a::b {}` their whole extent."""
    return inner.end <= outer.end and (outer.start < inner.start or outer.kind not in CALLABLES)
