"""One file's facts, and their packed form. No other module knows the layout.

There are two sections, compressed apart, so that looking up a declaration never inflates the occurrences. Each is text:
numbered strings for the language's own use, a NUL, then one line for each record, led by its name. Finding one name's
records is a substring search, and decodes no others.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import cached_property

import msgspec
import zstandard

from xrefd_indexer.model import Declaration, Occurrence, Role

_TAB, _NEWLINE = b"\t\n"
_ROLES = {ord(role): role for role in Role}
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Declaration).decode


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(3)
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
        return Facts(_pack(self.scopes, self._declarations), _pack(self.notes, self._occurrences))


class Facts:
    """The two packed sections, as stored. The caller decides how long to keep each one open."""

    def __init__(self, packed_declarations: bytes, packed_occurrences: bytes) -> None:
        self.packed_declarations = packed_declarations
        self.packed_occurrences = packed_occurrences


class _Section:
    def __init__(self, packed: bytes) -> None:
        self._data = _codecs.decompressor.decompress(packed)
        self._records = self._data.index(0)

    def __len__(self) -> int:
        """About how many bytes it holds open."""
        return len(self._data) + 2 * self._records

    @cached_property
    def strings(self) -> list[str]:
        """The builder's `scopes` or `notes`."""
        return self._data[: self._records].decode().split("\n")

    def _named(self, name: str) -> list[bytes]:
        data, lead, found = self._data, f"\n{name}".encode(), []  # the search skips further without the final tab
        end, length = self._records, len(lead)
        while (start := data.find(lead, end)) >= 0:
            end = start + length
            if name and data[end] == _TAB:
                found.append(data[end + 1 : (end := data.index(_NEWLINE, end))])
        return found

    def _all(self) -> Iterator[list[bytes]]:
        return (line.split(b"\t", 1) for line in self._data[self._records :].split(b"\n")[1:-1])


class Declarations(_Section):
    """An opened `Facts.packed_declarations`."""

    def named(self, name: str) -> list[Declaration]:
        return [_decode(record) for record in self._named(name)]

    def names_holding(self, text: str) -> list[str]:
        """The distinct names of the declarations whose detail may hold some text."""
        data, needle, names = self._data, text.encode(), set()
        end = self._records
        while (hit := data.find(needle, end)) >= 0:
            start, end = data.rindex(_NEWLINE, 0, hit) + 1, data.index(_NEWLINE, hit)
            names.add(data[start : data.index(_TAB, start)].decode())
        return sorted(names)

    def names_from(self, prefix: str) -> list[str]:
        """The distinct declared names that start with a prefix."""
        found = re.findall(rb"\n(%b[^\t\n]*)\t" % re.escape(prefix).encode(), self._data)
        return sorted({name.decode() for name in found})

    def __iter__(self) -> Iterator[Declaration]:
        return (_decode(record) for _, record in self._all())


class Occurrences(_Section):
    """An opened `Facts.packed_occurrences`. They come in no order, and a macro can put several at one offset."""

    def named(self, name: str) -> list[Occurrence]:
        return [_occurrence(name, record) for record in self._named(name)]

    def at(self, offset: int) -> list[Occurrence]:
        """The occurrences that start at an offset."""
        data, mark, found = self._data, b"\t%d\t" % offset, []
        end = self._records
        while (hit := data.find(mark, end)) >= 0:
            end = data.index(_NEWLINE, hit)
            name, record = data[data.rindex(_NEWLINE, 0, hit) + 1 : end].split(b"\t", 1)
            if (occurrence := _occurrence(name.decode(), record)).offset == offset:
                found.append(occurrence)
        return found

    def __iter__(self) -> Iterator[Occurrence]:
        return (_occurrence(name.decode(), record) for name, record in self._all())


def _occurrence(name: str, record: bytes) -> Occurrence:
    offset, _, rest = record.partition(b"\t")
    return Occurrence(name, int(offset), _ROLES[rest[0]], rest[1:].decode())


def _pack(strings: list[str], records: list[str]) -> bytes:
    return _codecs.compressor.compress(("\n".join(strings) + "\0" + "".join(records) + "\n").encode())
