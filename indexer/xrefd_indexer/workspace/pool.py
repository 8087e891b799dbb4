"""Worker processes, started as work appears and stopped when it ends. One that dies costs at most one file."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from xrefd_indexer.cancellation import Cancelled, checkpoint
from xrefd_indexer.errors import XrefdError
from xrefd_indexer.store import Damaged, StoreChanged
from xrefd_indexer.workspace.packed import Defines
from xrefd_indexer.workspace.tasks import Action, Job, Outcome, Reply, Task, receive, send

_ERRORS = {error.__name__: error for error in (Damaged, StoreChanged, XrefdError)}
_BOOT = "import sys; sys.path.append(sys.argv[1]); from xrefd_indexer.workspace.worker import main; main({})"
_JOBS_WORTH_A_WORKER = 16
_MOST_JOBS_AT_ONCE = 512
_SPARE_SECONDS = 10  # that an idle worker stays
_DEATHS_BEFORE_GIVING_UP = 3  # once among other files and twice alone, since something else may have killed it
_TOO_LONG = "extraction took too long"


class Work:
    """One action on many files. `job` is asked as each file's turn comes, and says None if it is no longer needed."""

    def __init__(
        self,
        task: Task,
        files: Iterable[int],
        job: Callable[[int], Job | None],
        accept: Callable[[list[Outcome]], None],
        defines: Defines | None = None,
    ) -> None:
        self.task = task
        self.waiting = deque(files)
        self.job = job
        self.accept = accept
        self.defines = defines
        self.running = 0
        self.batch_size = 64
        self.deaths: dict[int, list[str]] = {}  # how workers died while they held a file
        self.error: Exception | None = None

    def next_jobs(self, workers: int) -> list[Job]:
        size, jobs = min(self.batch_size, -(-len(self.waiting) // workers)), list[Job]()
        while self.waiting and len(jobs) < size and not (jobs and self.waiting[0] in self.deaths):
            if job := self.job(self.waiting.popleft()):
                jobs.append(job)
                if deaths := self.deaths.get(job.file):
                    job.failure = deaths[-1] if len(deaths) >= _DEATHS_BEFORE_GIVING_UP else ""
                    break
        return jobs

    def hand_back(self, jobs: list[Job], done: int, death: str) -> None:
        self.waiting.extendleft(job.file for job in reversed(jobs[done:]))
        if not death:
            self.batch_size = min(_MOST_JOBS_AT_ONCE, max(32, 2 * done))
        elif jobs[0].failure:
            self.error = XrefdError(f"worker processes keep failing, last on {jobs[0].path}: {death}")
        else:
            for job in jobs:
                self.deaths.setdefault(job.file, []).append(death)
            if death == _TOO_LONG and len(jobs) == 1:
                self.deaths[jobs[0].file] *= _DEATHS_BEFORE_GIVING_UP


class Pool:
    """A pool with `yields_to` runs at low priority, and begins no batch while that other pool is busy."""

    def __init__(self, yields_to: Pool | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = min(32, max(2, cores))
        self._yields_to = yields_to
        self._changed = threading.Condition()
        self._works: deque[Work] = deque()
        self._processes: set[_Process] = set()
        self._workers = self._busy = 0
        self._closed = False
        self._idle = threading.Event()
        self._idle.set()

    def start(self, workers: int) -> None:
        """Have so many workers, or as many as there are cores, ready for work to come."""
        with self._changed:
            while self._workers < min(workers, self._size) and not self._closed:
                self._workers += 1
                threading.Thread(target=self._drive, name="xrefd-worker", daemon=True).start()

    def submit(self, work: Work, more: Iterable[int] = ()) -> None:
        """Begin some work, or add files to it. `run` must follow."""
        with self._changed:
            work.waiting.extend(more)
            if work not in self._works:
                self._works.appendleft(work)
            self._idle.clear()
            self.start(self._busy + 1 + len(work.waiting) // _JOBS_WORTH_A_WORKER)
            self._changed.notify_all()

    def run(self, work: Work, tick: Callable[[], None] = checkpoint) -> None:
        """Wait until the work is done, calling `tick` now and then. Several threads' work is taken in turns."""
        self.submit(work)
        try:
            while not self._wait_for(work):
                tick()
        finally:
            with self._changed:
                self._works.remove(work)
                if not self._works:
                    self._idle.set()
        if work.error:
            raise work.error

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            processes = list(self._processes)
        for process in processes:
            process.kill()

    def _wait_for(self, work: Work) -> bool:
        with self._changed:
            done = self._changed.wait_for(
                lambda: self._closed or work.error or not (work.waiting or work.running), 0.05
            )
            if self._closed:
                raise Cancelled
            return bool(done)

    def _drive(self) -> None:
        """Feed one process. On Linux it dies with the thread that started it, which is this one."""
        process = self._spawn()
        while taken := self._take():
            work, jobs = taken
            done, death = 0, ""
            try:
                process = process or self._spawn()
                if process is None:
                    raise XrefdError(f"cannot start a worker process with {sys.executable}")
                if (reply := process.ask(replace(work.task, jobs=jobs), work.defines)) is None:
                    death, process = self._bury(process), None
                elif reply.error:
                    raise _ERRORS[reply.error](reply.message)
                else:
                    work.accept(reply.outcomes)
                    done = len(reply.outcomes)
            except Exception as error:
                work.error = error
            with self._changed:
                work.hand_back(jobs, done, death)
                work.running -= 1
                self._busy -= 1
                self._changed.notify_all()
        if process:
            self._bury(process)

    def _take(self) -> tuple[Work, list[Job]] | None:
        """The next batch, or None when this worker should stop. The last one stays, for the sake of edits."""
        if self._yields_to:
            self._yields_to._idle.wait()
        with self._changed:
            while not self._closed:
                for work in list(self._works):
                    if work.waiting and not work.error:
                        if jobs := work.next_jobs(self._workers):
                            work.running += 1
                            self._busy += 1
                            self._works.remove(work)
                            self._works.append(work)
                            return work, jobs
                        self._changed.notify_all()
                patience = 1 if self._yields_to else _SPARE_SECONDS if self._workers > 1 else None
                if not self._changed.wait(patience) and not self._works and (self._yields_to or self._workers > 1):
                    break
            self._workers -= 1
            return None

    def _spawn(self) -> _Process | None:
        try:
            process = _Process(low_priority=self._yields_to is not None)
        except OSError:
            return None
        with self._changed:
            self._processes.add(process)
            if self._closed:
                process.kill()
        return process

    def _bury(self, process: _Process) -> str:
        with self._changed:
            self._processes.discard(process)
        return process.end()


class _Process:
    def __init__(self, *, low_priority: bool) -> None:
        import subprocess

        package = Path(__file__).parent.parent
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT.format(os.getpid()), package.parent],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=package.anchor,
            start_new_session=True,
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0) if low_priority else 0,
        )
        self._defines: Defines | None = None
        if low_priority and sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._popen.pid, min(19, os.getpriority(os.PRIO_PROCESS, 0) + 10))

    def ask(self, task: Task, defines: Defines | None) -> Reply | None:
        """None if the process died."""
        assert self._popen.stdin and self._popen.stdout
        if defines and defines is not self._defines and task.action in (Action.FACTS, Action.EXTRACT):
            task.defines, self._defines = defines.packed, defines
        try:
            send(self._popen.stdin, task)
            return receive(self._popen.stdout, Reply)
        except (OSError, EOFError):
            return None

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()

    def end(self) -> str:
        """Release the process, and say how it ended."""
        self.kill()
        with suppress(OSError):
            self._popen.__exit__(None, None, None)
        if sys.platform != "win32" and -self._popen.returncode in (signal.SIGPROF, signal.SIGALRM):
            return _TOO_LONG
        return f"extraction crashed (exit status {self._popen.returncode})"
