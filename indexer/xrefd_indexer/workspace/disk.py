"""Keeps the current snapshot equal to the disk, and in step with the store."""

from __future__ import annotations

import os
import threading
import time
from array import array
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pyroaring import BitMap, FrozenBitMap

from xrefd_indexer import settings
from xrefd_indexer.errors import XrefdError
from xrefd_indexer.languages import CPP, language_of
from xrefd_indexer.settings import Settings
from xrefd_indexer.store import Damaged, Stamp, Store, StoreChanged, cache_folder
from xrefd_indexer.workspace import manifest, sources
from xrefd_indexer.workspace.column import Column
from xrefd_indexer.workspace.head_start import HeadStart
from xrefd_indexer.workspace.jobs import WITH_DIRECTIVES
from xrefd_indexer.workspace.layout import Paths, Surroundings
from xrefd_indexer.workspace.manifest import Hints, Stored
from xrefd_indexer.workspace.pool import Pool
from xrefd_indexer.workspace.snapshot import Sections, Services, Snapshot
from xrefd_indexer.workspace.tasks import Job, Outcome
from xrefd_indexer.workspace.tree import (
    Changes,
    Listing,
    Tree,
    Walker,
    compare,
    holds,
    link_targets,
    signature_in,
    split,
)
from xrefd_indexer.workspace.watch import Events, Watcher

_UNWATCHED_SECONDS = 0.5  # for which a walk is trusted when changes cannot be heard
_UNSAVED_SECONDS = 60.0


class Disk:
    """Any thread may use it."""

    def __init__(self, root: Path | None, wake: Callable[[], None]) -> None:
        self.root = resolved(root) if root else ""
        self.store = Store(cache_folder())
        self.pool = Pool()
        self.paths = Paths()
        self.watcher = Watcher(wake)
        self.unsaved = False
        self._services = Services(self.root, self.store, self.pool, self.distrust, self._learned)
        self._walker = Walker(self.root, resolved(self.store.folder), self._watch, self._watch_file)
        self._lock = threading.RLock()
        self._snapshot: Snapshot | None = None
        self._settings = Settings()
        self._hints = Hints()
        self._revision = 0
        self._distrusted: set[str] = set()
        self._walked = 0.0  # when the last walk ended; 0 if the next look must be a walk
        self._doubtful = False
        self._saved = time.monotonic()
        self._on_wrong_settings: Callable[[str], None] | None = None

    def current(self, *, look: bool = True) -> Snapshot:
        """With every change that has been heard of and, if changes cannot be heard, with `look` those found by a walk.

        May raise `StoreChanged`, which goes to `recover`.
        """
        with self._lock:
            if not self.root:
                self._snapshot = self._snapshot or Stored(None, Stamp()).snapshot(self._services, self.paths)
                return self._snapshot
            events, walked, self._walked = self.watcher.take(), self._walked, 0.0  # stays 0 if this fails
            began = time.monotonic()
            if self._snapshot is None:
                self._snapshot, walked = self._load(), time.monotonic()
            else:
                if self._doubtful or self.store.replaced():
                    self._snapshot = self._on_store(self._snapshot, self._open())
                unheard = look and not self.watcher.reliable and began > walked + _UNWATCHED_SECONDS
                events.everything |= unheard or not walked
                if events.everything or events.paths:
                    tree = None if events.everything else self._revisit(self._snapshot.tree, events)
                    if tree is None:
                        tree, walked = self._walk(self._snapshot.tree), time.monotonic()
                    self._snapshot = self._advance(self._snapshot, tree, compare(self._snapshot.tree, tree), {})
            self._walked = walked
            return self._snapshot

    def serve(self, watcher: Watcher, on_wrong_settings: Callable[[str], None]) -> None:
        """Hear of changes from now on, and carry on under the last good settings when they are wrong."""
        self.watcher, self._on_wrong_settings, self._walked = watcher, on_wrong_settings, 0.0

    def recover(self, trouble: StoreChanged) -> None:
        """Check the store before it is next used."""
        with self._lock:
            if isinstance(trouble, Damaged):
                self.store.discard()
            self._doubtful = True

    def overdue(self) -> bool:
        return time.monotonic() > self._saved + _UNSAVED_SECONDS

    def distrust(self, path: str) -> None:
        """Read a file again, whatever its signature says."""
        self._distrusted.add(path)
        self.watcher.report(os.path.join(self.root, path))

    def merge(self) -> None:
        """Take over what another process has indexed."""
        with self._lock:
            if (snapshot := self._snapshot) is None or self.store.revision(self.root) in (0, self._revision):
                return
            self._revision, blob = self.store.manifest(self.root)
            stored = Stored(blob, snapshot.stamp)
            self.paths.add(stored.paths)
            theirs = stored.snapshot(self._services, self.paths)
            outcomes = [
                Outcome(
                    file,
                    theirs.digests[file],
                    theirs.skipped.get(file, ""),
                    content=theirs.contents.ids[file],
                    facts=theirs.facts.ids[file],
                )
                for file in theirs.contents.known & snapshot.missing
            ]
            snapshot.learn(theirs, outcomes)

    def save(self) -> None:
        with self._lock:
            if not self.unsaved or (snapshot := self._snapshot) is None:
                return
            self.merge()
            self.unsaved, self._saved = False, time.monotonic()
        try:
            self._revision = self.store.save_manifest(snapshot.stamp, self.root, *manifest.pack(snapshot, self._hints))
        except BaseException:
            self.unsaved = True
            raise

    def discard_index(self) -> None:
        """Delete this workspace's rows from the store, and forget all that was read."""
        with self._lock:
            snapshot = self.current()
            with self.store.writing() as db:
                self.store.delete(db, BitMap(snapshot.contents.ids) - BitMap([0]))
                db.execute("DELETE FROM workspaces WHERE root = ?", (os.fsencode(self.root),))
            self._snapshot = Stored(None, self.store.stamp()).snapshot(self._services, self.paths)
            self._walked = 0.0

    def _load(self) -> Snapshot:
        """The first snapshot. With no store yet, one is made while the workers survey."""
        stamp = self._open() if self.store.path.exists() else None
        self._revision, blob = self.store.manifest(self.root) if stamp else (0, None)
        stored = Stored(blob, stamp or Stamp())
        self._hints = stored.manifest.hints
        head_start = HeadStart(self.pool, self.root)
        if not stored.paths:
            self.pool.start(1)
        try:
            tree = self._walk(stored.manifest.tree, None if stored.paths else head_start.found)
            changes = compare(stored.manifest.tree, tree)
            self.paths.add(stored.paths + changes.added)
            snapshot = self._on_store(stored.snapshot(self._services, self.paths), stamp or self._open())
        finally:
            surveyed = head_start.finish()
        self._distrusted.update(p for p, why in stored.manifest.skipped.items() if why.startswith(sources.UNREADABLE))
        return self._advance(snapshot, tree, changes, surveyed)

    def _open(self) -> Stamp:
        stamp = self.store.open()
        self._doubtful = False
        return stamp

    def _on_store(self, snapshot: Snapshot, stamp: Stamp) -> Snapshot:
        """A snapshot less the ids that the store no longer has."""
        if stamp == snapshot.stamp:
            return snapshot
        same_store = stamp.identity == snapshot.stamp.identity
        alive = self.store.ids() if same_store else BitMap()

        def surviving(column: Column) -> Column:
            return column.without([file for file in column.known if column.ids[file] not in alive], 0, column.wanted)

        self.unsaved = True
        self.watcher.report("")
        return replace(
            snapshot,
            stamp=stamp,
            facts=surviving(snapshot.facts),
            contents=surviving(snapshot.contents),
            sections=snapshot.sections if same_store else Sections(),
        )

    def _learned(self, origin: Snapshot, outcomes: list[Outcome]) -> None:
        if (snapshot := self._snapshot) is not None and snapshot is not origin:
            snapshot.learn(origin, outcomes)
        self.unsaved = True

    def _watch(self, folder: str) -> None:
        self.watcher.watch(folder)

    def _watch_file(self, path: str) -> None:
        self.watcher.watch_file(path)

    def _walk(self, old: Tree, found: Callable[[str, Listing], None] | None = None) -> Tree:
        root = Path(self.root)
        self.watcher.restart()
        self.watcher.watch(self.root)
        commands = [self.root + name for name in settings.COMPILE_COMMANDS]
        for path in (self.root + settings.WORKSPACE_FILE, str(settings.user_file()), *commands):
            self.watcher.watch_file(path)
        try:
            self._settings = settings.load(root)
        except XrefdError as error:
            if self._on_wrong_settings is None:
                raise
            self._on_wrong_settings(str(error))
        if (signatures := tuple(map(sources.signature_at, commands))) != self._hints.signatures:
            texts = [sources.read(os.path.realpath(path)).text for path in commands]
            folders = [folder for text in texts if text for folder in settings.include_hints(root, text)]
            self._hints, self.unsaved = Hints(signatures, tuple(folders)), True
        return self._walker.walk(old, self._settings, found)

    def _revisit(self, old: Tree, events: Events) -> Tree | None:
        folders = set()
        for path in events.paths:
            folder = split(path.removeprefix(self.root))[0]
            while folder not in old and folder.strip("/"):
                folder = split(folder[:-1])[0]
            if folder in old:
                folders.add(folder)
        return self._walker.revisit(old, folders)

    def _advance(self, old: Snapshot, tree: Tree, changes: Changes, ready: dict[str, Outcome]) -> Snapshot:
        """The snapshot of a newer tree: the old one, if no text or setting has changed. `ready` is surveyed already."""
        self.paths.add(changes.added)
        ids, names = self.paths.ids, self.paths.names
        distrusted = [self._distrusted.pop() for _ in range(len(self._distrusted))]
        suspects = [ids[path] for path in {*changes.modified, *distrusted} if signature_in(tree, path) is not None]
        added, removed = [ids[path] for path in changes.added], [ids[path] for path in changes.removed]

        surveyed: dict[int, Outcome] = {}
        jobs = {file: Job(file, names[file], old.layout.language(file)) for file in suspects}
        for file, path in zip(added, changes.added, strict=True):
            if early := ready.get(path):
                early.file, surveyed[file] = file, early
                continue
            language = language_of(path)
            if language in WITH_DIRECTIVES or file in jobs or signature_in(tree, path) == sources.RACY:
                jobs[file] = Job(file, path, language)
        for outcome in old.survey(jobs.values()):
            if old.layout.has(outcome.file) and old.digests[outcome.file] == outcome.digest:
                old.note(outcome)
            else:
                surveyed[outcome.file] = outcome
        outdated = FrozenBitMap([*surveyed, *added, *removed])

        def survey_as_cpp(files: list[int]) -> list[Outcome]:
            outcomes = old.survey([Job(file, names[file], CPP) for file in files])
            adopted.update({outcome.file: outcome for outcome in outcomes})
            return outcomes

        adopted: dict[int, Outcome] = {}
        roots = tuple(dict.fromkeys((*self._settings.include_roots, *self._hints.folders)))
        links = {link: to for link, to in link_targets(self.root, tree).items() if holds(tree, to)}
        surroundings = Surroundings(tuple(root for root in roots if root in tree), self._settings.defines, links)
        layout = old.layout.derive(added, removed, surveyed, surroundings, survey_as_cpp)
        self.unsaved |= bool(outdated) or layout is not old.layout or tree != old.tree
        if layout is old.layout and not outdated:
            old.tree = tree
            return old

        outdated |= FrozenBitMap(adopted)
        size, files = len(layout.codes), layout.files()
        facts = old.facts_under(layout, files, outdated)
        contents = old.contents.without(outdated, size, files)
        digests = old.digests + array("q", bytes(8 * max(0, size - len(old.digests))))
        new = Snapshot(
            self._services, old.stamp, tree, layout, digests, old.skipped.copy(), contents, facts, old.sections
        )
        for file in removed:
            new.note(Outcome(file))
        for outcome in (surveyed | adopted).values():
            new.note(outcome)
        return new


def resolved(folder: Path) -> str:
    """A folder as the index spells it: with no links, and ending in a slash."""
    return Path(os.path.realpath(folder)).as_posix().rstrip("/") + "/"
