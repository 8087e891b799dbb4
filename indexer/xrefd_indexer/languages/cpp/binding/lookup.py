"""Name lookup: through blocks, classes and their bases, and namespaces."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from enum import IntEnum, auto

from xrefd_indexer.languages.base import Trace
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.listed import included_file, listed, names_from
from xrefd_indexer.languages.cpp.binding.meanings import (
    FOREIGN,
    UNKNOWN,
    Bindings,
    Class,
    Env,
    Foreign,
    Found,
    Hit,
    Incomplete,
    Meaning,
    Namespace,
    Unknown,
    bare,
    holds,
    spelling,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.units import (
    CLASS,
    ENUM,
    METHOD,
    NAMESPACE,
    TAG_KINDS,
    TYPE_KINDS,
    Entity,
    Scope,
    Unit,
    is_fragment,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY, Range, Visibility
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import Kind

tracer: ContextVar[Trace | None] = ContextVar("tracer", default=None)


def say(line: Callable[[], str]) -> None:
    """Add to the explanation, if one was asked for."""
    if trace := tracer.get():
        trace(line())


class Want(IntEnum):
    ANY = auto()
    TYPE = auto()  # or a namespace
    TAG = auto()


Step = Scope | Class | str  # a block or a class where it is written, a class named by a qualifier, or a namespace
_DEEPEST = 24  # of bases, which a template can make without end
_NAMELESS = frozenset({Kind.CONSTRUCTOR, Kind.DESTRUCTOR})
_WEAK, _STATIC, _LATE = Flag.WEAK, Flag.STATIC, Flag.LATE


class Lookup(Visibility, ABC):
    """A failed lookup is `Foreign` if the name must be from outside the workspace, and otherwise `Unknown`."""

    def init_lookup(self) -> None:
        self._members: dict[tuple[Class, str, Want], Meaning | None] = {}
        self._bases: dict[Class, tuple[Meaning, ...]] = {}
        self._unit_directives: dict[Unit, dict[str, list[Entity]]] = {}
        self._imports: dict[Hit, Meaning] = {}

    @abstractmethod
    def resolve(self, term: Term, env: Env) -> Meaning:
        """What a name finds."""

    @abstractmethod
    def type_of(self, term: Term, env: Env) -> Meaning: ...

    @abstractmethod
    def complete(self, type_: Meaning, viewer: Unit) -> Meaning:
        """The definition of an incomplete class."""

    # Unqualified names

    def lookup(self, name: str, env: Env, want: Want, reaches: Iterable[Range] = Range) -> Meaning:
        unit, chain = env.scope.unit, self.chain(env.scope)
        missing: Meaning = UNKNOWN if env.scope.in_macro else Foreign(name)
        deferred: Meaning | None = None
        paths: list[str] = []
        for step in chain:
            if type(step) is str:
                paths.append(step)
                continue
            if isinstance(step, Scope) and step.kind is not CLASS:
                found = self._in_block(step, name, env, want)
            else:
                owner = Class(step, env.bindings) if isinstance(step, Scope) else step
                assert isinstance(owner, Class)
                found = self.member(owner, name, want)
                if owner.scope.record.template and isinstance(found, Found) and self._via_dependent_base(owner, found):
                    deferred, found = deferred or found, None
            if isinstance(found, (Found, Namespace)):
                return found
            say(lambda step=step: f"{name} is not in {step.scope if isinstance(step, Class) else step}")  # type: ignore[misc]
        for reach in reaches:
            if found := self.in_namespaces(paths, name, unit, want, reach, env.scope):
                say(lambda reach=reach: f"{name} is found among: {reach.name.lower()}")  # type: ignore[misc]
                return found
            say(lambda: f"{name} is not in {', '.join(path or '::' for path in paths)}")
            if deferred:
                return deferred
        return missing

    def _via_dependent_base(self, owner: Class, found: Found) -> bool:
        """C++ does not look in such a base for an unqualified name, though some compilers do as a last resort."""
        hit = found.hits[0]
        return (
            hit.entity.scope.home is not owner.scope
            and any(holds(argument, Unknown) for _, argument in hit.bindings)
            and not any(imported.home is owner.scope for imported in owner.scope.unit.entities(hit.entity.name))
            and hit.entity.inner is not owner.scope
        )

    def chain(self, scope: Scope) -> Sequence[Step]:
        """Where to look from a scope, in order."""
        if scope.chain is None:
            scope.chain = self._chain(scope)
        return scope.chain  # type: ignore[return-value]

    def _chain(self, scope: Scope) -> Sequence[Step]:
        if scope.parent is None:
            inclusions = (
                self.inclusions(scope.unit) if is_fragment(scope.unit.path) and scope.unit.file != LIBRARY else []
            )
            return self.chain(inclusions[0].scope) if inclusions else ("",)
        rest = self.chain(scope.parent)
        if scope.kind is NAMESPACE:
            return (scope.path, *rest) if scope.name else rest
        own: list[Step] = [] if scope.kind is METHOD else [scope]
        if scope.kind is METHOD and scope.record.qualifier is not None:
            owner = self.owner(scope.record.qualifier, scope.parent)
            if isinstance(owner, Class):
                outer_steps = self.chain(owner.scope)
                own += [
                    Class(s, owner.bindings) if isinstance(s, Scope) and s.kind is CLASS else s for s in outer_steps
                ]
            elif isinstance(owner, Namespace):
                words = owner.path.split("::")
                own += ["::".join(words[:count]) for count in range(len(words), 0, -1)]
        inner = [step for step in own if not isinstance(step, str)]
        paths = dict.fromkeys(step for step in (*own, *rest) if isinstance(step, str))
        return (*inner, *(s for s in rest if not isinstance(s, str)), *sorted(paths, key=lambda path: not path))

    def owner(self, qualifier: Term, scope: Scope) -> Meaning:
        """The class or namespace that a qualifier names."""
        return self.complete(bare(self.type_of(qualifier, Env(scope, scope.unit))), scope.unit)

    def included(self, inclusion: Entity) -> Unit | None:
        file = included_file(self.index, inclusion)
        return None if file is None else self.unit(file)

    def _in_block(self, scope: Scope, name: str, env: Env, want: Want) -> Meaning | None:
        own = [
            e
            for e in scope.unit.entities(name)
            if e.home is scope or (e.scope is scope is not e.home and scope.kind is ENUM)
        ]
        if found := self.found(own, env.bindings, want):
            return found
        for directive in scope.unit.entities(terms.DIRECTIVE):
            if directive.home is scope and scope.parent:
                target = self.type_of(directive.detail.type, Env(scope.parent, scope.unit))
                if isinstance(found := self.qualified(target, name, env, want, self.NEAR), (Found, Namespace)):
                    return self._nearer_than(target, name, scope, want) or found
        return None

    def _nearer_than(self, used: Meaning, name: str, block: Scope, want: Want) -> Meaning | None:
        """A using-directive's names appear in the namespace that holds both it and its target, so others hide them."""
        if not isinstance(used, Namespace) or block.parent is None:
            return None
        for step in self.chain(block.parent):
            if isinstance(step, str) and step and not f"{used.path}::".startswith(f"{step}::"):
                found = self.in_namespaces((step,), name, block.unit, want, Range.INCLUDED)
            else:
                owner = Class(step) if isinstance(step, Scope) and step.kind is CLASS else step
                found = self.member(owner, name, want) if isinstance(owner, Class) else None
            if isinstance(found, (Found, Namespace)):
                return found
        return None

    # Namespaces

    def in_namespaces(
        self, paths: Sequence[str], name: str, unit: Unit, want: Want, reach: Range, at: Scope | None = None
    ) -> Meaning | None:
        """Look in each of some namespaces in turn, and in those that it uses."""
        table = self.table(name, unit, reach).namespaces
        maybe_namespace = want is not Want.TAG and self.may_be_namespace(name, unit, reach)
        if not table and not maybe_namespace:
            return self._in_lists(paths, name, unit, want) if reach is Range.INCLUDED else None
        settled = not maybe_namespace and len(table) == 1 and next(iter(table)) in paths and reach is Range.INCLUDED
        later: list[Entity] = []  # declared after the use, which only a template may do
        for path in paths:
            entities: list[Entity] = []
            for used in (path,) if settled else self._used(path, unit, name):
                entities += table.get(used, ())
                inner = f"{used}::{name}" if used else name
                if maybe_namespace and not entities and self.has_namespace(inner, unit, reach):
                    return Namespace(inner)
            if reach is Range.WORKSPACE:
                entities = [e for e in entities if not (e.flags & _STATIC and e.kind is Kind.VARIABLE and not path)]
            if at and not at.in_macro and any(each.flags & _LATE for each in entities):
                later = later or entities
                entities = [
                    e for e in entities if not (e.flags & _LATE and e.unit is unit and e.scope.number > at.number)
                ]
            if entities and (found := self.found(entities, (), want, unit)):
                return found
        return self.found(later, (), want, unit) if later else None

    def _in_lists(self, paths: Sequence[str], name: str, unit: Unit, want: Want) -> Meaning | None:
        listings = self.table(terms.LISTING, unit).namespaces
        return self.found(
            [e for path in paths for each in listings.get(path, ()) for e in listed(self.index, each, name)], (), want
        )

    def _used(self, path: str, unit: Unit, name: str) -> Iterable[str]:
        """A namespace, and those that using-directives and `inline` make part of it."""
        directives = self._directives_seen_by(unit)
        seen = [path]
        for each in seen:
            for directive in directives.get(each, ()):
                if directive.type is None and _leads_with(directive.detail.type, name):
                    continue  # finding its target is what has led here
                if isinstance(target := self._directive_target(directive), Namespace) and target.path not in seen:
                    seen.append(target.path)
        return seen

    def _directive_target(self, directive: Entity) -> Meaning:
        if directive.type is None:
            pending = _pending.get()
            if directive in pending:
                return UNKNOWN
            token = _pending.set((*pending, directive))
            try:
                target = self.type_of(directive.detail.type, Env(directive.scope, directive.unit))
            finally:
                _pending.reset(token)
            if pending and not isinstance(target, Namespace):
                return target
            directive.type = target
        return directive.type  # type: ignore[return-value]

    def _directives_seen_by(self, unit: Unit) -> dict[str, list[Entity]]:
        if (found := self._unit_directives.get(unit)) is None:
            found = self._unit_directives[unit] = self.table(terms.DIRECTIVE, unit).namespaces
        return found

    def qualified(self, owner: Meaning, name: str, env: Env, want: Want, reaches: Iterable[Range] = Range) -> Meaning:
        unit = env.scope.unit
        if isinstance(owner, Namespace):
            for reach in reaches:
                if found := self.in_namespaces((owner.path,), name, unit, want, reach):
                    return found
                if self.library_has(owner.path):
                    break
            return Foreign(name)
        return self.member_of(owner, name, unit, want)

    def library_has(self, path: str) -> bool:
        return terms.namespace_keys(path)[1] in self._library_names

    # Classes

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
            if twin.kind in TAG_KINDS and twin.detail.inner >= 0 and twin.inner is not scope:
                if twin.scope.key == scope.parent.key and (twin.detail.specialises is None or vague):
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

    # Choosing among the declarations of one scope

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
                target = self._imported(Hit(entity, bindings))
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

    def _imported(self, hit: Hit) -> Meaning:
        """What a using-declaration names."""
        if (target := self._imports.get(hit)) is None:
            entity, pending = hit.entity, _pending.get()
            if entity in pending:
                return FOREIGN
            token = _pending.set((*pending, entity))
            try:
                target = self.resolve(entity.detail.type, Env(entity.scope, entity.unit, hit.bindings))
            finally:
                _pending.reset(token)
            self._imports[hit] = target
        return target


_pending: ContextVar[tuple[Entity, ...]] = ContextVar("pending", default=())


def _leads_with(term: Term, name: str) -> bool:
    while isinstance(term, terms.Qualified):
        if term.name == name:
            return True
        term = term.qualifier
    return isinstance(term, terms.TypeName) and term.name == name


def _preferred(hits: list[Hit], want: Want) -> list[Hit]:
    """A tag is hidden by any other kind of name, a declaration of it by its definition, and the library by the workspace."""
    if want is not Want.ANY:
        kinds = TAG_KINDS if want is Want.TAG else TYPE_KINDS
        hits = [hit for hit in hits if hit.entity.kind in kinds]
    if len(hits) < 2:
        return hits
    hits = [hit for hit in hits if not hit.entity.flags & _WEAK] or hits
    hits = [hit for hit in hits if hit.entity.kind not in TAG_KINDS] or hits
    if hits[0].entity.kind in TAG_KINDS and any(
        h.entity.declaration.defines and h.entity.detail.specialises is None for h in hits
    ):
        hits = [hit for hit in hits if hit.entity.declaration.defines or hit.entity.detail.template]
    return list(dict.fromkeys(hits))
