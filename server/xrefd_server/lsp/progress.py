"""Tells the editor how indexing goes: one report for all folders, which ends when each is complete."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING

from xrefd_indexer.workspace import Progress
from xrefd_server.lsp.documents import well_formed

if TYPE_CHECKING:
    from xrefd_server.lsp.connection import Connection

_WORTH_SHOWING = 25  # files; fewer are done before anyone could read the report
_SECONDS_BETWEEN = 0.2
_ERROR = 1


class Reporter:
    """It holds everything back until `connect`, since indexing starts before the editor may be spoken to."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._runs: dict[Hashable, Progress] = {}
        self._connection: Connection | None = None
        self._supported = False
        self._complaints: list[str] = []
        self._owed = True  # a report must come, however short
        self._count = 0
        self._token: str | None = None
        self._begun = False
        self._reported_at = 0.0
        self._percentage = 0

    def connect(self, connection: Connection, *, progress: bool) -> None:
        with self._lock:
            self._connection, self._supported = connection, progress
            complaints, self._complaints = self._complaints, []
            for complaint in complaints:
                self.complain(complaint)
            self._advance()

    def complain(self, message: str) -> None:
        with self._lock:
            if self._connection:
                self._connection.notify("window/showMessage", {"type": _ERROR, "message": well_formed(message)})
            else:
                self._complaints.append(message)

    def expect(self, folder: Hashable) -> None:
        """A run is about to start, and is to be reported whatever its size."""
        with self._lock:
            self._runs[folder] = Progress(0, 0, False)
            self._owed = True
            self._advance()

    def update(self, folder: Hashable, progress: Progress) -> None:
        with self._lock:
            if folder in self._runs:
                self._runs[folder] = progress
                self._advance()

    def forget(self, folder: Hashable) -> None:
        with self._lock:
            del self._runs[folder]
            self._advance()

    def _advance(self) -> None:
        if not (self._connection and self._supported):
            return
        running = [run for run in self._runs.values() if not run.finished]
        done, total = sum(run.done for run in running), sum(run.total for run in running)
        if self._token is None:
            if self._owed or total >= _WORTH_SHOWING:
                self._count += 1
                self._token = f"xrefd/indexing/{self._count}"
                self._connection.send_request("window/workDoneProgress/create", {"token": self._token}, self._begin)
        elif self._begun and not running:
            self._send(kind="end")
            self._token, self._begun, self._owed = None, False, False
        elif self._begun and total and time.monotonic() - self._reported_at > _SECONDS_BETWEEN:
            self._percentage = max(self._percentage, min(100 * done // total, 100))
            self._send(kind="report", message=f"{done}/{total}", percentage=self._percentage)

    def _begin(self, _: object) -> None:
        with self._lock:
            self._begun, self._percentage = True, 0
            self._send(kind="begin", title="Indexing", percentage=0, cancellable=False)
            self._advance()

    def _send(self, **value: object) -> None:
        assert self._connection
        self._reported_at = time.monotonic()
        self._connection.notify("$/progress", {"token": self._token, "value": value})
