"""What queries see: a snapshot of the disk with the open buffers over it."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from pyroaring import BitMap, FrozenBitMap

from xrefd_indexer import languages
from xrefd_indexer.facts import Declarations, Occurrences
from xrefd_indexer.text import WORD
from xrefd_indexer.workspace.buffers import NO_FACTS, Buffer
from xrefd_indexer.workspace.column import NOTHING
from xrefd_indexer.workspace.snapshot import Snapshot
from xrefd_indexer.workspace.sources import Needle

if TYPE_CHECKING:
    from xrefd_indexer.languages.base import Binder, Files
    from xrefd_indexer.languages.cpp.includes import IncludeGraph
    from xrefd_indexer.languages.cpp.macros import MacroTable

_PARSED_FOR_SYMBOLS = 200  # if no more files than this lack facts, symbol search waits for them


class DeclaredNames:
    """The names of every facts row that one process has seen in one store. It only grows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._identity = 0
        self._rows = BitMap()
        self._names: set[str] = set()
        self._listed: Sequence[str] = ()

    def including(self, snapshot: Snapshot, more: Iterable[set[str]]) -> Sequence[str]:
        with self._lock:
            if self._identity != snapshot.stamp.identity:
                self._identity, self._rows = snapshot.stamp.identity, BitMap([0])
            if snapshot.facts.known and (rows := BitMap(snapshot.facts.ids) - self._rows):
                for names in snapshot.services.store.names(snapshot.stamp, rows):
                    self._names.update(names)
                self._rows |= rows
            self._names.update(*more)
            if len(self._listed) != len(self._names):
                self._listed = list(self._names)
            return self._listed


class State:
    """Implements `languages.base.Index`. A file that is skipped, such as a binary, counts as empty."""

    def __init__(self, snapshot: Snapshot, buffers: Mapping[int, Buffer], names: DeclaredNames) -> None:
        self.snapshot = snapshot
        self.buffers = buffers
        self._buffered = FrozenBitMap(buffers)
        self._layout = snapshot.layout
        self._paths = snapshot.layout.paths
        self._facts = snapshot.facts
        self._sections = snapshot.sections
        self._store = snapshot.services.store
        self._names = names
        self._binders: dict[str, Binder] = {}

    @property
    def complete(self) -> bool:
        """Whether every file has words and facts."""
        return not self.snapshot.missing - self._buffered

    @property
    def includes(self) -> IncludeGraph:
        return self._layout.graph

    @property
    def macros(self) -> MacroTable:
        return self._layout.defines.table

    def path(self, file: int) -> str:
        return self._paths.names[file]

    def file(self, path: str) -> int | None:
        file = self._paths.ids.get(path)
        if file is None or not self._layout.has(file):
            file = self._paths.ids.get(self._layout.through_links(path))
        return file if file is not None and self._layout.has(file) else None

    def files(self, language: str | None = None) -> Files:
        return self._layout.files(language)

    def files_named(self, basename: str) -> Sequence[int]:
        return self._layout.by_basename.get(basename, ())

    def language(self, file: int) -> str:
        return self._layout.language(file)

    def binder(self, language: str) -> Binder:
        if (binder := self._binders.get(language)) is None:
            binder = self._binders.setdefault(language, languages.load(language).binder(self))
        return binder

    @property
    def full(self) -> bool:
        return any(binder.full for binder in list(self._binders.values()))

    def text(self, file: int) -> str:
        return self.buffers[file].text if file in self.buffers else self.snapshot.text(file)

    def mentioning(self, word: str, within: Files, ignore_case: bool = False) -> Files:
        """A name that is not one word, such as `~Foo`, is mentioned where all its words are."""
        for part in (word,) if word.isascii() and word.isidentifier() else WORD.findall(word):
            within = self._holding(Needle((part,), ignore_case=ignore_case), within)
        return within

    def mentioning_pattern(self, prefix: str, within: Files) -> Files:
        """The files of `within` that hold a word with a prefix, in any case, and perhaps more."""
        return self._holding(Needle((prefix,), True, True), within) if WORD.fullmatch(prefix) else within

    def declaring(self, name: str, within: Files, *, members: bool = False, shape: str = "") -> Files:
        facts, buffered = self._facts, self._buffered & within if self.buffers else NOTHING
        if buffered:
            within = within - buffered
        if facts.missing.intersect(within):
            self.snapshot.prepare(self._may_declare(name, facts.missing & within, shape))
        hits = facts.search(
            (name, members), within, lambda: self._store.declaring(self.snapshot.stamp, name, members=members)
        )
        for file in buffered:
            made = self.buffers[file].facts(file, self.snapshot)
            if name in (made.member_names if members else made.top_names):
                hits |= FrozenBitMap([file])
        return hits

    def prepare(self, files: Files) -> None:
        self.snapshot.prepare(files - self._buffered if self.buffers else files)

    def declarations(self, file: int) -> Declarations:
        if file in self.buffers:
            return self.buffers[file].facts(file, self.snapshot).declarations
        if not (row := self._facts.ids[file] or self._row(file)):
            return NO_FACTS.declarations
        opened = self._sections.declarations
        if (section := opened.get(row)) is None:
            section = opened.put(row, Declarations(self._store.section(self.snapshot.stamp, "declarations", row)))
        return section

    def occurrences(self, file: int) -> Occurrences:
        if file in self.buffers:
            return self.buffers[file].facts(file, self.snapshot).occurrences
        if not (row := self._facts.ids[file] or self._row(file)):
            return NO_FACTS.occurrences
        opened = self._sections.occurrences
        if (section := opened.get(row)) is None:
            section = opened.put(row, Occurrences(self._store.section(self.snapshot.stamp, "occurrences", row)))
        return section

    def indexed(self) -> Files:
        """The files whose facts exist already. The few that an edit left without are parsed first."""
        missing = self._facts.missing
        self.prepare(missing if len(missing) <= _PARSED_FOR_SYMBOLS else self.snapshot.apart)
        return self._facts.known | (self._buffered - self.files(languages.TEXT))

    def declared_names(self) -> Sequence[str]:
        """At least the names that `indexed` files declare. It is the same object while unchanged."""
        self.indexed()
        made = [buffer.facts(file, self.snapshot) for file, buffer in self.buffers.items()]
        return self._names.including(self.snapshot, [facts.top_names | facts.member_names for facts in made])

    def _may_declare(self, name: str, files: Files, shape: str) -> Files:
        likely = self.mentioning(name, files)
        if shape and likely:
            pattern = re.compile(shape)
            likely = FrozenBitMap([file for file in likely if pattern.search(self.text(file))])
        if "_" in name and (
            protos := files & self.files(languages.PROTO)
        ):  # generated C++ spells `Outer.Inner` `Outer_Inner`
            likely = (
                likely
                | self.mentioning(name.rpartition("_")[2], protos)
                | self.mentioning(name.partition("_")[0], protos)
            )
        if files.intersect(self.files(languages.CPP)) and (others := self.macros.spellings(name)):
            return likely | self._holding(Needle(others), files)
        return likely

    def _row(self, file: int) -> int:
        self.snapshot.prepare(FrozenBitMap([file]))
        return self._facts.ids[file]

    def _holding(self, needle: Needle, within: Files) -> Files:
        if not self._buffered.intersect(within):
            return self.snapshot.mentioning(needle, within)
        unsaved = [file for file in self._buffered & within if self.buffers[file].mentions(needle)]
        return self.snapshot.mentioning(needle, within - self._buffered) | FrozenBitMap(unsaved)
