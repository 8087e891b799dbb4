"""Looking up a name outwards through blocks, classes and namespaces."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.finding import (
    Want,
    pending_entities,
    say,
)
from xrefd_indexer.languages.cpp.binding.listed import listed
from xrefd_indexer.languages.cpp.binding.meanings import (
    UNKNOWN,
    Class,
    Env,
    Foreign,
    Found,
    Meaning,
    Namespace,
    Unknown,
    bare,
    holds,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.members import Members
from xrefd_indexer.languages.cpp.binding.units import (
    CLASS,
    ENUM,
    METHOD,
    NAMESPACE,
    Entity,
    Scope,
    Unit,
    is_fragment,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY, Range
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import Kind

Step = Scope | Class | str  # a block or a class where it is written, a class named by a qualifier, or a namespace


class Lookup(Members):
    """A failed lookup is `Foreign` if the name must be from outside the workspace, and otherwise `Unknown`."""

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._unit_directives: dict[Unit, dict[str, list[Entity]]] = {}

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
                entities = [e for e in entities if not (e.flags & Flag.STATIC and e.kind is Kind.VARIABLE and not path)]
            if at and not at.in_macro and any(each.flags & Flag.LATE for each in entities):
                later = later or entities
                entities = [
                    e for e in entities if not (e.flags & Flag.LATE and e.unit is unit and e.scope.number > at.number)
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
            pending = pending_entities.get()
            if directive in pending:
                return UNKNOWN
            token = pending_entities.set((*pending, directive))
            try:
                target = self.type_of(directive.detail.type, Env(directive.scope, directive.unit))
            finally:
                pending_entities.reset(token)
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


def _leads_with(term: Term, name: str) -> bool:
    while isinstance(term, terms.Qualified):
        if term.name == name:
            return True
        term = term.qualifier
    return isinstance(term, terms.TypeName) and term.name == name
