"""Places as the lines of a listing: each with its text, its enclosing function and what it declares."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct
from pyroaring import BitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import DECLARING, Kind, Reference, Role, Symbol
from xrefd_indexer.queries.names import source_files
from xrefd_indexer.queries.navigation import Destination
from xrefd_indexer.queries.outline import Outline

_LOCAL_KINDS = {Role.LOCAL: Kind.LOCAL, Role.PARAMETER: Kind.PARAMETER}
_ROLE_WORDS = {role: role.name.lower() for role in Role} | dict.fromkeys(_LOCAL_KINDS, "definition")


class Row(Struct, gc=False):
    file: int
    offset: int
    end: int | None = None  # None: the end of the word at `offset`
    role: Role | None = None  # None: not a name in code
    certain: bool = True
    symbol: Symbol | None = None  # what the row is grouped under
    scope: str = ""  # the enclosing function's name
    kind: str = ""  # what is declared here, if anything
    container: str = ""  # and in what

    @property
    def role_word(self) -> str:
        """definition, declaration, read, write, call, base or text"""
        return _ROLE_WORDS[self.role] if self.role else "text"

    @property
    def annotation(self) -> str:
        """`in Compute() local`, or `member in tensorflow::Conv2DOp`"""
        parts = (
            self.scope and f"in {self.scope.removesuffix('()')}()",
            self.kind,
            self.container and f"in {self.container}",
        )
        return " ".join(filter(None, parts))


def reference_rows(found: Iterable[Reference], symbol: Symbol | None = None, *, prose: bool = False) -> Iterator[Row]:
    return (Row(r.file, r.offset, None, None if prose else r.role, r.certain, symbol) for r in found)


def destination_rows(found: Iterable[Destination]) -> Iterator[Row]:
    for place in found:
        if place.offset is None:
            yield Row(place.file, 0, 0, Role.DEFINITION, place.certain, place.symbol, kind="file")
        else:
            kind = place.symbol.kind if place.symbol else ""
            yield Row(place.file, place.offset, None, Role.DEFINITION, place.certain, place.symbol, kind=kind)


def annotated(index: Index, places: Iterable[Row]) -> list[Row]:
    """The same rows, with `scope`, `kind` and `container` filled in."""
    rows = list(places)
    index.prepare(BitMap(row.file for row in rows) & source_files(index))
    for file, in_file in groupby(sorted(rows, key=_file), _file):
        checkpoint()
        outline = Outline(index, file)
        for row in in_file:
            if row.end == row.offset:
                continue
            if function := outline.function_around(row.offset):
                row.scope = function.name
            if row.role in _LOCAL_KINDS:
                row.kind = _LOCAL_KINDS[row.role]
            elif row.role in DECLARING and (declaration := outline.at(row.offset)):
                row.kind, row.container = declaration.kind, declaration.container
                row.role = Role.DEFINITION if declaration.defines else Role.DECLARATION
    return rows


def _file(row: Row) -> int:
    return row.file
