"""What is told about a symbol besides its places: its declaration, its type, what it overrides."""

from __future__ import annotations

import re
from textwrap import dedent

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.comments import comment_above
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.identity import CppSymbol, Identity
from xrefd_indexer.languages.cpp.binding.meanings import (
    Class,
    Env,
    Found,
    Hit,
    Incomplete,
    Meaning,
    Pointer,
    Unknown,
    Value,
    bare,
    holds,
    spelling,
    template_arguments,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.units import CLASS, FUNCTION_KINDS, TAG_KINDS, Entity, Unit
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY, Range
from xrefd_indexer.languages.cpp.reading.lexing import blank_prose
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import DECLARING, Description, Kind, Occurrence, Symbol

_LONGEST_DECLARATION = 1500
_FEW_FILES = 30
_BODY = re.compile(r"\{|(?<=\))\s*:(?!:)")


class Describing(Identity):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._macros_alone: dict[str, bool] = {}

    @staticmethod
    def reading(unit: Unit, occurrence: Occurrence) -> tuple[Term, Env]:
        """The term of a use, or of a local's declaration, and where to read it."""
        context = occurrence.context
        if not context[0].isdigit():
            context = context.partition(" ")[2] or terms.context(0, terms.UNKNOWN)
        scope, _, packed = context.partition(" ")
        term = terms.decode_term(packed)
        return unit.note(term) if isinstance(term, int) else term, Env(unit.scope(int(scope)), unit)

    def only_macros(self, unit: Unit, occurrence: Occurrence) -> list[Entity]:
        """The included macros that a call means, if the name is nothing else anywhere. No scope need be read then."""
        name, (_, _, packed) = occurrence.name, occurrence.context.partition(" ")
        if not terms.is_call_of(packed, name) or not self.index.complete:
            return []
        if (alone := self._macros_alone.get(name)) is None:
            headers = self.declaring(name, self.everything)
            few = len(headers) <= _FEW_FILES and not self.declaring(name, self.everything, members=True)
            alone = self._macros_alone[name] = few and all(e.kind is Kind.MACRO for e in self.entities(name, headers))
        return self.macros(name, unit, Range.INCLUDED, called=True) if alone else []

    def _local_declaration(self, file: int, name: str, offset: int) -> Occurrence | None:
        found = self.index.occurrences(file).at(offset)
        return next((each for each in found if each.name == name and each.role in DECLARING), None)

    def imports_unknown(self, entity: Entity) -> bool:
        return isinstance(self.imported(Hit(entity)), Unknown)

    def class_symbol(self, member: Entity) -> Symbol | None:
        scope = member.scope.home
        if member.qualifier is not None:
            return self.type_symbol(self.owner(member.qualifier, member.scope))
        return self.type_symbol(Class(scope)) if scope.kind is CLASS else None

    def type_symbol(self, type_: Meaning) -> Symbol | None:
        if isinstance(type_, Incomplete):
            type_ = self.complete(type_, type_.unit)
        if not isinstance(type_, Class):
            return None
        scope = type_.scope
        tags = (
            each
            for each in scope.unit.entities(scope.name)
            if each.kind in TAG_KINDS and each.detail.inner == scope.number
        )
        return next(filter(None, map(self.symbol, tags)), None)

    def constructor(self, term: Term, env: Env) -> Found | None:
        """The constructors that a use of a class's name can call."""
        if not isinstance(term, (terms.Call, terms.Construction)):
            return None
        unit = env.scope.unit
        type_ = self.type_of(term.callee if isinstance(term, terms.Call) else term.type, env)
        hits = self.constructors(self.complete(bare(type_), unit))
        count = len(term.arguments)
        if not any(each.entity.detail.required <= count for each in hits):
            return None
        return self.choose(Found(tuple(hits)), count, self.arguments(term.arguments, env), unit)

    def overridden(self, method: Entity) -> list[Symbol]:
        """The virtual methods of its bases that a method overrides."""
        scope = method.home
        if method.kind is not Kind.METHOD or scope is None or not scope.record.bases:
            return []
        try:
            alike = [
                each
                for base in self.ancestors(Class(scope))[1:]
                for each in base.scope.unit.entities(method.name)
                if each.home is base.scope
                and each.kind is Kind.METHOD
                and self._overrides(method, Hit(each, base.bindings))
            ]
            virtual = any(each.flags & Flag.VIRTUAL for each in alike) or (method.flags & Flag.VIRTUAL and alike)
            return [symbol for each in alike if (symbol := self.symbol(each))] if virtual else []
        except RecursionError:
            return []

    def _overrides(self, method: Entity, base: Hit) -> bool:
        other = base.entity
        if len(other.detail.parameters) != len(method.detail.parameters) or (other.flags ^ method.flags) & Flag.CONST:
            return False
        pairs = zip(self.parameter_types(Hit(method)), self.parameter_types(base), strict=True)
        return all(spelling(bare(a)) == spelling(bare(b)) or holds(a, Unknown) or holds(b, Unknown) for a, b in pairs)

    def _type_behind(self, file: int, occurrence: Occurrence) -> Meaning:
        unit = self.unit(file)
        if occurrence.context[0] == terms.DECLARED:
            entities = [e for e in unit.entities(occurrence.name) if e.declaration.offset == occurrence.offset]
            return self._type_declared(entities[0]) if entities else Unknown()
        if occurrence.context[0] in terms.LOCALS:
            offset = int(occurrence.context[1:].partition(" ")[0])
            occurrence = self._local_declaration(file, occurrence.name, offset) or occurrence
        meaning = self.evaluate(*self.reading(unit, occurrence))
        return meaning.type if isinstance(meaning, Value) else meaning

    def _type_declared(self, entity: Entity) -> Meaning:
        return self.named_type(Found((Hit(entity),))) if entity.kind in TAG_KINDS else self.declared_type(Hit(entity))

    def types_of(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        """The type itself, or those that a pointer or a container from outside the workspace holds."""
        pending, found = [self._type_behind(file, occurrence)], []
        for type_ in pending:
            type_ = self.complete(bare(type_), self.unit(file))
            if isinstance(type_, Pointer):
                pending.append(type_.target)
            elif isinstance(type_, Class) and type_.scope.unit.file != LIBRARY:
                found.append(self.type_symbol(type_) or self._typedef_of(type_))
            else:
                pending += template_arguments(type_)
        return list(dict.fromkeys(filter(None, found)))

    def _typedef_of(self, nameless: Class) -> Symbol | None:
        unit = nameless.scope.unit
        aliases = (e for each in unit.section() if each.kind is Kind.TYPEDEF for e in unit.entities(each.name))
        return next((self.symbol(e) for e in aliases if e.detail.type == terms.InPlace(nameless.scope.number)), None)

    def describe(self, symbol: Symbol) -> Description:
        file, offset = symbol.site.file, symbol.site.offset
        text = self.index.text(file)
        start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset) % (len(text) + 1)
        type_: Meaning = Unknown()
        try:
            if not isinstance(symbol, CppSymbol):
                declaration = self._local_declaration(file, symbol.name, offset)
                type_ = self._type_behind(file, declaration) if declaration else type_
            elif symbol.kind in (Kind.FIELD, Kind.VARIABLE, Kind.TYPEDEF, Kind.FUNCTION, Kind.METHOD):
                type_ = self._type_declared(symbol.entity)
        except RecursionError:
            pass
        if isinstance(symbol, CppSymbol) and not symbol.entity.detail.macro:
            start, end = symbol.entity.declaration.start, symbol.entity.declaration.end
        shown = text[start : min(end, start + _LONGEST_DECLARATION)]
        if symbol.kind is not Kind.MACRO:
            code = blank_prose(shown).rstrip()
            cut = (
                _BODY.search(code, offset - start)
                if symbol.kind in FUNCTION_KINDS | TAG_KINDS | {Kind.NAMESPACE}
                else None
            )
            shown = shown[: cut.start()] if cut else shown[: len(code)]
        line = text.rfind("\n", 0, start) + 1
        while (
            text.startswith("template", above := len(text[: max(line - 1, 0)].rpartition("\n")[0]) + (line > 1))
            and above < line
        ):
            line = above
        shown = dedent(" " * (start - text.rfind("\n", 0, start) - 1) + shown).strip().rstrip(";,")
        known = "?" not in spelling(type_) and not isinstance(type_, Unknown)
        return Description(
            shown,
            spelling(type_) if known else "",
            comment_above(text, line, "//") or comment_above(text, offset, "//"),
        )
