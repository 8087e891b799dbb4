"""One file's scopes and declarations, decoded as they are needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from xrefd_indexer.facts import Declarations
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding import platforms
from xrefd_indexer.languages.cpp.terms import Flag, ScopeKind, Term
from xrefd_indexer.model import Declaration, Kind, Site

SOURCE_SUFFIXES = (".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".cu")
HEADER_SUFFIXES = (".h", ".hh", ".hp", ".hpp", ".hxx", ".h++", ".cuh")
TAG_KINDS = frozenset({Kind.CLASS, Kind.STRUCT, Kind.UNION, Kind.ENUM})
TYPE_KINDS = TAG_KINDS | {Kind.TYPEDEF, Kind.NAMESPACE, Kind.CONCEPT}
FUNCTION_KINDS = frozenset({Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.DESTRUCTOR})

NAMESPACE, CLASS, ENUM, METHOD, BLOCK, MACRO = ScopeKind
_TRANSPARENT, _OUTWARD, _C = Flag.TRANSPARENT, Flag.FRIEND | Flag.EXTERN, Flag.C


def is_fragment(path: str) -> bool:
    """Whether a file is written to be included in the middle of another."""
    return not path.lower().endswith((*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".proto"))


class Unit:
    """A file as the binder sees it."""

    def __init__(self, file: int, path: str, section: Callable[[], Declarations]) -> None:
        self.host: Callable[[], Scope | None] = lambda: None  # the scope that a fragment is included in
        self.file = file
        self.path = path
        self.is_source = path.lower().endswith(SOURCE_SUFFIXES)
        self.is_specific = platforms.is_specific(path)
        self.section = section
        self._scopes: dict[int, Scope] = {}
        self._entities: dict[str, list[Entity]] = {}

    def scope(self, number: int) -> Scope:
        if (scope := self._scopes.get(number)) is None:
            strings = self.section().strings
            record = terms.decode_scope(strings[number] or terms.scope(NAMESPACE, -1))
            scope = self._scopes.setdefault(number, Scope(self, number, record))
        return scope

    def note(self, number: int) -> Term:
        term: Term = terms.decode_term(self.section().strings[number])
        return term

    def entities(self, name: str) -> list[Entity]:
        if (found := self._entities.get(name)) is None:
            found = self._entities.setdefault(name, [Entity(self, each) for each in self.section().named(name)])
        return found

    def members(self, scope: Scope) -> list[Entity]:
        """In the order of the text."""
        names = {each.name for each in self.section() if each.container.endswith(scope.name)}
        found = [entity for name in names for entity in self.entities(name) if entity.home is scope]
        return sorted(found, key=lambda entity: entity.declaration.offset)

    def __repr__(self) -> str:
        return self.path


class Scope:
    __slots__ = (
        "chain", "flags", "home", "in_macro", "internal", "key", "kind", "name", "number", "parent", "path", "record",
        "unit",
    )  # fmt: skip

    def __init__(self, unit: Unit, number: int, record: terms.ScopeRecord) -> None:
        self.unit, self.number, self.record = unit, number, record
        self.kind, self.name, self.flags = record.kind, record.name, record.flags
        self.parent: Scope | None = unit.scope(record.parent) if record.parent >= 0 else unit.host()
        self.chain: object = None  # the lookup's memo
        parent = self.parent
        self.home: Scope = (
            parent.home if parent and (record.flags & _TRANSPARENT or not number) else self
        )  # where its names go
        self.path: str = parent.path if parent else ""  # of the namespace that it is, or is in
        self.key: str = parent.key if parent else ""  # the same for its twin in another branch of a conditional
        self.internal: bool = bool(
            parent
            and (
                parent.internal or (self.kind is NAMESPACE and number and not self.name and not self.flags & Flag.LATE)
            )
        )
        self.in_macro: bool = self.kind is MACRO or bool(parent and parent.in_macro)
        if self.kind is NAMESPACE:
            if self.name:
                self.key = self.path = f"{self.path}::{self.name}" if self.path else self.name
        elif self.kind is not METHOD:
            special = "" if record.specialises is None else repr(record.specialises)
            qualifier = "" if record.qualifier is None else repr(record.qualifier)
            self.key = f"{self.key}::{qualifier}{self.name or number}{special}"

    def __repr__(self) -> str:
        names, scope = [], cast("Scope | None", self)
        while scope:
            names += [scope.name] if scope.name else []
            scope = scope.parent
        lead = "a block in " if self.kind is BLOCK else ""
        return lead + ("::".join(reversed(names)) or "the global namespace")


class Entity:
    """One declaration."""

    __slots__ = (
        "declaration", "detail", "flags", "home", "kind", "name", "namespace", "qualifier", "scope", "spelt", "symbol",
        "type", "unit",
    )  # fmt: skip

    def __init__(self, unit: Unit, declaration: Declaration) -> None:
        self.unit, self.declaration = unit, declaration
        self.name, self.kind = declaration.name, declaration.kind
        self.detail: terms.Detail = terms.decode_detail(declaration.detail)
        self.flags: int = self.detail.flags
        self.scope = unit.scope(self.detail.scope)
        self.spelt: Site | None = None  # its place, if that is in another file
        self.symbol: object = None  # memos
        self.type: object = None
        self.qualifier: Term = None  # `A` in `void A::f() {}`, which no lookup finds: it finds the declaration in `A`
        if self.detail.inner > 0 and self.detail.inner != self.detail.scope:
            self.qualifier = unit.scope(self.detail.inner).record.qualifier
        self.home: Scope | None = self.scope.home
        self.namespace: str | None = None
        if self.qualifier is not None or self.flags & Flag.UNNAMED:
            self.home = None
        elif self.scope.home.kind is NAMESPACE or (self.flags & _OUTWARD and not self.scope.in_macro):
            self.namespace, self.home = self.scope.path, None
        elif self.flags & _C and (self.kind in TAG_KINDS or self.kind is Kind.ENUMERATOR) and self._only_in_structs():
            self.namespace = self.scope.path

    def _only_in_structs(self) -> bool:
        scope: Scope | None = self.scope.home
        while scope and scope.kind is CLASS:
            scope = scope.parent
        return scope is not None and scope.kind is NAMESPACE

    @property
    def inner(self) -> Scope:
        return self.unit.scope(self.detail.inner) if self.detail.inner >= 0 else self.scope

    def __repr__(self) -> str:
        container = self.declaration.container
        return f"{self.kind} {container}{'::' if container else ''}{self.name} in {self.unit.path}"
