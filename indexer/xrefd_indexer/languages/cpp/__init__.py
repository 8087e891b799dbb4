"""C, C++ and CUDA."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from xrefd_indexer.languages.base import Binder, Index, Language

if TYPE_CHECKING:
    from xrefd_indexer.facts import FactsBuilder
    from xrefd_indexer.languages.cpp.macros import MacroTable


class Cpp(Language):
    def dialect(self, path: str, text: str, macros: Callable[[], MacroTable]) -> str:
        """Which language the suffix names, and the shapes of the macros that the text mentions."""
        suffix = path.rpartition(".")[2]
        says = "c" if suffix == "c" else "c++" if suffix.lower().endswith(("cc", "pp", "xx", "++", "cu", "hh")) else ""
        return msgspec.json.encode((says, macros().shapes_for(path, text))).decode()

    def extract(self, text: str, dialect: str) -> FactsBuilder:
        from xrefd_indexer.languages.cpp.extraction.extractor import extract
        from xrefd_indexer.languages.cpp.reading.shapes import Shape

        says, shapes = msgspec.json.decode(dialect, type=tuple[str, dict[str, Shape]])
        return extract(text, shapes, says)

    def in_prose(self, text: str, offset: int) -> bool:
        from xrefd_indexer.languages.cpp.reading.lexing import in_prose

        return in_prose(text, offset)

    def binder(self, index: Index) -> Binder:
        from xrefd_indexer.languages.cpp.binding.binder import CppBinder

        return CppBinder(index)


LANGUAGE = Cpp()
