"""The one object through which the server and the command line use an index."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from xrefd_indexer import cancellation, settings
from xrefd_indexer.cancellation import Cancelled, checkpoint
from xrefd_indexer.errors import XrefdError
from xrefd_indexer.languages import CPP
from xrefd_indexer.store import Damaged, Store, StoreChanged, cache_folder, garbage
from xrefd_indexer.workspace.disk import Disk, resolved
from xrefd_indexer.workspace.indexing import FEW_FILES, Progress, Run, tidy
from xrefd_indexer.workspace.overlay import Overlay
from xrefd_indexer.workspace.pool import Pool
from xrefd_indexer.workspace.snapshot import FileChanged, Snapshot
from xrefd_indexer.workspace.state import State
from xrefd_indexer.workspace.status import Status, status_of
from xrefd_indexer.workspace.watch import best_watcher

T = TypeVar("T")
_ATTEMPTS = 25
_TIDY_SECONDS = 3.0  # of quiet, after which the manifest is saved
_RETRY_SECONDS = 30.0  # after background work fails


def find_root(start: Path) -> Path:
    """The nearest folder upward that has `.git` or `.xrefd.toml`, else `start`."""
    marks = (".git", settings.WORKSPACE_FILE)
    return next((up for up in (start, *start.parents) if any(os.path.exists(up / mark) for mark in marks)), start)


def clean(root: Path | None) -> int:
    """Forget one workspace and collect all garbage, or with None empty the cache. Returns the bytes freed."""
    store = Store(cache_folder())
    before = store.size()
    if root is None:
        store.delete_all()
    elif store.path.exists():
        try:
            store.open(create=False)
            gone = [other for other in store.holdings() if not os.path.isdir(other)]
            garbage.forget(store, [resolved(root), *gone], keep_spare=False)
        except Damaged:
            store.discard()
        except StoreChanged:
            pass
        store.close()
    return max(0, before - store.size())


class Workspace:
    """Any thread may use it. With no root it has only buffers, whose paths are absolute."""

    def __init__(self, root: Path | None) -> None:
        self.root = root
        self._wake = threading.Event()
        self._closed = threading.Event()
        self._disk = Disk(root, self._wake.set)
        self._background = Pool(yields_to=self._disk.pool)
        self._overlay = Overlay()
        self._thread: threading.Thread | None = None
        self._announce = True  # whether the next background run reports even if it has nothing to do
        self._requests: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, on_progress: Callable[[Progress], None], on_error: Callable[[str], None]) -> None:
        """Scan, index in the background, and watch. Each message reaches `on_error` once."""
        told: set[str] = set()

        def tell(message: str) -> None:
            if message not in told:
                told.add(message)
                on_error(message)

        if self.root:
            self._disk.serve(best_watcher(self._wake.set), tell)
        self._thread = threading.Thread(target=self._serve, args=(on_progress, tell), name="xrefd-index", daemon=True)
        self._thread.start()

    def index_all(self, on_progress: Callable[[Progress], None]) -> None:
        run = Run(self._disk, on_progress)
        self._persisting(lambda _: run.complete())
        if self.root:
            self._persisting(lambda _: tidy(self._disk))
        run.finish()

    def rebuild(self) -> None:
        """Discard this workspace's words and facts. The background work, or the next use, makes them again."""
        if self.root:
            self._persisting(lambda _: self._disk.discard_index())
        self._announce = True
        self._wake.set()

    def set_buffer(self, path: str, text: str | None) -> None:
        self._overlay.set(path, text)

    def touch(self, path: str) -> None:
        self._disk.distrust(path)

    def run(self, query: Callable[[State], T]) -> T:
        """Call a query with the current state, and again with a newer one if that turns out to be out of date."""
        self._requests.add(threading.get_ident())
        try:
            return self._persisting(lambda snapshot: query(self._overlay.state(snapshot)))
        finally:
            self._requests.discard(threading.get_ident())

    def status(self) -> Status:
        return self._persisting(lambda snapshot: status_of(self.root, snapshot))

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        self._disk.watcher.close()
        self._disk.pool.close()
        self._background.close()
        if self._thread:
            self._thread.join(2)
        if self._disk.unsaved:
            with suppress(StoreChanged, XrefdError):  # all that is lost is a head start
                tidy(self._disk)
        self._disk.store.close()

    def _persisting(self, action: Callable[[Snapshot], T]) -> T:
        """Do something with the current snapshot, starting over whenever a file or the store changes under it."""
        for _ in range(_ATTEMPTS):
            try:
                return action(self._disk.current())
            except FileChanged as change:
                failure = f"{change} keeps changing while it is read"
            except StoreChanged as trouble:
                failure = f"the index in {self._disk.store.folder} keeps being damaged or replaced"
                self._disk.recover(trouble)
            checkpoint()
        raise XrefdError(failure)

    def _serve(self, on_progress: Callable[[Progress], None], on_error: Callable[[str], None]) -> None:
        cancellation.current.set(self._closed)
        with suppress(Cancelled):
            while True:
                self._wake.clear()
                try:
                    self._work_in_background(on_progress)
                except Cancelled:
                    raise
                except Exception as error:
                    on_error(str(error) if isinstance(error, XrefdError) else f"indexing failed: {error!r}")
                    self._closed.wait(_RETRY_SECONDS)
                self._wake.wait()
                checkpoint()

    def _work_in_background(self, on_progress: Callable[[Progress], None]) -> None:
        announce, self._announce, began = self._announce, False, time.monotonic()
        run = Run(self._disk, on_progress, self._background)
        try:
            if len(self._persisting(lambda snapshot: snapshot.missing)) > FEW_FILES:
                self._let_requests_pass()
            self._persisting(lambda _: run.complete())
        finally:
            if (announce or run.total) and not self._closed.is_set():
                run.finish()
        if announce and self.root:
            self._persisting(lambda _: tidy(self._disk))
        # A file that never stops changing, such as a log, may take only a small share of the time.
        self._closed.wait(0.2 if announce or run.total > FEW_FILES else min(0.2 + 5 * (time.monotonic() - began), 30))
        self._persisting(self._warm)
        if self._disk.unsaved and (self._disk.overdue() or not self._wake.wait(_TIDY_SECONDS)):
            self._persisting(lambda _: tidy(self._disk))

    def _warm(self, snapshot: Snapshot) -> None:
        """Work out includes ahead of requests, while there are none."""
        if snapshot.layout.files(CPP):
            for _ in snapshot.layout.graph.warm():
                while self._requests and not self._closed.wait(0.05):
                    pass
                if self._wake.is_set():
                    return

    def _let_requests_pass(self) -> None:
        """Hold a long run back for a moment: on a cold start, the first request needs every core."""
        deadline = time.monotonic() + 2
        while self._requests and time.monotonic() < deadline and not self._closed.wait(0.05):
            pass
