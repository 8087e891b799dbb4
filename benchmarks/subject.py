"""xrefd as the speed benchmark runs it: real processes, with caches of their own."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from client import Client, Json, Place
from measure import MeasurementError, megabytes_in, memory_samples, run, timed
from workload import Name

# The requests that take an item, by the request that gives one.
FOLLOW_UPS = {
    "textDocument/prepareCallHierarchy": ("callHierarchy/incomingCalls", "callHierarchy/outgoingCalls"),
    "textDocument/prepareTypeHierarchy": ("typeHierarchy/supertypes", "typeHierarchy/subtypes"),
}


class Indexing(NamedTuple):
    seconds: float
    disk_megabytes: float
    peak_megabytes: float


class Ask(NamedTuple):
    method: str
    name: Name


class Xrefd:
    """One cache, on one checkout."""

    def __init__(self, program: str, root: Path, cache: Path) -> None:
        self.program, self.root, self.cache = program, root, cache
        self.env = os.environ | {"XDG_CACHE_HOME": str(cache)}

    def run(self, *arguments: str) -> str:
        exits_as_grep = arguments[0] not in ("clean", "index")
        return run([self.program, *arguments, "--root", self.root], self.root, self.env, worst=int(exits_as_grep))

    def launch(self) -> Client:
        return Client([self.program, "serve"], self.root, self.env)

    @functools.cached_property
    def indexing(self) -> Indexing:
        shutil.rmtree(self.cache, ignore_errors=True)
        with memory_samples() as samples:
            seconds = timed(self.run, "index")
        return Indexing(seconds, megabytes_in(self.cache), max(samples))

    def indexed(self) -> Xrefd:
        _ = self.indexing
        return self

    @contextlib.contextmanager
    def with_empty_cache(self) -> Iterator[Xrefd]:
        with tempfile.TemporaryDirectory(dir=self.cache.parent) as cache:
            yield Xrefd(self.program, self.root, Path(cache))

    @contextlib.contextmanager
    def settled_server(self) -> Iterator[Client]:
        """A new server that has finished checking a complete index."""
        with self.launch() as client:
            client.wait_for_index()
            yield client

    def locate(self, target: str) -> Name:
        """The place that `PATH:LINE:COL` stands for; for a name, its first definition."""
        if written := re.fullmatch(r"(.+):(\d+):(\d+)", target):
            at = Place(written[1], int(written[2]) - 1, int(written[3]) - 1)
        elif output := self.run("def", target, "--json"):
            first = json.loads(output.partition("\n")[0])
            at = Place(first["path"], first["line"] - 1, first["column"] - 1)
        else:
            raise MeasurementError(f"xrefd finds no definition of {target}")
        lines = (self.root / at.path).read_text("utf-8-sig", "replace").split("\n")
        for word in re.finditer(r"\w+", "".join(lines[at.line : at.line + 1])):
            if word.start() <= at.column < word.end():
                return Name(word[0], at._replace(column=word.start()))
        raise MeasurementError(f"there is no name at {at}")

    def launch_to_references(self, name: Name) -> float:
        start = time.perf_counter()
        with self.launch() as client:
            client.open(name.at.path)
            references(client, name)
            return time.perf_counter() - start


def references(client: Client, name: Name) -> int:
    """How many references the server gives. An empty answer must not pass for a fast one."""
    if found := client.request("textDocument/references", client.position(name.at)):
        return len(found)
    raise MeasurementError(f"no references of {name.text} at {name.at}")


def parameters(client: Client, ask: Ask) -> Json:
    match ask.method.rpartition("/")[2]:
        case "symbol":
            return {"query": ask.name.text}
        case "documentSymbol" | "documentLink":
            return client.document(ask.name.at.path)
        case "switchSourceHeader":
            return client.document(ask.name.at.path)["textDocument"]
        case _:
            return client.position(ask.name.at)


def time_requests(client: Client, asks: Iterable[Ask]) -> dict[str, list[float]]:
    """The seconds that each request took, by method."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for ask in client.visit(asks, lambda ask: ask.name.at):
        start = time.perf_counter()
        result = client.request(ask.method, parameters(client, ask))
        seconds[ask.method].append(time.perf_counter() - start)
        for method in FOLLOW_UPS.get(ask.method, ()) if result else ():
            seconds[method].append(timed(client.request, method, {"item": result[0]}))
    return seconds
