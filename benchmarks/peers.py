"""The tools that xrefd is compared with. Each reads the C and C++ files and keeps its index outside the checkout."""

from __future__ import annotations

import functools
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import tree_sitter

from measure import median_of, megabytes_in, run, timed
from workload import CPP, Checkout

PROGRAMS = ("gtags", "global", "ctags", "cscope", "rg")


class Build(NamedTuple):
    seconds: float
    megabytes: float


def parse(path: Path) -> None:
    tree_sitter.Parser(CPP).parse(path.read_bytes())


class Peers:
    def __init__(self, checkout: Checkout, scratch: Path, repeat: int = 1) -> None:
        self.checkout, self.scratch, self.repeat = checkout, scratch, repeat
        self.listing = scratch / "files"
        self.listing.write_bytes(b"".join(os.fsencode(path) + b"\n" for path in checkout.sources))
        self.gtags: list[str | Path] = ["gtags", "--file", self.listing, scratch / "global"]
        self.cscope: list[str | Path] = ["cscope", "-q", "-f", scratch / "cscope" / "cscope.out"]
        self.env = os.environ | {"GTAGSFORCECPP": "1"}  # or Global reads .h files as C

    def time(self, *command: str | Path, env: dict[str, str] | None = None) -> float:
        return median_of(self.repeat, lambda: timed(run, command, self.checkout.root, env or self.env))

    def build(self, name: str, *command: str | Path) -> Build:
        folder = self.scratch / name

        def from_empty() -> float:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            return timed(run, command, self.checkout.root, self.env)

        return Build(median_of(self.repeat, from_empty), megabytes_in(folder))

    @functools.cached_property
    def global_build(self) -> Build:
        return self.build("global", *self.gtags)

    @functools.cached_property
    def ctags_build(self) -> Build:
        tags = self.scratch / "ctags" / "tags"
        return self.build("ctags", "ctags", "--quiet", "--options=NONE", "-L", self.listing, "-f", tags)

    @functools.cached_property
    def cscope_build(self) -> Build:
        return self.build("cscope", *self.cscope, "-b", "-k", "-i", self.listing)

    @functools.cached_property
    def global_check(self) -> float:
        """`gtags -i` with nothing to do."""
        _ = self.global_build
        return self.time(*self.gtags, "--incremental")

    def global_env(self) -> dict[str, str]:
        """The environment in which `global` answers about the checkout."""
        _ = self.global_build
        return self.env | {"GTAGSROOT": str(self.checkout.root), "GTAGSDBPATH": str(self.scratch / "global")}

    def global_query(self, *arguments: str) -> float:
        return self.time("global", "--result=grep", *arguments, env=self.global_env())

    def cscope_references(self, word: str) -> float:
        _ = self.cscope_build
        return self.time(*self.cscope, "-d", "-L", "-0", word)

    def ripgrep(self, word: str) -> float:
        return median_of(self.repeat, lambda: timed(self.checkout.ripgrep, "-wF", word))

    def bare_parse(self) -> float:
        """Reading and parsing every C and C++ file with tree-sitter, on all cores."""

        def parse_all() -> None:
            with ProcessPoolExecutor(cores()) as pool:
                list(pool.map(parse, [self.checkout.root / path for path in self.checkout.sources], chunksize=16))

        return median_of(self.repeat, lambda: timed(parse_all))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
