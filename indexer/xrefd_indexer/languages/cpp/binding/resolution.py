"""What each form of name finds: plain, qualified, a member, a macro."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.finding import Want, tracer
from xrefd_indexer.languages.cpp.binding.meanings import (
    UNKNOWN,
    Class,
    Constant,
    Env,
    Foreign,
    Found,
    Hit,
    Incomplete,
    Listed,
    Meaning,
    Namespace,
    Unknown,
    Value,
    bare,
    made_const,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.memo import Memo
from xrefd_indexer.languages.cpp.binding.operators import Operators
from xrefd_indexer.languages.cpp.binding.units import (
    CLASS,
    METHOD,
    Entity,
    Scope,
    Unit,
    is_fragment,
)
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY, Range
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import Kind


class Resolution(Operators):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._plains: Memo[tuple[str, Env, Want, bool], Meaning] = Memo()

    @abstractmethod
    def evaluate(self, term: Term, env: Env) -> Meaning: ...

    @abstractmethod
    def meaning(self, found: Meaning, env: Env) -> Meaning: ...

    def resolve(self, term: Term, env: Env, *, called: bool = False) -> Meaning:
        match term:
            case "":
                return Namespace("")
            case str():
                return self._plain(term, env, Want.ANY, called=called)
            case terms.TypeName(name):
                found = self._plain(name, env, Want.TYPE, called=called)
                return (
                    found
                    if not isinstance(found, (Foreign, Unknown))
                    else self._or(self.lookup(name, env, Want.ANY), found)
                )
            case terms.Member():
                return self._access(term, env)
            case terms.Qualified(qualifier, name):
                return self._qualified(qualifier, name, env, called=called)
            case terms.Applied(template, arguments):
                found = self.resolve(template, env, called=called)
                return self._applied(found, arguments, env)
            case terms.TagName(name):
                found = self._with_macros(
                    self.lookup(name, env, Want.TAG, self.NEAR),
                    self.macros(name, env.scope.unit, Range.INCLUDED, called=False),
                )
                return found if isinstance(found, Found) else Incomplete(name, env.scope.path, env.scope.unit)
            case terms.MacroName():
                return self._macro(term, env, called=called)
            case terms.FixtureName(name):
                return self._fixture(name, env)
            case int():
                return self.resolve(env.unit.note(term), env, called=called)
        return self.evaluate(term, env)

    @staticmethod
    def _or(found: Meaning, otherwise: Meaning) -> Meaning:
        return found if isinstance(found, Found) and found.hits[0].entity.kind is not Kind.FIELD else otherwise

    def _plain(self, name: str, env: Env, want: Want, *, called: bool) -> Meaning:
        key = name, env, want, called
        if (found := self._plains.get(key)) is None or tracer.get():
            found = self._plains.put(key, self._unqualified(name, env, want, called=called))
        return found

    def _unqualified(self, name: str, env: Env, want: Want, *, called: bool) -> Meaning:
        unit = env.scope.unit
        macros = self.macros(name, unit, Range.INCLUDED, called=called)
        if macros and not all(macro.flags & Flag.CONDITIONAL for macro in macros):
            return Found(tuple(map(Hit, macros)))
        found = self.lookup(name, env, want, self.NEAR)
        for reach in (Range.INCLUDERS, Range.WORKSPACE):
            if macros or isinstance(found, (Found, Namespace)):
                break
            macros = self.macros(name, unit, reach, called=called or want is Want.TYPE)
            found = self.lookup(name, env, want, (reach,))
        return self._with_macros(found, macros)

    @staticmethod
    def _with_macros(found: Meaning, macros: Sequence[Entity]) -> Meaning:
        """A name may be a macro in some configurations only. A declaration in a class is taken to be meant, even so."""
        if not macros or isinstance(found, Namespace):
            return found
        hits = tuple(map(Hit, macros))
        if not isinstance(found, Found) or found.hits[0].entity.unit.file == LIBRARY:
            return Found(hits)
        return Found((*found.hits, *hits)) if found.hits[0].entity.namespace is not None else found

    def macros(self, name: str, unit: Unit, reach: Range, *, called: bool) -> list[Entity]:
        """The other files' definitions that count in a file."""
        macros = self.table(name, unit, reach).macros
        if not macros:
            return macros
        inside = reach is Range.INCLUDERS  # an includer may undefine a macro after the file has used it
        macros = [
            m
            for m in macros
            if m.unit is not unit and (called or not m.flags & Flag.CALLABLE) and (inside or not m.flags & Flag.UNDONE)
        ]
        return self.nearest_first(macros, unit) if len(macros) > 1 else macros

    def _macro(self, term: terms.MacroName, env: Env, *, called: bool) -> Meaning:
        name, unit = term.name, env.unit
        own = [entity for entity in unit.entities(name) if entity.kind is Kind.MACRO]
        last = Range.INCLUDERS if is_fragment(unit.path) else Range.INCLUDED  # a fragment's own are only defaults
        if term.define < 0:
            for reach in Range:
                if macros := self.macros(name, unit, reach, called=True) or (own[:1] if reach is last else []):
                    return Found(tuple(map(Hit, macros)))
            return Foreign(name)
        own = self.nearest_first((m for m in own if term.define in (m.declaration.offset, m.detail.first)), unit)
        if env.scope.number and not called and all(macro.flags & Flag.CALLABLE for macro in own):
            return self.lookup(name, env, Want.ANY)
        if not all(macro.flags & Flag.CONDITIONAL for macro in own):
            return Found(tuple(map(Hit, own)))
        macros = [*self.macros(name, unit, last, called=True), *own]
        macros.sort(key=lambda macro: macro.flags >> terms.DOUBT)
        return self._with_macros(self.lookup(name, env, Want.ANY, self.NEAR), macros)

    def _fixture(self, name: str, env: Env) -> Meaning:
        """A class is a fixture if it is in the same file, or if it or a base is named as a test or a fixture."""
        found = self.lookup(name, env, Want.TYPE, self.NEAR)
        if isinstance(found, Found):
            if found.hits[0].entity.unit is env.unit:
                return found
            type_ = self.complete(bare(self.named_type(found)), env.unit)
            bases = (
                [base for each in self.ancestors(type_) for base in self.bases(each)]
                if isinstance(type_, Class)
                else []
            )
            names = [base.scope.name if isinstance(base, Class) else getattr(base, "name", "") for base in bases]
            if any("Test" in each or "Fixture" in each for each in (name, *names)) and (bases or "Fixture" in name):
                return found
        return Foreign(name)

    def _qualified(self, qualifier: Term, name: str, env: Env, *, called: bool) -> Meaning:
        owner = self.qualifier(qualifier, env)
        found = self.qualified(owner, name, env, Want.ANY)
        if isinstance(found, Found) and called and not isinstance(owner, Namespace):
            return Found(found.hits, self.this(env), certain=found.certain)
        return found

    def qualifier(self, term: Term, env: Env) -> Meaning:
        """What stands before `::` is a type or a namespace, whatever else has its name."""
        if isinstance(term, terms.Qualified):
            found = self.qualified(self.qualifier(term.qualifier, env), term.name, env, Want.TYPE)
            return self.as_type(self.meaning(found, env))
        return self.type_of(term, env)

    def _access(self, term: terms.Member, env: Env) -> Meaning:
        unit = env.scope.unit
        receiver = self.value(term.receiver, env)
        if term.arrow:
            receiver = self.arrow(receiver, unit)
        found = self.member_of(receiver.type, term.name, unit)
        if isinstance(found, Found):
            return Found(found.hits, receiver, certain=found.certain)
        if isinstance(bare(receiver.type), Class) and (
            macros := self.macros(term.name, unit, Range.INCLUDED, called=False)
        ):
            return Found(tuple(map(Hit, macros)))
        return found

    def _applied(self, found: Meaning, arguments: Sequence[Term], env: Env) -> Meaning:
        if isinstance(found, Found):
            return Found(found.hits, found.receiver, self.type_list(arguments, env), found.certain)
        return Foreign(found.name, self.type_list(arguments, env)) if isinstance(found, Foreign) else UNKNOWN

    @staticmethod
    def as_type(meaning: Meaning) -> Meaning:
        if type(meaning) is Value:
            return Constant(meaning.constant) if meaning.constant else UNKNOWN
        return UNKNOWN if isinstance(meaning, (Found, Listed)) else meaning

    def this(self, env: Env) -> Value | None:
        """`*this`."""
        scope: Scope | None = env.scope
        while scope and scope.kind is not METHOD and scope.kind is not CLASS:
            scope = scope.parent
        const = scope is not None and scope.kind is METHOD and scope.flags & Flag.CONST
        for step in self.chain(env.scope):
            owner = Class(step, env.bindings) if isinstance(step, Scope) and step.kind is CLASS else step
            if isinstance(owner, Class):
                return Value(made_const(owner) if const else owner)
        return None
