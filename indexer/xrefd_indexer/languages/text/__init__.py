"""Any other text file. It has words, and no facts."""

from __future__ import annotations

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages import TEXT
from xrefd_indexer.languages.base import Binder, Index, Language, Trace
from xrefd_indexer.model import UNKNOWN, Binding, Description, Occurrence, Symbol


class TextBinder(Binder):
    language = TEXT

    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        return UNKNOWN

    def describe(self, symbol: Symbol) -> Description:
        return Description(symbol.name)


class Text(Language):
    def extract(self, text: str, dialect: str) -> FactsBuilder:
        return FactsBuilder()

    def binder(self, index: Index) -> Binder:
        return TextBinder(index)

    def in_prose(self, text: str, offset: int) -> bool:
        return True


LANGUAGE = Text()
