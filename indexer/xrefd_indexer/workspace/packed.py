"""A mapping from paths to directives that is unpacked, or packed, only if someone asks."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import zstandard

from xrefd_indexer.workspace import wire

if TYPE_CHECKING:
    from xrefd_indexer.languages.cpp.macros import MacroTable


class Packed:
    """Never changed. Equal mappings pack to equal bytes."""

    def __init__(self, given: dict[str, str] | bytes) -> None:
        if isinstance(given, bytes):
            self.packed = given
        else:
            self.mapping = given

    @cached_property
    def mapping(self) -> dict[str, str]:
        return wire.decode(zstandard.decompress(self.packed), dict[str, str])

    @cached_property
    def packed(self) -> bytes:
        return zstandard.compress(wire.encode(dict(sorted(self.mapping.items()))), 1)


class Defines(Packed):
    @cached_property
    def table(self) -> MacroTable:
        from xrefd_indexer.languages.cpp.macros import MacroTable

        return MacroTable(dict(sorted(self.mapping.items())))
