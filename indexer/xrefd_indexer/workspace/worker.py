"""A worker process: tasks arrive on its standard input, and replies leave by its standard output."""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import IO

from xrefd_indexer import limits
from xrefd_indexer.errors import XrefdError
from xrefd_indexer.store import StoreChanged
from xrefd_indexer.workspace.jobs import Performer
from xrefd_indexer.workspace.tasks import Reply, Task, receive, send

_WALL_CLOCK_SLACK = 10  # a worker at low priority on a busy machine is slow, not hung


def main(parent: int) -> None:
    _confine(parent)
    gc.set_threshold(200_000, 20, 20)
    replies = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "w") as nowhere, suppress(EOFError, BrokenPipeError):
        os.dup2(nowhere.fileno(), 1)
        performer = Performer(_Watchdog(nowhere).allow)
        while True:
            task = receive(sys.stdin.buffer, Task)
            try:
                reply = Reply(performer.perform(task))
            except (StoreChanged, XrefdError) as error:
                reply = Reply(error=type(error).__name__, message=str(error))
            send(replies, reply)
    os._exit(0)


class _Watchdog:
    """Ends the process when an extraction runs over, even inside a library that never returns to Python."""

    def __init__(self, log: IO[str]) -> None:
        self._log = log

    def allow(self, seconds: float) -> None:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_REAL, seconds * _WALL_CLOCK_SLACK)
        elif seconds:
            faulthandler.dump_traceback_later(seconds * _WALL_CLOCK_SLACK, exit=True, file=self._log)
        else:
            faulthandler.cancel_dump_traceback_later()


def _confine(parent: int) -> None:
    """Die with the parent, leave no core file, and bound memory."""
    if sys.platform == "linux":
        import ctypes

        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(0)
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, limits.WORKER_BYTES)):
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (most, most))
