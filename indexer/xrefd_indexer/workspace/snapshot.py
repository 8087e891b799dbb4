"""One generation of the files on disk, and all that has been learned of them."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.facts import Declarations, Occurrences
from xrefd_indexer.languages import CPP, TEXT
from xrefd_indexer.store import Stamp, Store
from xrefd_indexer.workspace import jobs, sources
from xrefd_indexer.workspace.column import MOST_MEMOS, NOTHING, Column
from xrefd_indexer.workspace.layout import Layout
from xrefd_indexer.workspace.lru import Lru
from xrefd_indexer.workspace.pool import Pool, Work
from xrefd_indexer.workspace.sources import Needle
from xrefd_indexer.workspace.tasks import Action, Job, Outcome, Task
from xrefd_indexer.workspace.tree import Tree, signature_in

_SURVEYED_HERE = 400  # files; more go to the workers
_SCANNED_HERE = 2500
_SCANS_WORTH_WORDS = 8  # scanning every file this often costs as much as storing their words


class FileChanged(Exception):
    """A file is no longer what the snapshot says."""


@dataclass
class Services:
    """What all of a workspace's snapshots share."""

    root: str  # resolved, and ending in a slash; empty with no folder
    store: Store
    pool: Pool
    changed: Callable[[str], None]  # told of a file that turned out to differ
    learned: Callable[[Snapshot, list[Outcome]], None]
    texts: Lru[str] = field(default_factory=lambda: Lru(16 << 20))  # by digest
    scanned: int = 0


@dataclass
class Sections:
    """The opened facts of one store, by id."""

    declarations: Lru[Declarations] = field(default_factory=lambda: Lru(32 << 20))
    occurrences: Lru[Occurrences] = field(default_factory=lambda: Lru(24 << 20))


@dataclass(eq=False)
class Snapshot:
    """Its files never change; what is known of them only grows. A file that has facts has words."""

    services: Services
    stamp: Stamp
    tree: Tree
    layout: Layout
    digests: array[int]  # 0 until the file is first read
    skipped: dict[int, str]
    contents: Column
    facts: Column
    sections: Sections = field(default_factory=Sections)
    scans: dict[Needle, tuple[FrozenBitMap, FrozenBitMap]] = field(default_factory=dict)  # files read, and hits
    apart: FrozenBitMap = field(
        default_factory=FrozenBitMap
    )  # files whose facts unsaved buffers are known to make differ from the disk's

    @property
    def missing(self) -> FrozenBitMap:
        return self.contents.missing | self.facts.missing

    def text(self, file: int) -> str:
        """Raises `FileChanged`, unless the file has no facts to disagree with."""
        services, known = self.services, self.digests[file]
        if (text := services.texts.get(known)) is not None:
            return text
        path = self.layout.paths.names[file]
        source = sources.read(os.path.join(services.root, path))
        digest = sources.digest(text := source.text)
        if digest != known if known else source.signature != signature_in(self.tree, path):
            services.changed(path)
            if self.layout.language(file) != TEXT:
                raise FileChanged(path)
            return text
        self.note(Outcome(file, digest, source.skipped))
        return services.texts.put(digest, text)

    def mentioning(self, needle: Needle, within: AbstractBitMap) -> FrozenBitMap:
        contents, store, stamp = self.contents, self.services.store, self.stamp
        scanned = self._scan(needle, missing & within) if (missing := contents.missing).intersect(within) else None
        hits = contents.search(
            needle,
            within if scanned is None else within - missing,
            lambda: store.mentioning(stamp, needle.words, prefix=needle.prefix, ignore_case=needle.ignore_case),
        )
        return hits if scanned is None else hits | scanned

    def prepare(self, files: AbstractBitMap) -> None:
        if self.facts.missing.intersect(files):
            self.services.pool.run(self.work(Action.FACTS, self.facts.missing & files))
            if left := self.facts.missing & files:
                raise FileChanged(self.layout.paths.names[left.min()])

    def survey(self, wanted: Collection[Job]) -> list[Outcome]:
        """Read files as they are now."""
        if len(wanted) <= _SURVEYED_HERE:
            return [jobs.survey(self.services.root, job) for job in wanted]
        by_file, outcomes = {job.file: job for job in wanted}, list[Outcome]()
        self.services.pool.run(Work(self.task(Action.SURVEY), by_file, by_file.get, outcomes.extend), lambda: None)
        return outcomes

    def task(self, action: Action) -> Task:
        return Task(action, self.services.root, str(self.services.store.folder), self.stamp)

    def job(self, file: int) -> Job:
        path = self.layout.paths.names[file]
        return Job(file, path, self.layout.language(file), signature_in(self.tree, path) or 0, self.digests[file])

    def work(self, action: Action, files: AbstractBitMap) -> Work:
        """Storing the words, or also the facts, of those of some files that still lack them when their turn comes."""

        def job(file: int) -> Job | None:
            needed = file in self.contents.missing or (action is Action.FACTS and file in self.facts.missing)
            return self.job(file) if needed else None

        def accept(outcomes: list[Outcome]) -> None:
            self._report_changes(outcomes)
            self.learn(self, outcomes)
            self.services.learned(self, outcomes)

        defines = self.layout.defines if self.layout.files(CPP).intersect(files) else None
        return Work(self.task(action), files, job, accept, defines)

    def note(self, outcome: Outcome) -> None:
        self.digests[outcome.file] = outcome.digest
        if outcome.skipped:
            self.skipped[outcome.file] = outcome.skipped
        else:
            self.skipped.pop(outcome.file, None)

    def learn(self, origin: Snapshot, outcomes: Iterable[Outcome]) -> None:
        """Take from the outcomes of a snapshot's work what holds for this one too."""
        if origin.stamp != self.stamp:
            return
        ours, theirs = self.layout, origin.layout
        same_macros = ours.defines is theirs.defines or ours.defines.packed == theirs.defines.packed
        contents, facts = {}, {}
        for outcome in outcomes:
            file = outcome.file
            if outcome.changed or (origin is not self and not self._agrees(origin, outcome)):
                continue
            self.note(outcome)
            contents[file] = outcome.content
            language = ours.language(file)
            if outcome.facts and language == theirs.language(file) and (same_macros or language != CPP):
                facts[file] = outcome.facts
        self.contents.learn(contents)
        self.facts.learn(facts)

    def outdated_by(self, layout: Layout, parsed: FrozenBitMap) -> FrozenBitMap:
        """Those of some files with facts whose facts may differ under another layout."""
        old = self.layout
        outdated = (old.files(CPP) ^ layout.files(CPP)) & parsed
        if layout.defines is not old.defines and (family := parsed & old.files(CPP)):
            words = list(layout.defines.table.affected_since(old.defines.table))
            outdated |= self.contents.holding(self.services.store.mentioning(self.stamp, words)) & family
        return outdated

    def facts_under(self, layout: Layout, files: FrozenBitMap, changed: FrozenBitMap = NOTHING) -> Column:
        """The facts of `files` that still hold under another layout, once the text of some has changed."""
        kept = self.facts.known - changed
        kept -= self.outdated_by(layout, kept)
        return self.facts.without(self.facts.wanted - kept, len(layout.codes), files - layout.files(TEXT))

    def with_layout(self, layout: Layout) -> Snapshot:
        """The same files on disk under the layout that unsaved buffers make."""
        files, old = self.contents.wanted, self.layout
        alike = layout.defines is old.defines and not (old.files(CPP) ^ layout.files(CPP)).intersect(files)
        known, facts = self.facts.known, self.facts if alike else self.facts_under(layout, files)
        return replace(self, layout=layout, facts=facts, apart=known & facts.missing)

    def _agrees(self, origin: Snapshot, outcome: Outcome) -> bool:
        if outcome.file not in self.contents.wanted:
            return False
        if known := self.digests[outcome.file]:
            return known == outcome.digest
        path = self.layout.paths.names[outcome.file]
        return signature_in(self.tree, path) == signature_in(origin.tree, path) != sources.RACY

    def _report_changes(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.changed:
                self.services.changed(self.layout.paths.names[outcome.file])

    def _scan(self, needle: Needle, files: FrozenBitMap) -> FrozenBitMap:
        """Search files whose words are not stored."""
        read, hits = self.scans.get(needle) or (NOTHING, NOTHING)
        if unread := files - read:
            if len(unread) <= _SCANNED_HERE:
                checkpoint()
                hits |= FrozenBitMap([file for file in unread if needle.found_in(self.text(file))])
            else:
                hits |= self._scan_in_workers(needle, unread)
            if len(self.scans) > MOST_MEMOS:
                self.scans.clear()
            self.scans[needle] = read | unread, hits
        return hits & files

    def _scan_in_workers(self, needle: Needle, files: FrozenBitMap) -> FrozenBitMap:
        services, hits = self.services, BitMap()
        services.scanned += len(files)
        if services.scanned > _SCANS_WORTH_WORDS * len(files):
            services.pool.run(self.work(Action.WORDS, files))
            rows = services.store.mentioning(
                self.stamp, needle.words, prefix=needle.prefix, ignore_case=needle.ignore_case
            )
            return (self.contents.holding(rows) | self.contents.missing) & files

        def accept(outcomes: list[Outcome]) -> None:
            self._report_changes(outcomes)
            hits.update([outcome.file for outcome in outcomes if outcome.found])

        task = self.task(Action.SCAN)
        task.needle = needle
        services.pool.run(Work(task, files, self.job, accept))
        return FrozenBitMap(hits)
