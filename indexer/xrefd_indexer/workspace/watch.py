"""Hearing of changes on disk, with no word from the editor."""

from __future__ import annotations

import errno
import os
import select
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct


class Events(Struct):
    paths: set[str] = set()  # absolute
    everything: bool = False  # a folder or a rule changed, or events were lost


class Watcher:
    """This one hears nothing by itself, so whoever needs a fresh view must look at the disk again."""

    reliable = False

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._lock = threading.Lock()
        self._events = Events()
        self._files: set[str] = set()

    def restart(self) -> None:
        """Every folder is about to be named again."""

    def watch(self, folder: str) -> None:
        """A folder's own entries. Folders are absolute, and end in a slash."""

    def watch_file(self, path: str) -> None:
        """A file that anything may depend on."""
        self._files.add(os.path.normpath(path).replace(os.sep, "/"))

    def report(self, path: str, *, everything: bool = False) -> None:
        with self._lock:
            self._note(path, everything)
        self._wake()

    def take(self) -> Events:
        with self._lock:
            self._collect()
            events, self._events = self._events, Events()
        return events

    def close(self) -> None:
        pass

    def _collect(self) -> None:
        pass

    def _note(self, path: str, everything: bool) -> None:
        self._events.paths.add(path)
        self._events.everything |= everything or path in self._files


def best_watcher(wake: Callable[[], None]) -> Watcher:
    try:
        return _Inotify(wake) if sys.platform == "linux" else _Recursive(wake)
    except OSError:
        return Watcher(wake)


class _Inotify(Watcher):
    """One watch for each folder that is not ignored. `take` empties the kernel's queue, so it misses nothing."""

    def __init__(self, wake: Callable[[], None]) -> None:
        from inotify_simple import INotify, flags

        super().__init__(wake)
        self._inotify = INotify()
        self._mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE | flags.ONLYDIR
        self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF | flags.EXCL_UNLINK
        self._sweeping = int(flags.ISDIR | flags.Q_OVERFLOW | flags.DELETE_SELF | flags.MOVE_SELF | flags.UNMOUNT)
        self._folders: dict[int, str] = {}
        self._beside_files: dict[int, str] = {}  # folders watched only for the sake of a `watch_file`
        self._closed = threading.Event()
        self._alarm, self._ring = os.pipe()
        threading.Thread(target=self._listen, name="xrefd-watch", daemon=True).start()

    def restart(self) -> None:
        self.reliable = True
        self._folders = {}

    def watch(self, folder: str) -> None:
        self._add(folder, self._folders)
        self.reliable &= bool(self._folders)  # with no root, nothing would tell of its return

    def watch_file(self, path: str) -> None:
        path = os.path.normpath(path)
        while not os.path.isdir(folder := os.path.dirname(path)) and folder != path:
            path = folder  # hear of its arrival first
        super().watch_file(path)
        self._add(os.path.join(folder, ""), self._beside_files)

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            os.close(self._ring)

    def _add(self, folder: str, watches: dict[int, str]) -> None:
        with self._lock:
            try:
                if not self._inotify.closed:
                    watches[self._inotify.add_watch(folder, self._mask)] = folder
            except OSError as error:
                self.reliable &= error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG)

    def _collect(self) -> None:
        heard = False
        for watch, mask, _, name in () if self._inotify.closed else self._inotify.read(timeout=0):
            if watch < 0 or watch in self._folders:
                self._note(self._folders.get(watch, "") + name, bool(mask & self._sweeping))
                heard = True
            elif (path := self._beside_files.get(watch, "") + name) in self._files:
                self._note(path, True)
                heard = True
        if heard:
            self._wake()

    def _listen(self) -> None:
        poll = select.poll()
        poll.register(self._inotify.fileno(), select.POLLIN)
        poll.register(self._alarm, select.POLLIN)
        while poll.poll() and not self._closed.wait(0.05):
            with self._lock:
                self._collect()
        with self._lock:
            self._inotify.close()
        os.close(self._alarm)


class _Recursive(Watcher):
    """For macOS and Windows, where one watch covers a whole tree."""

    def __init__(self, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self._tops: dict[str, threading.Thread] = {}
        self._closed = threading.Event()

    def restart(self) -> None:
        self._tops = {top: thread for top, thread in self._tops.items() if thread.is_alive()}

    def watch(self, folder: str) -> None:
        if not folder.startswith(tuple(self._tops)):
            self.reliable = False
            self._tops[folder] = threading.Thread(target=self._listen, args=(folder,), name="xrefd-watch", daemon=True)
            self._tops[folder].start()

    def close(self) -> None:
        self._closed.set()
        for thread in self._tops.values():
            thread.join(1)

    def _listen(self, top: str) -> None:
        import watchfiles

        with suppress(OSError, RuntimeError):
            batches = watchfiles.watch(
                top, watch_filter=None, debounce=200, stop_event=self._closed, rust_timeout=500, yield_on_timeout=True
            )
            for count, batch in enumerate(batches):
                if count == 0:  # what changed before the watch took hold
                    self.reliable = all(thread.is_alive() for thread in self._tops.values())
                    self.report(top, everything=True)
                for change, path in batch:
                    arrived = change is watchfiles.Change.added and os.path.isdir(path)
                    self.report(path.replace(os.sep, "/"), everything=arrived)
        self.reliable = False
