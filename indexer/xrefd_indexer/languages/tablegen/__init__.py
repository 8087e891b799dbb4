"""TableGen."""

from __future__ import annotations

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.base import Binder, Index, Language


class TableGen(Language):
    separator = "."

    def extract(self, text: str, dialect: str) -> FactsBuilder:
        from xrefd_indexer.languages.tablegen.scanner import extract

        return extract(text)

    def binder(self, index: Index) -> Binder:
        from xrefd_indexer.languages.tablegen.binder import TableGenBinder

        return TableGenBinder(index)

    def in_prose(self, text: str, offset: int) -> bool:
        from xrefd_indexer.languages.scanning import match_around
        from xrefd_indexer.languages.tablegen.scanner import PROSE

        return match_around(PROSE, text, offset) is not None


LANGUAGE = TableGen()
