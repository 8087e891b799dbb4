"""The scopes of a workspace's Python files, and the symbols that their names declare."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import basename

import msgspec

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.python.memo import Shared
from xrefd_indexer.languages.python.model import DEFINING, PYTHON, SHARED, Assignment, Form, Scope, ScopeKind
from xrefd_indexer.languages.python.modules import Modules, stem_of
from xrefd_indexer.languages.python.values import Module, Place
from xrefd_indexer.model import Kind, Site, Symbol

_MAX_REMEMBERED = 40_000
_decode = msgspec.json.Decoder(Scope).decode


class Name(Symbol):
    """A name of a scope. It remembers the assignments that reach the use through which it was found."""

    __slots__ = ("place", "reaching")
    place: Place
    reaching: list[Site]


class Program:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.memo: Shared = {}
        self._scopes: dict[Place, Scope] = {}
        self._containers: dict[Place, str] = {}

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.index)

    def bound_memory(self) -> None:
        """Starts the memos afresh once they are large. A question that is under way keeps the old one."""
        if len(self.memo) + len(self._scopes) > _MAX_REMEMBERED:
            self.memo, self._scopes, self._containers = {}, {}, {}

    def scope(self, place: Place) -> Scope:
        if (found := self._scopes.get(place)) is None:
            index, file = self.index, place.file
            line = index.declarations(file).strings[place.scope]
            if place.scope and not line:
                line = index.occurrences(file).strings[place.scope]
            found = self._scopes[place] = _decode(line) if line else Scope(ScopeKind.MODULE, -1, "", {})
        return found

    def outward(self, place: Place) -> Iterator[tuple[Place, Scope]]:
        while place.scope >= 0:
            scope = self.scope(place)
            yield place, scope
            place = Place(place.file, scope.parent)

    def classes(self, file: int) -> list[Place]:
        return [
            Place(file, number) for number, line in enumerate(self.index.declarations(file).strings) if number and line
        ]

    def qualified(self, place: Place) -> str:
        """A scope's name within its module."""
        return ".".join(reversed([scope.name for _, scope in self.outward(place) if scope.name]))

    def full_name(self, place: Place) -> str:
        if (found := self._containers.get(place)) is None:
            parts = self.modules.dotted_name(place.file), self.qualified(place)
            found = self._containers[place] = ".".join(filter(None, parts))
        return found

    def own_assignments(self, place: Place, name: str) -> list[Assignment]:
        return [found for found in self.scope(place).names.get(name, ()) if found.form != Form.IMPORT]

    def name(self, place: Place, name: str, reaching: Sequence[Site] = ()) -> Name:
        """The symbol of a name that a scope assigns. A module and its stub share theirs."""
        assignments = self.own_assignments(place, name)
        first = next((found for found in assignments if found.form in DEFINING), assignments[0])
        scope = self.scope(place)
        shared = all(outer.kind in SHARED for _, outer in self.outward(place))
        key = PYTHON, (stem_of(self.index.path(place.file)), self.qualified(place)) if shared else place, name
        kind = scope.kind_of(name, (assignments[0] if scope.kind == ScopeKind.FUNCTION else first).form)
        symbol = Name(key, PYTHON, name, kind, self.full_name(place), Site(place.file, first.offset))
        symbol.place, symbol.reaching = place, list(reaching)
        return symbol

    def definition(self, place: Place) -> Name | None:
        """The symbol of a class or a function."""
        name = self.scope(place).name
        for outer, scope in self.outward(place):
            if outer != place and any(found.form in DEFINING for found in scope.names.get(name, ())):
                return self.name(outer, name)
        return None

    def module(self, module: Module) -> Symbol | None:
        """None for a namespace package, which no file declares."""
        file = module.files[0] if module.files else module.proto
        if file is None:
            return None
        name, container = basename(module.stems[0]), self.modules.dotted_name(file).rpartition(".")[0]
        return Symbol((PYTHON, module.stems[0]), PYTHON, name, Kind.MODULE, container, Site(file, 0))
