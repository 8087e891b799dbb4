"""Types from their declarations: template arguments, specialisations, deduction, and incomplete classes."""

from __future__ import annotations

from collections.abc import Sequence

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.finding import Want
from xrefd_indexer.languages.cpp.binding.lookup import Lookup
from xrefd_indexer.languages.cpp.binding.meanings import (
    UNKNOWN,
    Bindings,
    Class,
    Const,
    Constant,
    Env,
    Foreign,
    Found,
    Function,
    Hit,
    Incomplete,
    Meaning,
    Namespace,
    Pack,
    Pointer,
    Reference,
    Slot,
    Unknown,
    bare,
    class_name,
    holds,
    parts,
    spelling,
    template_arguments,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.units import TAG_KINDS, Entity, Scope, Unit
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY, Range
from xrefd_indexer.languages.cpp.terms import TemplateParameter, Term
from xrefd_indexer.model import Kind

Deduced = dict[str, Meaning]


class Templates(Lookup):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._types: dict[Hit, Meaning] = {}
        self._instances: dict[tuple[tuple[Hit, ...], tuple[Meaning, ...]], Meaning] = {}
        self._definitions: dict[tuple[str, str | Scope, Unit], list[Entity]] = {}

    def declared_type(self, hit: Hit) -> Meaning:
        """The type of a variable, the result of a function, or the target of an alias."""
        if (type_ := self._types.get(hit)) is None:
            entity = hit.entity
            env = Env(entity.inner, entity.unit, hit.bindings)
            if _is_named(entity.detail.type, entity.name) and entity.kind is Kind.TYPEDEF:
                env = Env(entity.scope.parent or self.library.scope(0), entity.unit, hit.bindings)  # `typedef T T;`
            type_ = self._types[hit] = self.type_of(entity.detail.type, env)
        return type_

    def named_type(self, found: Found) -> Meaning:
        """The type that some declarations declare, before any template arguments."""
        hit = found.hits[0]
        entity = hit.entity
        if entity.kind is Kind.NAMESPACE and entity.detail.inner >= 0:
            return Namespace(entity.inner.path)
        if entity.kind not in TAG_KINDS:
            return self.declared_type(hit)
        if entity.detail.inner < 0 or len(found.hits) > 1:
            hit = _primary(found.hits)
            entity = hit.entity
        if entity.detail.inner >= 0:
            return Class(entity.inner, hit.bindings)
        return Incomplete(entity.name, entity.home or entity.scope.path, entity.unit, None, hit.bindings)

    def instantiate(self, found: Found, arguments: tuple[Meaning, ...]) -> Meaning:
        key = found.hits, arguments
        if (type_ := self._instances.get(key)) is None:
            type_ = self._instances[key] = self._instantiate(found.hits, arguments)
        return type_

    def _instantiate(self, hits: tuple[Hit, ...], arguments: tuple[Meaning, ...]) -> Meaning:
        primary = _primary(hits)
        entity = primary.entity
        if entity.kind in TAG_KINDS and entity.detail.specialises is not None and len(hits) == 1:
            return self._from_within(primary, arguments)
        with_defaults = max(
            (h.entity for h in hits if h.entity.detail.specialises is None), key=_defaults, default=entity
        )
        arguments = self._filled(with_defaults, arguments, primary.bindings)
        if len(hits) > 1 and (special := self._specialisation(hits, arguments)):
            return special
        bindings = (*paired(entity.detail.template, arguments), *primary.bindings)
        if entity.kind not in TAG_KINDS:
            return self.declared_type(Hit(entity, bindings))
        if entity.detail.inner >= 0:
            return Class(entity.inner, bindings)
        return Incomplete(entity.name, entity.home or entity.scope.path, entity.unit, arguments, primary.bindings)

    def _from_within(self, specialisation: Hit, arguments: tuple[Meaning, ...]) -> Meaning:
        """`Foo<int>` within a specialisation of `Foo`, whose own name hides the template; or of an outside template."""
        entity = specialisation.entity
        found = self.lookup(entity.name, Env(entity.scope, entity.unit), Want.TYPE)
        if isinstance(found, Found) and len(found.hits) > 1:
            return self.instantiate(found, arguments)
        return self._specialisation((specialisation,), arguments) or Foreign(entity.name, arguments)

    def _filled(self, template: Entity, arguments: tuple[Meaning, ...], outer: Bindings) -> tuple[Meaning, ...]:
        parameters = template.detail.template
        for parameter in parameters[len(arguments) :]:
            if parameter.pack:
                break
            env = Env(template.scope, template.unit, (*paired(parameters, arguments), *outer))
            arguments = (*arguments, self.type_of(parameter.default, env))
        return arguments

    def _specialisation(self, hits: Sequence[Hit], arguments: tuple[Meaning, ...]) -> Meaning | None:
        best: tuple[int, Hit, Deduced] | None = None
        for hit in hits:
            entity = hit.entity
            if entity.detail.specialises is None or entity.detail.inner < 0 or entity.kind not in TAG_KINDS:
                continue
            env = Env(entity.scope, entity.unit, (*slots(entity.detail.template), *hit.bindings))
            patterns = self.type_list(entity.detail.specialises, env)
            deduced: Deduced = {}
            given = arguments if any(isinstance(p, Pack) for p in patterns) else arguments[: len(patterns)]
            if self.match_all(patterns, given, deduced):
                weight = sum(map(_size, patterns)) - len(deduced)
                if best is None or weight > best[0]:
                    best = weight, hit, deduced
        return best and Class(best[1].entity.inner, (*best[2].items(), *best[1].bindings))

    def type_list(self, listed: Sequence[object], env: Env) -> tuple[Meaning, ...]:
        """Template arguments or parameter types, with known packs spread out."""
        types: list[Meaning] = []
        for term in listed:
            type_ = self.type_of(term, env)  # type: ignore[arg-type]
            if isinstance(type_, Pack) and not holds(type_, Slot):
                types += type_.items
            else:
                types.append(type_)
        return tuple(types)

    # Deduction

    def match_all(self, patterns: Sequence[Meaning], types: Sequence[Meaning], deduced: Deduced) -> bool:
        for position, pattern in enumerate(patterns):
            if isinstance(pattern, Pack) and pattern.items and isinstance(slot := bare(pattern.items[0]), Slot):
                deduced[slot.name] = Pack(tuple(types[position:]))
                return True
            if position >= len(types) or not self.match(pattern, types[position], deduced):
                return False
        return len(types) == len(patterns)

    def match(self, pattern: Meaning, type_: Meaning, deduced: Deduced) -> bool:
        """Whether a type is a pattern with some types in its slots. A type that is unknown is not."""
        if isinstance(pattern, Slot):
            earlier = deduced.setdefault(pattern.name, type_)
            return earlier is type_ or spelling(earlier) == spelling(type_) or isinstance(type_, Unknown)
        if isinstance(pattern, Unknown) or isinstance(type_, Unknown):
            return False
        if isinstance(pattern, (Pointer, Const, Reference, Function)):
            return type(type_) is type(pattern) and self.match_all(parts(pattern), parts(type_), deduced)
        if isinstance(pattern, Constant):
            return isinstance(type_, Constant) and _number(pattern.text) == _number(type_.text)
        if class_name(pattern) != class_name(type_):
            return False
        mine, theirs = template_arguments(pattern), template_arguments(type_)
        if isinstance(pattern, Class) and isinstance(type_, Class) and pattern.scope is not type_.scope:
            return True  # one is a specialisation, whose arguments are not kept
        if isinstance(pattern, Class) and any(p.pack for p in pattern.scope.record.template) and holds(pattern, Slot):
            mine = (*mine[:-1], Pack(mine[-1:])) if mine and isinstance(mine[-1], Slot) else mine
            return self.match_all(mine, theirs, deduced)
        return all(self.match(a, b, deduced) or isinstance(a, Unknown) for a, b in zip(mine, theirs, strict=False))

    # Incomplete classes

    def complete(self, type_: Meaning, viewer: Unit) -> Meaning:
        if type(type_) is not Incomplete:
            return type_
        definitions = self.definitions(type_, viewer)
        if not definitions:
            return type_
        found = Found(tuple(Hit(entity, type_.bindings) for entity in definitions))
        return self.named_type(found) if type_.arguments is None else self.instantiate(found, type_.arguments)

    def definitions(self, type_: Incomplete, viewer: Unit) -> list[Entity]:
        """Those that a file sees, or else the workspace's, nearest to the declaration first."""
        key = type_.name, type_.owner, viewer
        if (found := self._definitions.get(key)) is None:
            found = self._definitions[key] = self._find_definitions(type_, viewer)
        return found or (self.definitions(type_, type_.unit) if viewer is not type_.unit else [])

    def _find_definitions(self, type_: Incomplete, viewer: Unit) -> list[Entity]:
        name, owner = type_.name, type_.owner
        if viewer.file == LIBRARY:
            return []
        ranges = [self.seen_by(viewer, Range.INCLUDED)]
        if viewer is type_.unit:
            ranges.append(self.everything)
        for within in ranges:
            tags = [e for e in self.everywhere(name, within) if e.kind in TAG_KINDS and e.declaration.defines]
            suited = self.suited(name, {tag.unit.file for tag in tags}, viewer)
            tags = [tag for tag in tags if tag.unit.file in suited]
            found = [
                tag for tag in tags if self._belongs(tag, owner) and (tag.unit is viewer or not tag.scope.internal)
            ]
            if found and within is not ranges[0]:
                found = self._completing(found, viewer)
            if found:
                return self.nearest_first(found, viewer)
        return []

    def _completing(self, definitions: list[Entity], declarer: Unit) -> list[Entity]:
        """Of the definitions that a declaration does not see, those that it can be for."""
        closure = self.index.includes.closure
        in_headers = [each for each in definitions if not each.unit.is_source]
        aware = [each for each in definitions if declarer.file in closure(each.unit.file)]
        return [each for each in in_headers if each in aware] or in_headers or aware

    def _belongs(self, tag: Entity, owner: str | Scope) -> bool:
        if tag.qualifier is None:
            return tag.namespace == owner if isinstance(owner, str) else tag.home is owner
        named = self.owner(tag.qualifier, tag.scope)
        return (
            named == Namespace(owner) if isinstance(owner, str) else isinstance(named, Class) and named.scope is owner
        )


def paired(parameters: Sequence[TemplateParameter], arguments: Sequence[Meaning]) -> Bindings:
    pairs: list[tuple[str, Meaning]] = []
    for position, parameter in enumerate(parameters):
        if parameter.pack:
            pairs.append((parameter.name, Pack(tuple(arguments[position:]))))
        else:
            pairs.append((parameter.name, arguments[position] if position < len(arguments) else UNKNOWN))
    return tuple(pairs)


def slots(parameters: Sequence[TemplateParameter]) -> Bindings:
    return tuple((parameter.name, Slot(parameter.name)) for parameter in parameters)


def _is_named(term: Term, name: str) -> bool:
    while isinstance(term, (terms.Applied, terms.Derived, terms.Signature)):
        term = (
            term.template
            if isinstance(term, terms.Applied)
            else term.type
            if isinstance(term, terms.Derived)
            else term.result
        )
    return term == terms.TypeName(name)


def _primary(hits: Sequence[Hit]) -> Hit:
    general = [hit for hit in hits if hit.entity.detail.specialises is None] or hits
    return next((hit for hit in general if hit.entity.declaration.defines), general[0])


def _defaults(entity: Entity) -> int:
    return sum(parameter.default is not None for parameter in entity.detail.template)


def _size(pattern: Meaning) -> int:
    return 1 + sum(map(_size, parts(pattern)))


def _number(text: str) -> str:
    return {"true": "1", "false": "0"}.get(text, text)
