"""The file format of a truth set: what the compiler bound names to, and the probes to ask a server about."""

from __future__ import annotations

import gzip
from pathlib import Path

import msgspec

from client import Place

C_FAMILY = (".c", ".cc", ".cpp", ".cu", ".cuh", ".cxx", ".h", ".hh", ".hpp", ".inc")
OUTSIDE = "outside"  # the kind of a probe at a member of a type that the checkout does not declare


class Symbol(msgspec.Struct):
    id: int
    family: int  # shared by a method's overrides, and by a class, its constructors and its specialisations
    kind: str
    definitions: list[Place]
    declarations: list[Place]
    uses: list[Place]  # filled only for names that a references probe asks about

    @property
    def places(self) -> set[Place]:
        return {*self.definitions, *self.declarations, *self.uses}


class Probe(msgspec.Struct):
    kind: str
    name: str
    symbol: int
    at: Place


class TruthSet(msgspec.Struct):
    corpus: str
    definitions: list[Probe]
    references: list[Probe]
    symbols: dict[str, list[Symbol]]  # every symbol of each probed name

    @staticmethod
    def read(path: Path) -> TruthSet:
        return msgspec.json.decode(gzip.decompress(path.read_bytes()), type=TruthSet)

    def write(self, path: Path) -> None:
        path.write_bytes(gzip.compress(msgspec.json.encode(self), mtime=0))
