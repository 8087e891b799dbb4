"""MLIR's textual form."""

from __future__ import annotations

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.base import Binder, Index, Language


class Mlir(Language):
    def extract(self, text: str, dialect: str) -> FactsBuilder:
        from xrefd_indexer.languages.mlir.scanner import extract

        return extract(text)

    def binder(self, index: Index) -> Binder:
        from xrefd_indexer.languages.mlir.binder import MlirBinder

        return MlirBinder(index)

    def in_prose(self, text: str, offset: int) -> bool:
        from xrefd_indexer.languages.mlir.scanner import PROSE
        from xrefd_indexer.languages.scanning import match_around

        return match_around(PROSE, text, offset) is not None


LANGUAGE = Mlir()
