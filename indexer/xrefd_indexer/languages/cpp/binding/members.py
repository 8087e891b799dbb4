"""Looking up a member in a class and its bases."""

from __future__ import annotations

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.finding import (
    Finding,
    Want,
    say,
)
from xrefd_indexer.languages.cpp.binding.listed import included_file, listed, names_from
from xrefd_indexer.languages.cpp.binding.meanings import (
    FOREIGN,
    UNKNOWN,
    Class,
    Env,
    Foreign,
    Found,
    Hit,
    Incomplete,
    Meaning,
    Unknown,
    bare,
    holds,
    spelling,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.units import (
    CLASS,
    TAG_KINDS,
    Entity,
    Scope,
    Unit,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY
from xrefd_indexer.languages.cpp.terms import Flag
from xrefd_indexer.model import Kind

_DEEPEST = 24  # of bases, which a template can make without end


class Members(Finding):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._members: dict[tuple[Class, str, Want], Meaning | None] = {}
        self._bases: dict[Class, tuple[Meaning, ...]] = {}

    def included(self, inclusion: Entity) -> Unit | None:
        file = included_file(self.index, inclusion)
        return None if file is None else self.unit(file)

    def member_of(self, owner: Meaning, name: str, viewer: Unit, want: Want = Want.ANY) -> Meaning:
        owner = self.complete(bare(owner), viewer)
        if isinstance(owner, Class):
            say(lambda: f"the owner of {name} is {spelling(owner)}, in {owner.scope.unit}")
            found = self.member(owner, name, want)
            if not isinstance(found, Found):
                found = self._in_twins(owner, name, viewer, want) or found
            return found or (Foreign(name) if owner.scope.unit.file == LIBRARY else Unknown(name))
        say(lambda: f"the owner of {name} is {spelling(owner)}, which is {type(owner).__name__.lower()}")
        if (
            isinstance(owner, Unknown)
            and owner.hint
            and isinstance(found := self.member_of(owner.hint, name, viewer, want), Found)
        ):
            return Found(found.hits, certain=False)
        return Foreign(name) if isinstance(owner, (Foreign, Incomplete)) else Unknown(name)

    def _in_twins(self, owner: Class, name: str, viewer: Unit, want: Want) -> Found | None:
        """Look in the class's definitions for other platforms, and in its specialisations if any could be meant."""
        scope = owner.scope
        if not scope.name or not scope.parent or scope.unit.file == LIBRARY:
            return None
        vague = holds(owner, Unknown)
        twins = [*scope.unit.entities(scope.name), *self.table(scope.name, viewer).namespaces.get(scope.path, ())]
        for twin in twins:
            other = twin.kind in TAG_KINDS and twin.detail.inner >= 0 and twin.inner is not scope
            if other and twin.scope.key == scope.parent.key and (twin.detail.specialises is None or vague):
                found = self.member(Class(twin.inner, owner.bindings), name, want)
                if isinstance(found, Found):
                    return Found(found.hits, certain=twin.detail.specialises is None)
        return None

    def member(self, owner: Class, name: str, want: Want = Want.ANY, below: tuple[Class, ...] = ()) -> Meaning | None:
        """None if the class certainly has no such member."""
        key = owner, name, want
        if key in self._members:
            return self._members[key]
        scope = owner.scope
        entities = scope.unit.entities(name)
        found: Meaning | None = None
        if entities:
            own = [
                e
                for e in entities
                if e.home is scope or (e.scope is scope and e.qualifier is None and not e.flags & Flag.FRIEND)
            ]
            if name == scope.name and scope.kind is CLASS and not entities[0].flags & Flag.C:
                own = [e for e in entities if e.detail.inner == scope.number and e.kind in TAG_KINDS] + [
                    e for e in own if e.kind is Kind.FIELD
                ]
            found = self.found(own, owner.bindings, want)
        if found is None and scope.unit.entities(terms.INCLUSION):
            found = self.found(self.included_members(scope, name), owner.bindings, want)
        if found is None and scope.record.bases:
            found = self._inherited(owner, name, want, below)
        self._members[key] = found
        return found

    def _inherited(self, owner: Class, name: str, want: Want, below: tuple[Class, ...]) -> Meaning | None:
        found: Found | None = None
        otherwise: Meaning | None = None
        for base in self.bases(owner):
            if not isinstance(base, Class):
                otherwise = UNKNOWN if isinstance(base, Unknown) else otherwise or FOREIGN
            elif base != owner and base not in below and len(below) < _DEEPEST:
                inherited = self.member(base, name, want, (*below, owner))
                if not isinstance(inherited, Found):
                    otherwise = otherwise or inherited or (FOREIGN if base.scope.unit.file == LIBRARY else None)
                elif found is None or self._dominates(inherited.hits[0], found.hits[0]):
                    found = inherited
        return found or otherwise

    def _dominates(self, a: Hit, b: Hit) -> bool:
        """In a diamond, a member hides one of its own bases along every path."""
        home = a.entity.home
        return home is not None and any(
            base.scope is b.entity.home for base in self.ancestors(Class(home, a.bindings))[1:]
        )

    def included_members(self, scope: Scope, name: str) -> list[Entity]:
        """Those that an `#include` within a class or an enumeration adds."""
        inclusions = [each for each in scope.unit.entities(terms.INCLUSION) if scope in (each.scope, each.scope.home)]
        fragments = filter(None, map(self.included, inclusions))
        written = [entity for fragment in fragments for entity in fragment.entities(name) if not entity.scope.number]
        return written or [entity for inclusion in inclusions for entity in listed(self.index, inclusion, name)]

    def listed_from(self, stem: str, unit: Unit) -> list[Entity]:
        """What the includers of a list make from one of its arguments."""
        own = self.inclusions(unit, terms.LISTING) or self.inclusions(unit)
        return [entity for each in own for name in names_from(each, stem) for entity in listed(self.index, each, name)]

    def bases(self, owner: Class) -> tuple[Meaning, ...]:
        if (found := self._bases.get(owner)) is None:
            scope = owner.scope
            env = Env(scope.parent or scope, scope.unit, owner.bindings)
            found = tuple(self.complete(bare(self.type_of(base, env)), scope.unit) for base in scope.record.bases)
            self._bases[owner] = found
        return found

    def ancestors(self, owner: Class) -> list[Class]:
        """The class, then its bases, nearest first."""
        found = [owner]
        for each in found:
            for base in self.bases(each) if each.scope.record.bases else ():
                if isinstance(base, Class) and base not in found and len(found) < 4 * _DEEPEST:
                    found.append(base)
        return found
