"""Each file's row in the store, filled in as indexing goes, and searches over those rows."""

from __future__ import annotations

import threading
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import compress

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

NOTHING = FrozenBitMap()
MOST_MEMOS = 50_000


class Column:
    """A file's id is 0 until it is learned, and then never changes. `wanted` are the files that should have one."""

    def __init__(self, ids: array[int], wanted: FrozenBitMap) -> None:
        self.ids = ids
        self.wanted = wanted
        self.known = FrozenBitMap(compress(range(len(ids)), ids))
        self.missing = wanted - self.known
        self._lock = threading.Lock()
        self._holder: dict[int, int] | None = None  # a file for each id
        self._twins = BitMap()  # the other files, whose text is the same as a holder's
        self._memos: dict[Hashable, tuple[FrozenBitMap, FrozenBitMap]] = {}

    def without(self, files: Iterable[int], size: int, wanted: FrozenBitMap) -> Column:
        """A copy, at least `size` long, that has forgotten some files."""
        ids = self.ids + array("I", bytes(4 * max(0, size - len(self.ids))))
        for file in files:
            if file < len(ids):
                ids[file] = 0
        return Column(ids, wanted)

    def learn(self, ids: Mapping[int, int]) -> None:
        with self._lock:
            new = FrozenBitMap(ids) & self.missing
            for file in new:
                self.ids[file] = ids[file]
                if self._holder is not None and self._holder.setdefault(ids[file], file) != file:
                    self._twins.add(file)
            if new:
                self.known |= new
                self.missing -= new

    def search(self, key: Hashable, within: AbstractBitMap, rows: Callable[[], list[int]]) -> FrozenBitMap:
        """The files of `within` that are known, and whose ids are among `rows()`. That is remembered under a key."""
        known = self.known
        covered, hits = self._memos.get(key) or (NOTHING, NOTHING)
        if covered is not known and (known - covered).intersect(within):
            hits = self.holding(rows()) & known
            if len(self._memos) > MOST_MEMOS:
                self._memos.clear()
            self._memos[key] = known, hits
        return hits & within

    def holding(self, rows: list[int]) -> FrozenBitMap:
        with self._lock:
            if self._holder is None:
                self._holder = dict(zip(self.ids, range(len(self.ids)), strict=True))
                self._holder.pop(0, None)
                self._twins = BitMap(self.known) - BitMap(self._holder.values())
            holder, ids = self._holder, self.ids
            files = [holder[row] for row in rows if row in holder]
            if files and self._twins:
                found = set(rows)
                files += [file for file in self._twins if ids[file] in found]
        return FrozenBitMap(files)
