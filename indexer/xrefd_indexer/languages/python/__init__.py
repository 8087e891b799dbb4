"""Python."""

from __future__ import annotations

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.base import Binder, Index, Language


class Python(Language):
    separator = "."

    def extract(self, text: str, dialect: str) -> FactsBuilder:
        from xrefd_indexer.languages.python.statements import extract

        return extract(text)

    def binder(self, index: Index) -> Binder:
        from xrefd_indexer.languages.python.binder import PythonBinder

        return PythonBinder(index)

    def in_prose(self, text: str, offset: int) -> bool:
        from xrefd_indexer.languages.python.lexical import in_prose

        return in_prose(text, offset)


LANGUAGE = Python()
