"""Binds the names of MLIR files. An attribute leads to the TableGen argument that declares it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast

from pyroaring import FrozenBitMap

from xrefd_indexer.languages.base import Files, Trace
from xrefd_indexer.languages.declared import DeclarationBinder
from xrefd_indexer.languages.mlir.model import ATTRIBUTE, MLIR, UNDECLARED
from xrefd_indexer.languages.tablegen.model import TABLEGEN
from xrefd_indexer.model import OUTSIDE, Binding, Declaration, Kind, Occurrence, Reference, Site, Symbol
from xrefd_indexer.text import WORD

_OPERATION = re.compile(r'^[ \t]*(?:%[^=\n]*=\s*)?"?(?:\w+\.)+(\w+)', re.MULTILINE)
_LOOK_BACK = 2000  # characters from an attribute to its operation's name
_MAX_SITES = 20


class MlirBinder(DeclarationBinder):
    language = MLIR

    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        context = occurrence.context
        if context.startswith(ATTRIBUTE):
            key, site = (MLIR, context, occurrence.name), Site(file, occurrence.offset)
            return Binding((Symbol(key, MLIR, occurrence.name, Kind.FIELD, context[1:-1], site),))
        if trace:
            trace(f"looking for {context[0]}{occurrence.name} in the enclosing regions")
        return OUTSIDE if context.endswith(UNDECLARED) else self.declared_by(file, occurrence)

    def symbol(self, file: int, declaration: Declaration) -> Symbol:
        symbol = super().symbol(file, declaration)
        symbol.name = WORD.findall(declaration.name)[0]
        return symbol

    def declaration_at(self, file: int, name: str, offset: int) -> Declaration | None:
        """A declaration's name may go on after the word that its occurrences have."""
        whole = super().declaration_at(file, name, offset)
        return whole or next((found for found in self.index.declarations(file) if found.offset == offset), None)

    def reach(self, symbol: Symbol) -> Files:
        return self.index.files(MLIR) if symbol.kind is Kind.FIELD else FrozenBitMap([symbol.site.file])

    def sites(self, symbol: Symbol, asker: int) -> list[Site]:
        if symbol.kind is not Kind.FIELD or symbol.container:
            return [symbol.site]
        tablegen = cast(DeclarationBinder, self.index.binder(TABLEGEN))
        arguments = [it for it in tablegen.namesakes(symbol.name, asker, members=True) if it.kind is Kind.FIELD]
        fitting = [argument for argument in arguments if self._is_of(symbol.site, argument)]
        return [argument.site for argument in (fitting or arguments)[:_MAX_SITES]] or [symbol.site]

    def foreign_references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        """The attributes of the operation that a TableGen argument belongs to. Only their names say so."""
        if symbol.language == TABLEGEN and symbol.kind is Kind.FIELD:
            for file, occurrence, _ in self.bound(symbol.name, within & self.index.files(MLIR)):
                if occurrence.context == ATTRIBUTE and self._is_of(Site(file, occurrence.offset), symbol):
                    yield Reference(file, occurrence.offset, occurrence.role, certain=False)

    def _is_of(self, attribute: Site, argument: Symbol) -> bool:
        """Whether an attribute's operation is named like an argument's record: `nn.max_pool`, `NN_MaxPoolOp`."""
        text = self.index.text(attribute.file)
        operations = _OPERATION.findall(text, max(attribute.offset - _LOOK_BACK, 0), attribute.offset)
        record = argument.container.split("_", 1)[-1].removesuffix("Op")
        return bool(operations) and _folded(operations[-1]) == _folded(record)


def _folded(name: str) -> str:
    return name.replace("_", "").lower()
