"""One file's facts, and their packed form. No other module knows the layout.

There are two sections, compressed apart, so that looking up a declaration never inflates the occurrences. Each holds
numbered strings for the language's own use, and one line of text for each record, led by its name. Finding one name's
records is a substring search, and decodes no others. The occurrences are sorted and compressed in blocks, so it
inflates few others either.
"""

from __future__ import annotations

import re
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

import msgspec
import zstandard

from xrefd_indexer.model import Declaration, Occurrence, Role

_BLOCK = 256  # occurrences
_TAB, _NEWLINE = b"\t\n"
_ROLES = {ord(role): role for role in Role}
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Declaration).decode


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


class FactsBuilder:
    """Collects what an extractor finds. No name, context, scope or note may hold a newline or NUL; no name a tab."""

    def __init__(self) -> None:
        self.scopes: list[str] = []  # kept with the declarations
        self.notes: list[str] = []  # kept with the occurrences
        self.top_names: set[str] = set()  # what `Index.declaring` finds the file by
        self.member_names: set[str] = set()  # likewise, with `members=True`
        self.problem = ""  # why the facts are incomplete, in words for `xrefd status`
        self._declarations: list[str] = []
        self._occurrences: list[str] = []

    def occur(self, name: str, offset: int, role: str, context: str) -> None:
        self._occurrences.append(f"\n{name}\t{offset}\t{role}{context}")

    @property
    def count(self) -> int:
        """Of the occurrences so far."""
        return len(self._occurrences)

    def offsets_since(self, count: int) -> set[int]:
        return {int(record.split("\t", 2)[1]) for record in self._occurrences[count:]}

    def declare(self, declaration: Declaration, *, member: bool) -> None:
        """Record a declaration. Its occurrence is recorded apart, by `occur`."""
        (self.member_names if member else self.top_names).add(declaration.name)
        self._declarations.append(f"\n{declaration.name}\t{_encode(declaration).decode()}")

    def build(self) -> Facts:
        lines = sorted(self._occurrences)
        blocks = [lines[start : start + _BLOCK] for start in range(0, len(lines), _BLOCK)]
        firsts = [block[0][1 : block[0].index("\t")] for block in blocks]
        occurrences = _Blocks(_pack("\n".join(self.notes)), firsts, [_pack("".join(block) + "\n") for block in blocks])
        declarations = "\n".join(self.scopes) + "\0" + "".join(self._declarations) + "\n"
        return Facts(_pack(declarations), msgspec.msgpack.encode(occurrences))


class Facts(msgspec.Struct):
    """The two packed sections, as stored. The caller decides how long to keep each one open."""

    packed_declarations: bytes
    packed_occurrences: bytes


class Declarations:
    """An opened `Facts.packed_declarations`. They come in the order in which they were recorded."""

    def __init__(self, packed: bytes) -> None:
        self._data = _unpack(packed)
        self._records = self._data.index(0)

    def __len__(self) -> int:
        """About how many bytes it holds open."""
        return len(self._data) + 2 * self._records

    @cached_property
    def strings(self) -> list[str]:
        """The builder's `scopes`."""
        return self._data[: self._records].decode().split("\n")

    def named(self, name: str) -> list[Declaration]:
        return [_decode(record) for record in _records_named(name, self._data, self._records)]

    def names_holding(self, text: str) -> list[str]:
        """The distinct names of the declarations whose detail may hold some text."""
        lines = _lines_holding(text.encode(), self._data, self._records)
        return sorted({line[: line.index(_TAB)].decode() for line in lines})

    def names_from(self, prefix: str) -> list[str]:
        """The distinct declared names that start with a prefix."""
        found = re.findall(rb"\n(%b[^\t\n]*)\t" % re.escape(prefix).encode(), self._data)
        return sorted({name.decode() for name in found})

    def __iter__(self) -> Iterator[Declaration]:
        return (_decode(line.partition(b"\t")[2]) for line in self._data[self._records :].split(b"\n")[1:-1])


class _Blocks(msgspec.Struct, array_like=True, gc=False):
    notes: bytes
    firsts: list[str]  # the first name in each block
    blocks: list[bytes]


_decode_blocks = msgspec.msgpack.Decoder(_Blocks).decode


class Occurrences:
    """An opened `Facts.packed_occurrences`. They come in no useful order, and several may share an offset."""

    def __init__(self, packed: bytes) -> None:
        self._packed = _decode_blocks(packed)
        self._size = len(packed)

    def __len__(self) -> int:
        """About how many bytes it holds open."""
        return 2 * self._size

    @cached_property
    def strings(self) -> list[str]:
        """The builder's `notes`."""
        return _unpack(self._packed.notes).decode().split("\n")

    def named(self, name: str) -> list[Occurrence]:
        firsts = self._packed.firsts
        blocks = self._packed.blocks[max(0, bisect_left(firsts, name) - 1) : bisect_right(firsts, name)]
        return [_occurrence(name, record) for block in blocks for record in _records_named(name, _unpack(block), 0)]

    def at(self, offset: int) -> list[Occurrence]:
        """The occurrences that start at an offset."""
        found = map(_whole_occurrence, _lines_holding(b"\t%d\t" % offset, _inflated(self), 0))
        return [occurrence for occurrence in found if occurrence.offset == offset]

    def __iter__(self) -> Iterator[Occurrence]:
        return map(_whole_occurrence, filter(None, _inflated(self).split(b"\n")))


@lru_cache(maxsize=8)
def _inflated(occurrences: Occurrences) -> bytes:
    return b"".join(map(_unpack, occurrences._packed.blocks))


def _records_named(name: str, data: bytes, start: int) -> list[bytes]:
    lead, found = f"\n{name}".encode(), []  # the search skips further without the final tab
    while name and (start := data.find(lead, start)) >= 0:
        start += len(lead)
        if data[start] == _TAB:
            found.append(data[start + 1 : (start := data.index(_NEWLINE, start))])
    return found


def _lines_holding(needle: bytes, data: bytes, start: int) -> Iterator[bytes]:
    while (hit := data.find(needle, start)) >= 0:
        start = data.index(_NEWLINE, hit)
        yield data[data.rindex(_NEWLINE, 0, hit) + 1 : start]


def _occurrence(name: str, record: bytes) -> Occurrence:
    offset, _, rest = record.partition(b"\t")
    return Occurrence(name, int(offset), _ROLES[rest[0]], rest[1:].decode())


def _whole_occurrence(line: bytes) -> Occurrence:
    name, _, record = line.partition(b"\t")
    return _occurrence(name.decode(), record)


def _pack(text: str) -> bytes:
    return _codecs.compressor.compress(text.encode())


def _unpack(packed: bytes) -> bytes:
    return _codecs.decompressor.decompress(packed)
