"""One run of indexing: everything that lacks words or facts gets them."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.store import garbage
from xrefd_indexer.workspace.disk import Disk
from xrefd_indexer.workspace.pool import Pool
from xrefd_indexer.workspace.snapshot import Snapshot
from xrefd_indexer.workspace.tasks import Action

FEW_FILES = 300  # are not worth processes of their own, nor saving at once
_ROUNDS = 3  # a file that changes after each of them is left to the next run
_SAVE_SECONDS = 4.0
_BATCH_SECONDS = 0.25


class Progress(Struct, frozen=True):
    """Files, in one run of indexing. Neither count ever falls."""

    done: int
    total: int
    finished: bool


class _Superseded(Exception):
    """What the work under way would make is no longer wanted."""


class Run:
    """With a `background` pool, words come first, since they speed up the requests that arrive meanwhile."""

    def __init__(self, disk: Disk, on_progress: Callable[[Progress], None], background: Pool | None = None) -> None:
        self._disk = disk
        self._on_progress = on_progress
        self._background = background
        self._progress = Progress(0, 0, False)
        self._saved = time.monotonic()

    @property
    def total(self) -> int:
        return self._progress.total

    def complete(self) -> None:
        """May raise `StoreChanged`, and be called again once the disk has recovered."""
        disk = self._disk
        if self._report().missing:
            with self._turn():
                disk.merge()
                rounds = 0
                while (snapshot := self._report()).missing and rounds < _ROUNDS:
                    try:
                        self._index(snapshot)
                        rounds += 1
                    except _Superseded:
                        continue
                if self.total > FEW_FILES or not self._background:
                    disk.save()
                    disk.store.settle()

    def finish(self) -> None:
        self._on_progress(Progress(self.total, self.total, True))

    def _index(self, snapshot: Snapshot) -> None:
        def tick() -> None:
            checkpoint()
            current = self._report()
            if current.stamp != snapshot.stamp or current.layout.defines is not snapshot.layout.defines:
                raise _Superseded
            if time.monotonic() > self._saved + _SAVE_SECONDS:
                self._disk.save()
                self._saved = time.monotonic()

        background = self._background if len(snapshot.missing) > FEW_FILES else None
        for action in (Action.WORDS, Action.FACTS) if background else (Action.FACTS,):
            work = snapshot.work(action, snapshot.contents.missing if action is Action.WORDS else snapshot.missing)
            work.task.seconds = _BATCH_SECONDS
            (background or self._disk.pool).run(work, tick)

    def _report(self) -> Snapshot:
        snapshot, (done, total) = self._disk.current(look=False), (self._progress.done, self._progress.total)
        left = len(snapshot.missing)
        total = max(total, done + left)
        if (progress := Progress(total - left, total, False)) != self._progress:
            self._progress = progress
            self._on_progress(progress)
        return snapshot

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Wait until no other process is indexing this workspace, following its progress."""
        disk = self._disk
        while True:
            with disk.store.lock(xxh3_64_hexdigest(os.fsencode(disk.root)), wait=False) as ours:
                if ours or not self._report().missing:
                    yield
                    return
            time.sleep(0.1)
            checkpoint()
            disk.merge()


def tidy(disk: Disk) -> None:
    disk.save()
    garbage.collect(disk.store, disk.root)
