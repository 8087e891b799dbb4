"""The C and C++ binder: what the queries ask, in terms of lookup, evaluation and identity."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pyroaring import BitMap, FrozenBitMap

from xrefd_indexer.languages import CPP, PROTO
from xrefd_indexer.languages.base import Binder, Files, Index, Trace
from xrefd_indexer.languages.comments import comment_above
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.conversions import accepts
from xrefd_indexer.languages.cpp.binding.describing import Describing
from xrefd_indexer.languages.cpp.binding.finding import say, tracer
from xrefd_indexer.languages.cpp.binding.identity import CppSymbol
from xrefd_indexer.languages.cpp.binding.meanings import (
    Class,
    Env,
    Found,
    Incomplete,
    Namespace,
    Unknown,
)
from xrefd_indexer.languages.cpp.binding.units import FUNCTION_KINDS, TAG_KINDS, TYPE_KINDS, Entity, Unit
from xrefd_indexer.languages.cpp.binding.visibility import Range, remoteness
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import (
    DECLARING,
    OUTSIDE,
    UNKNOWN,
    Binding,
    Description,
    Kind,
    Link,
    Occurrence,
    Reference,
    Role,
    Site,
    Symbol,
)  # fmt: skip
from xrefd_indexer.text import WORD

_MOST_FILES = 20_000
_MOST_GUESSES = 5
_VARIABLES = (Kind.FIELD, Kind.VARIABLE)
_ALIAS = re.compile(r"[ \t]*(?:using\s+(\w+)\s*=|typedef\b[^;]*?(\w+)\s*;)")
_SPECIAL = (Kind.CONSTRUCTOR, Kind.DESTRUCTOR)


class LocalSymbol(Symbol):
    __slots__ = ("shared",)
    shared: bool  # declared in a macro's body


class CppBinder(Binder):
    language = CPP

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self.rules = Describing(index)

    @property
    def full(self) -> bool:
        return self.rules.files_read > _MOST_FILES

    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        token = tracer.set(trace) if trace else None
        try:
            return self._bind(file, occurrence)
        except RecursionError:
            say(lambda: "its declarations refer to each other in a circle")
            return UNKNOWN
        finally:
            if token:
                tracer.reset(token)

    def _bind(self, file: int, occurrence: Occurrence) -> Binding:
        rules, mark = self.rules, occurrence.context[0]
        if mark in terms.LOCALS:
            say(lambda: "it is declared in an enclosing block, parameter list or macro")
            return Binding((self._local(file, occurrence),))
        unit = rules.unit(file)
        if mark == terms.DECLARED:
            say(lambda: "it is a declaration")
            offset = int(occurrence.context[1:])
            entities = [each for each in unit.entities(occurrence.name) if each.declaration.offset == offset]
            binding = self._binding(entities)
            if entities and entities[0].kind is Kind.DESTRUCTOR and (owner := rules.class_symbol(entities[0])):
                return Binding((*binding.symbols, owner))  # the name after `~` is the class's
            return binding
        if macros := rules.only_macros(unit, occurrence):
            return self._binding(macros)
        term, env = rules.reading(unit, occurrence)
        found = rules.callee(term, env) if type(term) is terms.Call else rules.resolve(_name_in(term), env)
        if (not unit.is_source or env.scope.in_macro) and type(term) in (str, terms.TypeName):
            made = rules.made_from(occurrence.name, env)
            if made := [each for each in made if each.name == occurrence.name or not isinstance(found, Found)]:
                say(lambda: "it is an item of a list, from which a macro declares something")
                return self._binding(made)
        if isinstance(found, Found):
            entities = [hit.entity for hit in found.hits]
            overloaded = len(entities) > 1 and type(term) is not terms.Call and entities[0].kind in FUNCTION_KINDS
            binding = self._binding(entities, unit, certain=found.certain)
            return Binding(binding.symbols, certain=False) if overloaded and len(binding.symbols) > 1 else binding
        if isinstance(found, Namespace):
            return self._namespace(found.path, unit)
        if isinstance(found, Incomplete):
            return self._binding(rules.definitions(found, unit)[:1])
        return UNKNOWN if isinstance(found, Unknown) else OUTSIDE

    def _binding(self, entities: list[Entity], viewer: Unit | None = None, *, certain: bool = True) -> Binding:
        if len(entities) > 1 and entities[0].kind in TAG_KINDS:
            entities = [each for each in entities if each.detail.specialises is None] or entities
        symbols = tuple(dict.fromkeys(filter(None, map(self.rules.symbol, entities))))
        if symbols:
            say(lambda: "; ".join(map(repr, entities[:5])))
            return Binding(symbols, certain)
        dependent = any(each.kind is Kind.IMPORT and self.rules.imports_unknown(each) for each in entities)
        return UNKNOWN if dependent else OUTSIDE

    def declared(self, file: int, offset: int, name: str) -> list[Symbol]:
        """What a macro declares has no occurrence of its own at that offset."""
        entities = [each for each in self.rules.unit(file).entities(name) if each.declaration.offset == offset]
        return list(dict.fromkeys(filter(None, map(self._safely, entities))))

    def _local(self, file: int, occurrence: Occurrence) -> Symbol:
        offset = int(occurrence.context[1:].partition(" ")[0])
        kind = Kind.PARAMETER if occurrence.context[0] == terms.ARGUMENT else Kind.LOCAL
        symbol = LocalSymbol((CPP, (file, offset)), CPP, occurrence.name, kind, "", Site(file, offset))
        symbol.shared = occurrence.context[0] == terms.SHARED
        return symbol

    def _namespace(self, path: str, unit: Unit) -> Binding:
        rules = self.rules
        for reach in Range:
            for file in rules.namespace_files(path, rules.seen_by(unit, reach)):
                opened = [
                    each for each in rules.unit(file).entities(path.rpartition(":")[2]) if each.inner.path == path
                ]
                if self.index.language(file) == CPP and (opened := [e for e in opened if e.kind is Kind.NAMESPACE]):
                    return self._binding(opened[:1])
            if rules.library_has(path):
                break
        return OUTSIDE

    # Unknown occurrences

    def could_be(self, file: int, occurrence: Occurrence, symbol: Symbol) -> bool:
        if not isinstance(symbol, CppSymbol):
            return isinstance(symbol, LocalSymbol) and symbol.shared and '["."' in occurrence.context
        term, env = self.rules.reading(self.rules.unit(file), occurrence)
        return _fits(term, env, symbol.entity)

    def guesses(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        rules = self.rules
        unit = rules.unit(file)
        term, env = rules.reading(unit, occurrence)
        for within in (rules.seen_by(unit, Range.INCLUDED), rules.everything):
            entities = [each for each in rules.everywhere(occurrence.name, within) if _fits(term, env, each)]
            entities = [
                each
                for each in entities
                if each.qualifier is None and (each.unit is unit or not each.unit.is_source or not unit.is_source)
            ]
            symbols: dict[Symbol, None] = {}
            for entity in rules.nearest_first(entities, unit):
                if len(symbols) < _MOST_GUESSES and (symbol := self._safely(entity)):
                    symbols[symbol] = None
            if symbols:
                return list(symbols)
        return []

    def _safely(self, entity: Entity) -> Symbol | None:
        try:
            return self.rules.symbol(entity)
        except RecursionError:
            return None

    # A symbol's places

    def sites(self, symbol: Symbol, asker: int) -> list[Site]:
        rules = self.rules
        if not isinstance(symbol, CppSymbol):
            file = symbol.site.file
            named = self.index.occurrences(file).named(symbol.name)
            own = [each for each in named if each.role in DECLARING and each.context.startswith(terms.LOCALS)]
            return [Site(file, each.offset) for each in own if self._local(file, each) == symbol] or [symbol.site]
        entity = symbol.entity
        if entity.spelt:
            return [entity.spelt]
        if entity.kind in (Kind.MACRO, Kind.TYPEDEF, Kind.ENUMERATOR) or (
            entity.kind is Kind.FIELD and not entity.flags & Flag.STATIC
        ):
            entities = entity.unit.entities(entity.name)
        elif entity.kind is Kind.NAMESPACE and entity.detail.inner >= 0:
            entities = rules.entities(entity.name, rules.namespace_files(entity.inner.path, self.index.files(CPP)))
        else:
            within = self._sight(symbol) if symbol.private else self.index.files(CPP)
            if symbol.owner and entity.scope.home.name:
                within = self.index.mentioning(entity.scope.home.name, within) - FrozenBitMap([entity.unit.file])
                entities = [*entity.unit.entities(entity.name), *rules.defining_elsewhere(entity.name, within)]
            else:
                entities = rules.everywhere(entity.name, within)
        same = [each for each in entities if _comparable(entity, each) and self._safely(each) == symbol]
        path = self.index.path(asker)
        same.sort(key=lambda e: (e.detail.specialises is not None, remoteness(e, path)))
        return list(dict.fromkeys(map(rules.site, same))) or [symbol.site]

    def _sight(self, symbol: CppSymbol) -> Files:
        """The files that see a symbol's declaration, with the fragments that they include."""
        graph, file = self.index.includes, symbol.entity.unit.file
        if symbol.entity.unit.is_source:
            return graph.dependents(file) | graph.closure(file)
        return graph.dependents(file) | self.rules.fragments

    def reach(self, symbol: Symbol) -> Files:
        files = self.index.files(CPP)
        if not isinstance(symbol, CppSymbol):
            return files if isinstance(symbol, LocalSymbol) and symbol.shared else FrozenBitMap([symbol.site.file])
        entity = symbol.entity
        if symbol.private:
            return self._sight(symbol) & files
        if symbol.owner and entity.scope.home.name and not entity.flags & Flag.C:
            return (self._sight(symbol) | self.index.mentioning(entity.scope.home.name, files)) & files
        return files

    def references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        if not isinstance(symbol, CppSymbol):
            yield from super().references(symbol, within)
            return
        if symbol.entity.detail.macro or symbol.entity.flags & Flag.PASTED or not symbol.owner:
            for site in self.sites(symbol, symbol.site.file):
                if site.file in within:
                    yield Reference(site.file, site.offset, Role.DEFINITION if site.defines else Role.DECLARATION)
        bases = self.rules.overridden(symbol.entity)
        files = BitMap.union(BitMap(), *(self.reach(each) for each in (symbol, *bases))) & within
        pasted = symbol.entity.flags & Flag.PASTED
        stem = WORD.match(self.index.text(symbol.site.file), symbol.site.offset) if pasted else None
        for file, occurrence, binding in self.bound(symbol.name, files, stem[0] if stem else ""):
            if not stem and occurrence.context[0] == terms.PASTED:
                continue
            if symbol in binding.symbols:
                certain = binding.certain
            elif not binding.symbols:
                if binding.certain or not self.could_be(file, occurrence, symbol):
                    continue
                certain = False
            elif (related := self._related(file, occurrence, binding, symbol, bases)) is None:
                continue
            else:
                certain = related
            role = Role.READ if occurrence.role is Role.WRITE and symbol.kind not in _VARIABLES else occurrence.role
            yield Reference(file, occurrence.offset, role, certain)

    def _related(
        self, file: int, occurrence: Occurrence, binding: Binding, symbol: CppSymbol, bases: list[Symbol]
    ) -> bool | None:
        """Whether an occurrence of another symbol certainly counts for this one; None if it does not count."""
        first = binding.symbols[0]
        if bases and occurrence.role not in DECLARING and any(each in bases for each in binding.symbols):
            term, _ = self.rules.reading(self.rules.unit(file), occurrence)
            return (
                None if isinstance(_name_in(term), terms.Qualified) else binding.certain
            )  # `Base::Run()` is not virtual
        if symbol.kind in TAG_KINDS and first.kind in _SPECIAL and isinstance(first, CppSymbol):
            return True if self.rules.class_symbol(first.entity) == symbol else None
        if symbol.kind is Kind.CONSTRUCTOR and first.kind in TAG_KINDS and occurrence.role not in DECLARING:
            try:
                chosen = self.rules.constructor(*self.rules.reading(self.rules.unit(file), occurrence))
            except RecursionError:
                return None
            return chosen.certain if chosen and any(self._safely(hit.entity) == symbol for hit in chosen.hits) else None
        return None

    def foreign_references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        if symbol.language != PROTO:
            return
        unit, files = self.rules.unit(symbol.site.file), within & self.index.files(CPP)
        names = {each.name for each in unit.section() if each.offset == symbol.site.offset}
        if symbol.kind is not Kind.MESSAGE and symbol.kind is not Kind.ENUM:
            files &= self.index.includes.dependents(unit.file) | self.index.mentioning(
                symbol.container.rpartition(".")[2], files
            )
        for name in sorted(names):
            for file, occurrence, binding in self.bound(name, files):
                if symbol in binding.symbols:
                    yield Reference(file, occurrence.offset, occurrence.role, binding.certain)

    # The rest of navigation

    def describe(self, symbol: Symbol) -> Description:
        description = self.rules.describe(symbol)
        for site in () if description.documentation else self.sites(symbol, symbol.site.file)[:_MOST_GUESSES]:
            if comment := comment_above(self.index.text(site.file), site.offset, "//"):
                return Description(description.declaration, description.type, comment)
        return description

    def subtypes(self, symbol: Symbol) -> list[Symbol]:
        """Also those that name it through an alias."""
        aliases: dict[Symbol, None] = {}
        for use in self.references(symbol, self.index.files()):
            text = self.index.text(use.file)
            if alias := _ALIAS.match(text, text.rfind("\n", 0, use.offset) + 1):
                aliases.update(dict.fromkeys(self.declared_at(use.file, alias.start(alias.lastindex or 0))))
        direct = super().subtypes
        named = [each for alias in aliases if alias.kind is Kind.TYPEDEF for each in direct(alias)]
        return list(dict.fromkeys([*direct(symbol), *(each for each in named if symbol in self.supertypes(each))]))

    def types_of(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        try:
            return self.rules.types_of(file, occurrence)
        except RecursionError:
            return []

    def supertypes(self, symbol: Symbol) -> list[Symbol]:
        if not isinstance(symbol, CppSymbol) or symbol.kind not in TAG_KINDS or symbol.entity.detail.inner < 0:
            return []
        try:
            return [
                found
                for base in self.rules.bases(Class(symbol.entity.inner))
                if (found := self.rules.type_symbol(base))
            ]
        except RecursionError:
            return []

    def overriders(self, symbol: Symbol) -> list[Symbol]:
        if not isinstance(symbol, CppSymbol) or symbol.kind is not Kind.METHOD:
            return []
        rules = self.rules
        files = rules.declaring(symbol.name, self.reach(symbol), members=True)
        methods = [each for each in rules.entities(symbol.name, files) if symbol in rules.overridden(each)]
        return list(dict.fromkeys(filter(None, map(self._safely, methods))))

    def links(self, file: int) -> list[Link]:
        from xrefd_indexer.languages.cpp.reading.preprocessor import Preprocessed

        text, links = self.index.text(file), []
        for at, spelling in Preprocessed(text).includes:
            if (target := self.index.includes.resolve(file, spelling)) is not None:
                start = text.index(spelling, at) + 1
                links.append(Link(start, start + len(spelling) - 1, target))
        return links


def _name_in(term: Term) -> Term:
    """The name that a use's term is about."""
    if isinstance(term, terms.Call):
        term = term.callee
    elif isinstance(term, terms.Construction):
        term = term.type
    return term.template if isinstance(term, terms.Applied) else term


def _comparable(a: Entity, b: Entity) -> bool:
    """A quick test, which two declarations of one symbol always pass."""
    if Kind.VARIABLE in (a.kind, b.kind):
        return a.kind not in TYPE_KINDS and b.kind not in TYPE_KINDS  # `Foo foo(kBar);` reads as a function
    if a.kind in FUNCTION_KINDS:
        return b.kind in FUNCTION_KINDS and (
            b.qualifier is not None
            or a.qualifier is not None
            or a.scope.home.key == b.scope.home.key
            or a.namespace == b.namespace is not None
        )
    return (a.kind in TAG_KINDS) == (b.kind in TAG_KINDS) and (a.kind is Kind.MACRO) == (b.kind is Kind.MACRO)


def _fits(term: Term, env: Env, entity: Entity) -> bool:
    """Whether a use whose meaning is unknown could mean a declaration."""
    name, kind = _name_in(term), entity.kind
    if kind in _SPECIAL or kind is Kind.IMPORT or entity.flags & Flag.UNNAMED or entity.scope.in_macro:
        return False
    counted = kind in FUNCTION_KINDS and not env.scope.in_macro and entity.qualifier is None
    if counted and isinstance(term, terms.Call) and not accepts(entity, len(term.arguments)):
        return bool(entity.flags & Flag.C)
    is_member = entity.namespace is None and kind is not Kind.MACRO
    if isinstance(name, terms.Member):
        return is_member and (kind is Kind.FIELD or (kind is Kind.METHOD and isinstance(term, terms.Call)))
    if isinstance(name, terms.Qualified):
        owner = name.qualifier.template if isinstance(name.qualifier, terms.Applied) else name.qualifier
        if env.scope.in_macro and isinstance(owner, (terms.TypeName, terms.Qualified)):
            return entity.declaration.container.rpartition(":")[2] == owner.name
        return is_member
    if isinstance(name, (terms.TypeName, terms.TagName)):
        return kind in TYPE_KINDS
    return kind is not Kind.MACRO or bool(entity.flags & Flag.UNDONE) or entity.unit.is_source
