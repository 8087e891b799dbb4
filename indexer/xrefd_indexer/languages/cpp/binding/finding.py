"""What a name finds among the declarations of one scope, and the explanation of a lookup."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from enum import IntEnum, auto

from xrefd_indexer.languages.base import Index, Trace
from xrefd_indexer.languages.cpp.binding.meanings import (
    FOREIGN,
    Bindings,
    Env,
    Found,
    Hit,
    Meaning,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.units import (
    TAG_KINDS,
    TYPE_KINDS,
    Entity,
    Unit,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.visibility import Visibility
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import Kind

tracer: ContextVar[Trace | None] = ContextVar("tracer", default=None)
pending_entities: ContextVar[tuple[Entity, ...]] = ContextVar(
    "pending", default=()
)  # whose targets are being looked up


def say(line: Callable[[], str]) -> None:
    """Add to the explanation, if one was asked for."""
    if trace := tracer.get():
        trace(line())


class Want(IntEnum):
    ANY = auto()
    TYPE = auto()  # or a namespace
    TAG = auto()


_NAMELESS = frozenset({Kind.CONSTRUCTOR, Kind.DESTRUCTOR})


class Finding(Visibility, ABC):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._imports: dict[Hit, Meaning] = {}

    @abstractmethod
    def resolve(self, term: Term, env: Env) -> Meaning:
        """What a name finds."""

    @abstractmethod
    def type_of(self, term: Term, env: Env) -> Meaning: ...

    @abstractmethod
    def complete(self, type_: Meaning, viewer: Unit) -> Meaning:
        """The definition of an incomplete class."""

    def found(
        self, entities: list[Entity], bindings: Bindings, want: Want, asker: Unit | None = None
    ) -> Meaning | None:
        hits: list[Hit] = []
        imported: list[Hit] = []
        outside: Meaning | None = None
        if len(entities) > 1:
            entities = self.nearest_first(entities, asker or entities[0].unit)
        for entity in entities:
            if entity.kind is Kind.IMPORT:
                target = self.imported(Hit(entity, bindings))
                if isinstance(target, Found):
                    imported += target.hits
                else:
                    outside = target
            elif entity.kind not in _NAMELESS:
                hits.append(Hit(entity, bindings))
        hits += imported
        if len(hits) > 1 or want is not Want.ANY:
            hits = _preferred(hits, want)
        if hits:
            return Found(tuple(hits))
        return Found((Hit(entities[0], bindings),)) if outside is not None and want is not Want.TAG else None

    def imported(self, hit: Hit) -> Meaning:
        """What a using-declaration names."""
        if (target := self._imports.get(hit)) is None:
            entity, pending = hit.entity, pending_entities.get()
            if entity in pending:
                return FOREIGN
            token = pending_entities.set((*pending, entity))
            try:
                target = self.resolve(entity.detail.type, Env(entity.scope, entity.unit, hit.bindings))
            finally:
                pending_entities.reset(token)
            self._imports[hit] = target
        return target


def _preferred(hits: list[Hit], want: Want) -> list[Hit]:
    """A tag is hidden by any other kind of name, and a declaration of it by its definition."""
    if want is not Want.ANY:
        kinds = TAG_KINDS if want is Want.TAG else TYPE_KINDS
        hits = [hit for hit in hits if hit.entity.kind in kinds]
    if len(hits) < 2:
        return hits
    hits = [hit for hit in hits if not hit.entity.flags & Flag.WEAK] or hits
    hits = [hit for hit in hits if hit.entity.kind not in TAG_KINDS] or hits
    if hits[0].entity.kind in TAG_KINDS and any(
        h.entity.declaration.defines and h.entity.detail.specialises is None for h in hits
    ):
        hits = [hit for hit in hits if hit.entity.declaration.defines or hit.entity.detail.template]
    return list(dict.fromkeys(hits))
