"""Clocks and gauges, and the table that shows their readings."""

from __future__ import annotations

import contextlib
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Literal

import psutil

MB = 1e6
Unit = Literal["s", "MB"]


class MeasurementError(Exception):
    """A row has no figure, because what it measures failed."""


def timed(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def median_of(count: int, measure: Callable[[], float]) -> float:
    return median(measure() for _ in range(count))


def percentile(values: Sequence[float], rank: int) -> float:
    return quantiles(values, n=100, method="inclusive")[rank - 1] if len(values) > 1 else values[0]


def run(command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None, worst: int = 0) -> str:
    """A command's output. `worst` is the highest exit code that is no failure: 1 for those that exit as grep does."""
    done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if not 0 <= done.returncode <= worst or b"Traceback (most recent call last)" in done.stderr:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise MeasurementError(f"`{' '.join(map(str, command))}` exited with {done.returncode}: {cause}")
    return done.stdout.decode(errors="surrogateescape")


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / MB


def total(processes: Iterable[psutil.Process], gauge: Callable[[psutil.Process], float]) -> float:
    amount = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            amount += gauge(process)
    return amount


def with_children(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def resident_megabytes(processes: Iterable[psutil.Process]) -> float:
    return total(processes, lambda process: process.memory_info().rss / MB)


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    return total(processes, lambda process: process.cpu_times().user + process.cpu_times().system)


@contextlib.contextmanager
def memory_samples() -> Iterator[list[float]]:
    """The memory of all processes that this one has started, summed ten times a second while the block runs."""
    samples, ended = [0.0], threading.Event()

    def sample() -> None:
        while not ended.wait(0.1):
            samples.append(resident_megabytes(psutil.Process().children(recursive=True)))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        ended.set()
        thread.join()


@dataclass
class Row:
    what: str
    figure: float | None  # None if it could not be measured
    unit: Unit = "s"
    peer: str = ""
    peer_figure: float | None = None
    times_peer: float | None = None  # the target, as a ratio
    limit: float | None = None  # the target, as an amount

    HEADINGS = ("What", "xrefd", "Peer", "Ratio", "Target", "Met")

    def cells(self) -> list[str]:
        if self.figure is None:
            return [self.what, "not measured", "", "", "", ""]
        peer = ratio = target = met = ""
        limit = self.limit
        if limit is not None:
            target = amount(limit, self.unit)
        if self.peer_figure:
            peer, ratio = (
                f"{self.peer}: {amount(self.peer_figure, self.unit)}",
                f"{self.figure / self.peer_figure:.2f}x",
            )
            if self.times_peer is not None:
                target, limit = f"{self.times_peer:g}x", self.times_peer * self.peer_figure
        if limit is not None:
            met = "yes" if self.figure <= limit else "**no**"
        return [self.what, amount(self.figure, self.unit), peer, ratio, target, met]


def amount(value: float, unit: Unit) -> str:
    if unit == "s" and value < 1:
        return f"{value * 1000:.3g} ms"
    return f"{value:.3g} {unit}" if value < 100 else f"{value:.0f} {unit}"


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
