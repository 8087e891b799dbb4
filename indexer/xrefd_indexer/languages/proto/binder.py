"""Binds the names of .proto files by protoc's scoping rule."""

from __future__ import annotations

from collections.abc import Iterator

from xrefd_indexer.languages import PROTO
from xrefd_indexer.languages.base import Index, Trace
from xrefd_indexer.languages.declared import DeclarationBinder
from xrefd_indexer.languages.proto.model import SCALARS, Path, field_detail, joined
from xrefd_indexer.model import OUTSIDE, Binding, Declaration, Description, Kind, Occurrence, Role, Site, Symbol

_FIELDS = frozenset({Kind.FIELD, Kind.VARIABLE})
_TYPES = frozenset({Kind.MESSAGE, Kind.ENUM})


def full_name(symbol: Symbol) -> str:
    return joined(symbol.container, symbol.name)


class ProtoBinder(DeclarationBinder):
    language = PROTO

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._tables: dict[int, dict[str, Symbol]] = {}

    def symbol(self, file: int, declaration: Declaration) -> Symbol:
        symbol = super().symbol(file, declaration)
        if declaration.kind is Kind.NAMESPACE:
            symbol.key = PROTO, full_name(symbol)
        return symbol

    def table(self, file: int) -> dict[str, Symbol]:
        """What a file declares, by full name."""
        if (found := self._tables.get(file)) is None:
            symbols = [self.symbol(file, declaration) for declaration in self.index.declarations(file)]
            found = self._tables[file] = {full_name(symbol): symbol for symbol in reversed(symbols)}
        return found

    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        if occurrence.role is Role.DEFINITION:
            return Binding((self.table(file)[joined(occurrence.context, occurrence.name)],))
        path = Path.unpack(occurrence.context)
        found = self._look_up(file, path.scope, path.head, trace)
        for name in path.members.split(".") if path.members else ():
            found = found and self.member(found, name)
        return Binding((found,)) if found else OUTSIDE

    def _look_up(self, file: int, scope: str, written: str, trace: Trace | None = None) -> Symbol | None:
        """From the innermost scope outward: in the imported files, or else in any."""
        if not written or written in SCALARS:
            return None
        candidates = [written[1:]] if written.startswith(".") else [joined(outer, written) for outer in _outward(scope)]
        tables = [self.table(visible) for visible in self.visible(file)]
        for candidate in candidates:
            if trace:
                trace(f"looking for {candidate} in {len(tables)} visible files")
            for table in tables:
                if (found := table.get(candidate)) and found.kind not in (Kind.FIELD, Kind.UNION, Kind.METHOD):
                    return found
        if trace:
            trace("no imported file declares it; looking in the whole workspace")
        name = written.rpartition(".")[2]
        others = [*self.namesakes(name, file, members=False), *self.namesakes(name, file, members=True)]
        types = [other for other in others if other.kind in _TYPES]
        return next((other for candidate in candidates for other in types if full_name(other) == candidate), None)

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        """What a message or an enum declares. A field stands for its type."""
        holder = self.type_of(owner)
        return holder and self.table(holder.site.file).get(joined(full_name(holder), name))

    def field_type(self, file: int, declaration: Declaration) -> Symbol | None:
        """A field's message or enum; a map's value's. None for a scalar, or a type from outside the workspace."""
        found = self._look_up(file, declaration.container, field_detail(declaration).type)
        return found if found and found.kind in _TYPES else None

    def type_of(self, symbol: Symbol) -> Symbol | None:
        if symbol.kind in _FIELDS and (declaration := self.declaration(symbol)):
            return self.field_type(symbol.site.file, declaration)
        if symbol.kind is Kind.ENUMERATOR:
            return self.table(symbol.site.file).get(symbol.container)
        return symbol if symbol.kind in _TYPES else None

    def types_of(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        return [found for symbol in self.bind(file, occurrence).symbols if (found := self.type_of(symbol))]

    def sites(self, symbol: Symbol, asker: int) -> list[Site]:
        if symbol.kind is not Kind.NAMESPACE:
            return [symbol.site]
        return [other.site for other in self.namesakes(symbol.name, asker, members=False) if other == symbol]

    def describe(self, symbol: Symbol) -> Description:
        if symbol.kind is Kind.NAMESPACE:
            return Description(f"package {full_name(symbol)}")
        return super().describe(symbol)


def _outward(scope: str) -> Iterator[str]:
    while scope:
        yield scope
        scope = scope.rpartition(".")[0]
    yield ""
