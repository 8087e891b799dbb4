"""Binds the names of TableGen files."""

from __future__ import annotations

import msgspec

from xrefd_indexer.languages.base import Files, Index, Trace
from xrefd_indexer.languages.declared import DeclarationBinder
from xrefd_indexer.languages.tablegen.model import TABLEGEN, Context, FieldDetail, Parents
from xrefd_indexer.model import OUTSIDE, UNKNOWN, Binding, Declaration, Kind, Occurrence, Role, Site, Symbol
from xrefd_indexer.text import WORD

_MAX_GUESSES = 8


class _Record(msgspec.Struct, frozen=True):
    file: int
    start: int


class _Outline(msgspec.Struct):
    """One file's records and globals."""

    parents: dict[int, Parents]
    fields: dict[int, dict[str, Declaration]]
    globals: dict[str, list[Declaration]]


_decode_detail = msgspec.json.Decoder(FieldDetail | None).decode


def _detail(declaration: Declaration) -> FieldDetail | None:
    detail: FieldDetail | None = _decode_detail(declaration.detail)
    return detail


class TableGenBinder(DeclarationBinder):
    language = TABLEGEN

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._outlines: dict[int, _Outline] = {}
        self._besides: dict[int, list[int]] = {}
        self._globals: dict[tuple[int, str, bool], Binding] = {}

    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        name, mark, subject = occurrence.name, occurrence.context[0], occurrence.context[1:]
        if mark == Context.DECLARED:
            return self.declared_by(file, occurrence)
        if trace:
            trace(f"looking for {name} in {len(self.visible(file))} visible files, and then in the whole workspace")
        if mark == Context.GLOBAL:
            return self._global(file, name, is_class=True)
        if mark == Context.VALUE:
            return self._value(file, subject, name)
        if mark == Context.FIELD:
            return self._field([_Record(file, int(subject))], name)
        if mark == Context.LET:
            inside = [it.record for it in self._outline(file).parents.values() if int(subject) in it.lets]
            return self._field([_Record(file, start) for start in inside], name)
        if mark == Context.ARGUMENT:
            return self._argument(self._global(file, subject, is_class=True), name)
        record, head, *path = subject.split(".")
        if not head:
            return UNKNOWN
        owner = self._value(file, record, head)
        for member in (*path, name):
            records = [found for symbol in owner.symbols if (found := self._record_of(symbol))]
            owner = self._field(records, member) if records else UNKNOWN if owner.symbols else owner
        return owner

    def _outline(self, file: int) -> _Outline:
        if (outline := self._outlines.get(file)) is None:
            parents = [msgspec.json.decode(line, type=Parents) for line in self.index.occurrences(file).strings if line]
            outline = _Outline({found.record: found for found in parents}, {}, {})
            for declaration in self.index.declarations(file):
                if declaration.kind is not Kind.FIELD:
                    outline.globals.setdefault(declaration.name, []).append(declaration)
                elif detail := _detail(declaration):
                    outline.fields.setdefault(detail.record, {})[declaration.name] = declaration
            self._outlines[file] = outline
        return outline

    def _global(self, file: int, name: str, *, is_class: bool) -> Binding:
        if (found := self._globals.get((file, name, is_class))) is None:
            found = self._globals[file, name, is_class] = self._find_global(file, name, is_class)
        return found

    def _find_global(self, file: int, name: str, is_class: bool) -> Binding:
        """Among the included files; or else, as a fragment sees what its includer does, in those that include it."""
        for files in (self.visible, self._beside):
            candidates = [
                self.symbol(other, declaration)
                for other in files(file)
                for declaration in self._outline(other).globals.get(name, ())
                if not declaration.container
            ]
            if candidates:
                best = min(candidates, key=lambda it: ((it.kind is Kind.CLASS) != is_class, not it.site.defines))
                return Binding((best,))
        return self._instantiated(file, name) if not is_class else OUTSIDE

    def _beside(self, file: int) -> list[int]:
        """What the files that include a file see."""
        if (found := self._besides.get(file)) is None:
            includers = [file]
            for current in includers:
                for word in WORD.findall(self.index.path(current).rpartition("/")[2])[:1]:
                    for other in self.index.mentioning(word, self.index.files(TABLEGEN)):
                        if other not in includers and any(target == current for _, target in self.included(other)):
                            includers.append(other)
            seen = (visible for includer in includers[1:] for visible in self.visible(includer))
            found = self._besides[file] = list(dict.fromkeys(seen))
        return found

    def _instantiated(self, file: int, name: str) -> Binding:
        """A record that `defm` makes, by putting its own name before that of a def of its multiclass."""
        for other in self.visible(file):
            outline = self._outline(other)
            for cut in range(len(name) - 1, 0, -1):
                for declaration in outline.globals.get(name[:cut], ()):
                    for multiclass in self._parents(_Record(other, declaration.start)):
                        for found in self._outline(multiclass.site.file).globals.get(name[cut:], ()):
                            if found.container == multiclass.name:
                                return Binding((self.symbol(other, declaration),))
        return OUTSIDE

    def _value(self, file: int, record: str, name: str) -> Binding:
        field = self._field([_Record(file, int(record))], name) if record else OUTSIDE
        return field if field.symbols else self._global(file, name, is_class=False)

    def _lineage(self, records: list[_Record]) -> list[_Record]:
        """The records, then all that they derive from, nearest first."""
        found, seen = list(records), set(records)
        for record in found:
            for parent in self._parents(record):
                if (base := self._record_of(parent)) and base not in seen:
                    seen.add(base)
                    found.append(base)
        return found

    def _parents(self, record: _Record) -> list[Symbol]:
        parents = self._outline(record.file).parents.get(record.start)
        names = parents.names if parents else ()
        return [symbol for name in names for symbol in self._global(record.file, name, is_class=True).symbols]

    def _field(self, records: list[_Record], name: str) -> Binding:
        for record in self._lineage(records):
            if declaration := self._outline(record.file).fields.get(record.start, {}).get(name):
                return Binding((self.symbol(record.file, declaration),))
        return OUTSIDE

    def _class_of(self, symbol: Symbol) -> Symbol | None:
        """The class that a field is declared with."""
        declaration = self.declaration(symbol) if symbol.kind is Kind.FIELD else None
        detail = declaration and _detail(declaration)
        return next(iter(self._global(symbol.site.file, detail.type, is_class=True).symbols), None) if detail else None

    def _record_of(self, symbol: Symbol) -> _Record | None:
        holder = self._class_of(symbol) or symbol
        if holder.kind in (Kind.CLASS, Kind.RECORD):
            for declaration in self._outline(holder.site.file).globals[holder.name]:
                if declaration.offset == holder.site.offset:
                    return _Record(holder.site.file, declaration.start)
        return None

    def _argument(self, callee: Binding, name: str) -> Binding:
        for symbol in callee.symbols:
            file, declaration = symbol.site.file, self.declaration(symbol)
            for other in self.index.occurrences(file).named(name):
                if declaration and other.role is Role.PARAMETER and declaration.start < other.offset < declaration.end:
                    return self.declared_by(file, other)
        return OUTSIDE

    def sites(self, symbol: Symbol, asker: int) -> list[Site]:
        namesakes = self.namesakes(symbol.name, asker, members=False) if symbol.kind is Kind.CLASS else []
        ahead = [other.site for other in namesakes if not other.site.defines]
        same = [site for site in ahead if symbol in self.declared_at(site.file, site.offset)]
        return list(dict.fromkeys([symbol.site, *same]))

    def guesses(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        fields = self.namesakes(occurrence.name, file, members=True)
        return [field for field in fields if self.could_be(file, occurrence, field)][:_MAX_GUESSES]

    def could_be(self, file: int, occurrence: Occurrence, symbol: Symbol) -> bool:
        declaration = self.declaration(symbol)
        return declaration is not None and _detail(declaration) is not None

    def reach(self, symbol: Symbol) -> Files:
        return self.index.files(TABLEGEN) if symbol.kind is Kind.PARAMETER else super().reach(symbol)

    def types_of(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        symbols = self.bind(file, occurrence).symbols
        classes = [found for symbol in symbols if (found := self._class_of(symbol))]
        return classes or [base for it in symbols if it.kind is Kind.RECORD for base in self.supertypes(it)]

    def supertypes(self, symbol: Symbol) -> list[Symbol]:
        record = self._record_of(symbol) if symbol.kind is not Kind.FIELD else None
        return self._parents(record) if record else []

    def subtypes(self, symbol: Symbol) -> list[Symbol]:
        """The classes and the defs that derive from a class."""
        uses = self.references(symbol, self.index.files())
        return [
            derived
            for file in dict.fromkeys(use.file for use in uses if use.role is Role.BASE)
            for declaration in self.index.declarations(file)
            if symbol in self.supertypes(derived := self.symbol(file, declaration))
        ]
