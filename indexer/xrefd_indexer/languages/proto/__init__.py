"""Protocol Buffers."""

from __future__ import annotations

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.base import Binder, Index, Language


class Proto(Language):
    separator = "."

    def extract(self, text: str, dialect: str) -> FactsBuilder:
        from xrefd_indexer.languages.proto.scanner import extract

        return extract(text)

    def binder(self, index: Index) -> Binder:
        from xrefd_indexer.languages.proto.binder import ProtoBinder

        return ProtoBinder(index)

    def in_prose(self, text: str, offset: int) -> bool:
        from xrefd_indexer.languages.proto.scanner import PROSE
        from xrefd_indexer.languages.scanning import match_around

        return match_around(PROSE, text, offset) is not None


LANGUAGE = Proto()
