"""Time xrefd on a checkout beside GNU Global, Universal Ctags, cscope and ripgrep, and print a Markdown table."""

from __future__ import annotations

import argparse
import contextlib
import functools
import platform
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil

from client import Client, ServerError
from measure import (
    MeasurementError,
    Row,
    cpu_seconds,
    median_of,
    percentile,
    resident_megabytes,
    run,
    table_line,
    timed,
    with_children,
)
from peers import PROGRAMS, Peers, cores
from saving import Saving
from subject import FOLLOW_UPS, Ask, Xrefd, parameters, references, time_requests
from truth_set import TruthSet
from workload import Checkout, Name

DEFINITION, REFERENCES = "textDocument/definition", "textDocument/references"
INTERACTIVE = (
    DEFINITION,
    *(f"textDocument/{method}" for method in ("hover", "documentHighlight", "documentSymbol")),
    "workspace/symbol",
)
OTHER_REQUESTS = (
    *(f"textDocument/{method}" for method in ("declaration", "typeDefinition", "implementation", "documentLink")),
    "textDocument/switchSourceHeader",
    *FOLLOW_UPS,
)
IDLE_SECONDS = 5
SMALL_CHECKOUT = 2  # MB of C and C++, under which a launch is held to one second and not to a ratio


class Bench:
    """What the rows share. Each part is made when a row first needs it."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.checkout = Checkout(args.checkout, args.seed)
        self.peers = Peers(self.checkout, scratch, args.repeat)
        self.xrefd = Xrefd(args.xrefd, self.checkout.root, scratch / "cache")

    def repeated(self, measure: Callable[..., float], *arguments: object) -> float:
        return median_of(self.args.repeat, lambda: measure(*arguments))

    @functools.cached_property
    def rare(self) -> list[Name]:
        return [self.xrefd.locate(target) for target in self.args.cold] or self.checkout.rare_names()

    @functools.cached_property
    def most_used(self) -> list[Name]:
        return [self.xrefd.locate(target) for target in self.args.most_used] or self.checkout.most_used_names()

    def asks(self, *methods: str) -> list[Ask]:
        asks = []
        for method in methods:
            group = "type" if method.endswith("TypeHierarchy") else "any"
            asks += [Ask(method, name) for name in self.checkout.random_names(self.args.probes, method, group)]
        return asks

    def scoring_run(self) -> list[Ask]:
        if not self.args.truth:
            return self.asks(DEFINITION, REFERENCES)
        truth = TruthSet.read(self.args.truth)
        by_method = {DEFINITION: truth.definitions, REFERENCES: truth.references}
        return [Ask(method, Name(probe.name, probe.at)) for method, probes in by_method.items() for probe in probes]


def label(name: Name) -> str:
    return f"`{name.text}` ({name.at})"


def cold(bench: Bench) -> Iterator[Row]:
    def from_empty(name: Name) -> float:
        with bench.xrefd.with_empty_cache() as xrefd:
            return xrefd.launch_to_references(name)

    ratio, limit = (None, 1) if bench.checkout.megabytes(bench.checkout.sources) < SMALL_CHECKOUT else (1, None)
    for name in bench.rare:
        what, peer = f"Launch on an empty cache to references of {label(name)}", bench.peers.global_build.seconds
        yield Row(what, bench.repeated(from_empty, name), "s", "`gtags`", peer, ratio, limit)


def index(bench: Bench) -> Iterator[Row]:
    indexing, peers = bench.xrefd.indexing, bench.peers
    yield Row("`xrefd index` from empty", indexing.seconds, "s", "tree-sitter parse", peers.bare_parse(), times_peer=4)
    builds = {"Global": peers.global_build, "Ctags": peers.ctags_build, "cscope": peers.cscope_build}
    for peer, build in builds.items():
        yield Row("`xrefd index` from empty", indexing.seconds, "s", peer, build.seconds)
    for peer, build in builds.items():
        limit = 170 if peer == "Global" else None
        yield Row("Index on disk", indexing.disk_megabytes, "MB", peer, build.megabytes, limit=limit)
    yield Row("Peak memory of all processes while indexing", indexing.peak_megabytes, "MB", limit=800)
    source = bench.checkout.megabytes(bench.checkout.sources)
    yield Row("Index time per MB of C and C++", indexing.seconds / source)
    yield Row("Index size per MB of C and C++", indexing.disk_megabytes / source, "MB")


def restart(bench: Bench) -> Iterator[Row]:
    seconds = bench.repeated(bench.xrefd.indexed().launch_to_references, bench.rare[0])
    yield Row("Restart to the first answer", seconds, "s", "`gtags -i`", bench.peers.global_check, times_peer=3)


def saved(bench: Bench) -> Iterator[Row]:
    inclusion, copy = bench.checkout.most_included(), bench.scratch / "copy"
    shutil.copytree(bench.checkout.root, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    xrefd = Xrefd(bench.args.xrefd, copy, bench.xrefd.indexed().cache)
    yield Row("`xrefd index` of a second copy of the checkout", timed(xrefd.run, "index"))
    saving, peer = Saving(copy, inclusion), bench.peers.global_check
    with xrefd.settled_server() as client:
        client.open(inclusion.includer)
        saving.await_fresh_answer(client)
        for notify, how in ((False, "with no notification"), (True, "with `didChange` and `didSave`")):
            if notify:
                client.open(inclusion.header)
            seconds = bench.repeated(saving.save, client, notify)
            yield Row(f"Saving {inclusion.header} to a fresh answer, {how}", seconds, "s", "`gtags -i`", peer, 0.5)
    shutil.rmtree(copy)


def first_references(bench: Bench) -> Iterator[Row]:
    asks = bench.scoring_run()
    with bench.xrefd.indexed().settled_server() as client:
        ours = time_requests(client, asks)
        memory = resident_megabytes(with_children(client.process.pid))
    command = [sys.executable, str(Path(__file__).resolve().with_name("global_server.py"))]
    with Client(command, bench.checkout.root, bench.peers.global_env()) as client:
        theirs = time_requests(client, asks)
    for rank, statistic, target in ((50, "median", 3), (95, "95th percentile", 1)):
        what = f"References, first time asked: {statistic} of {len(ours[REFERENCES])}"
        yield Row(what, percentile(ours[REFERENCES], rank), "s", "Global", percentile(theirs[REFERENCES], rank), target)
    what = f"Definition in the same run: 95th percentile of {len(ours[DEFINITION])}"
    yield Row(what, percentile(ours[DEFINITION], 95), "s", "Global", percentile(theirs[DEFINITION], 95), limit=0.05)
    yield Row("Memory of the server and its workers after that run", memory, "MB", limit=400)


def latencies(seconds: dict[str, list[float]], when: str = "", limit: float | None = None) -> Iterator[Row]:
    for method, times in sorted(seconds.items()):
        yield Row(f"`{method}`{when}: 95th percentile of {len(times)}", percentile(times, 95), limit=limit)


def interactive(bench: Bench) -> Iterator[Row]:
    asks = bench.asks(*INTERACTIVE)
    with bench.xrefd.indexed().settled_server() as client:
        yield from latencies(time_requests(client, asks), limit=0.05)


def while_indexing(bench: Bench) -> Iterator[Row]:
    names = bench.checkout.random_names(bench.args.probes, "indexing")
    seconds: dict[str, list[float]] = defaultdict(list)
    parsing: dict[str, list[float]] = defaultdict(list)
    with bench.xrefd.with_empty_cache() as xrefd, xrefd.launch() as client:
        for name in client.visit(names, lambda name: name.at):
            for method in INTERACTIVE:
                for times in (parsing, seconds):  # asking first brings in the facts that the request needs
                    if not client.indexed:
                        times[method].append(timed(client.request, method, parameters(client, Ask(method, name))))
            if client.indexed:
                break
            time.sleep(0.05)
    yield from latencies(seconds, " while indexing, once its facts exist", limit=0.15)
    yield from latencies(parsing, " while indexing, parsing what it needs")
    if not seconds:
        yield Row("Requests while indexing: it ended before the first answer", None)


def wait_until_idle(pid: int) -> None:
    """A new server works out the include graph in its first second."""
    processes, before = with_children(pid), -1.0
    while (used := cpu_seconds(processes)) != before:
        before = used
        time.sleep(0.5)


def most_used(bench: Bench) -> Iterator[Row]:
    xrefd, counts = bench.xrefd.indexed(), {}

    def first_time(name: Name, *, at_once: bool = False) -> float:
        with xrefd.settled_server() as client:
            if not at_once:
                wait_until_idle(client.process.pid)
            client.open(name.at.path)
            start = time.perf_counter()
            counts[name] = references(client, name)
            return time.perf_counter() - start

    def cancelled(name: Name) -> float:
        with xrefd.settled_server() as client:
            client.open(name.at.path)
            number = client.ask(REFERENCES, client.position(name.at))
            time.sleep(0.05)
            start = time.perf_counter()
            client.notify("$/cancelRequest", {"id": number})
            with contextlib.suppress(ServerError):
                client.answer(number)
            seconds = time.perf_counter() - start
            client.request("workspace/symbol", {"query": name.text})  # fails if the error was the server's death
            return seconds

    for name in bench.most_used:
        seconds, peer = bench.repeated(first_time, name), bench.peers.global_query("-rs", "--literal", name.text)
        yield Row(f"The {counts[name]} references of {label(name)}", seconds, "s", "`global -rs`", peer, limit=1.5)
    if counts:
        first, largest = bench.most_used[0], max(counts, key=lambda name: counts[name])
        seconds = bench.repeated(partial(first_time, at_once=True), first)
        yield Row(f"References of `{first.text}` as soon as a new server has checked its index", seconds)
        yield Row(f"Cancelling references of `{largest.text}`, to the reply", bench.repeated(cancelled, largest))


def search(bench: Bench) -> Iterator[Row]:
    word = bench.args.word or bench.rare[0].text
    seconds = bench.repeated(timed, bench.xrefd.indexed().run, "search", word)
    yield Row(f"`xrefd search {word}`", seconds, "s", "`rg -w`", bench.peers.ripgrep(word), times_peer=3)


def idle(bench: Bench) -> Iterator[Row]:
    with bench.xrefd.indexed().settled_server() as client:
        time.sleep(1)
        processes = with_children(client.process.pid)
        before = cpu_seconds(processes)
        time.sleep(IDLE_SECONDS)
        yield Row(f"CPU time in {IDLE_SECONDS} idle seconds", max(0, cpu_seconds(processes) - before))


def requests(bench: Bench) -> Iterator[Row]:
    asks = bench.asks(*OTHER_REQUESTS)
    with bench.xrefd.indexed().settled_server() as client:
        yield from latencies(time_requests(client, asks))


def commands(bench: Bench) -> Iterator[Row]:
    xrefd, peers, (word, at) = bench.xrefd.indexed(), bench.peers, bench.rare[0]

    def row(*arguments: str, peer: str = "", seconds: float | None = None) -> Row:
        return Row(f"`xrefd {' '.join(arguments)}`", bench.repeated(timed, xrefd.run, *arguments), "s", peer, seconds)

    yield row("index", peer="`gtags -i`", seconds=peers.global_check)
    yield row("status")
    yield row("refs", str(at), peer="`global -rs`", seconds=peers.global_query("-rs", "--literal", word))
    yield row("refs", word, peer="`cscope -L0`", seconds=peers.cscope_references(word))
    yield row("def", str(at))
    yield row("def", word, peer="`global -d`", seconds=peers.global_query("-d", "--literal", word))
    yield row("symbols", word, peer="`global -c`", seconds=peers.global_query("-c", word))
    yield row("explain", str(at))
    for name in bench.most_used[:1]:
        yield row("search", name.text, peer="`rg -w`", seconds=peers.ripgrep(name.text))
    # Last of all the rows, since it removes the index.
    yield Row("`xrefd clean`", timed(run, [xrefd.program, "clean"], xrefd.root, xrefd.env))


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "cold": cold,
    "index": index,
    "restart": restart,
    "saved": saved,
    "references": first_references,
    "interactive": interactive,
    "indexing": while_indexing,
    "most-used": most_used,
    "search": search,
    "idle": idle,
    "requests": requests,
    "commands": commands,
}


def describe(checkout: Checkout) -> str:
    cpuinfo, memory = Path("/proc/cpuinfo"), psutil.virtual_memory().total / 2**30
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{checkout.root.name}: {len(checkout.files):,} files, {checkout.megabytes(checkout.files):.1f} MB, of which "
        f"C and C++ are {len(checkout.sources):,} files, {checkout.megabytes(checkout.sources):.1f} MB.\n"
        f"{model[1] if model else platform.machine()}, {cores()} cores, {memory:.0f} GiB; "
        f"{platform.system()}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}; "
        f"load {psutil.getloadavg()[0]:.1f} at the start.\n"
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="A TARGET is a (qualified) name or PATH:LINE:COL.")
    beside_python = shutil.which("xrefd", path=Path(sys.executable).parent)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--cold", nargs="+", default=[], metavar="TARGET", help="what to ask about just after launch")
    parser.add_argument("--most-used", nargs="+", default=[], metavar="TARGET", help="symbols with many references")
    parser.add_argument("--word", help="the rare word to search for (default: the first cold name)")
    parser.add_argument("--truth", type=Path, help="a truth set whose probes the references rows ask")
    parser.add_argument("--probes", type=int, default=100, help="random identifiers for each request (default 100)")
    parser.add_argument("--repeat", type=int, default=3, help="runs to take the median of (default 3)")
    parser.add_argument("--seed", type=int, default=0, help="decides every default name and probe")
    parser.add_argument("--xrefd", default=beside_python or "xrefd", help="the program to measure")
    args = parser.parse_args()
    if missing := [program for program in (args.xrefd, *PROGRAMS) if not shutil.which(program)]:
        parser.error(f"not installed: {', '.join(missing)}")
    if not args.checkout.is_dir():
        parser.error(f"{args.checkout} is not a folder")
    if min(args.probes, args.repeat) < 1:
        parser.error("--probes and --repeat must be at least 1")
    args.xrefd = str(Path(shutil.which(args.xrefd) or args.xrefd).absolute())
    return args


def main() -> None:
    args, failed = parse_options(), False
    with tempfile.TemporaryDirectory(prefix="xrefd-speed-") as scratch:
        bench = Bench(args, Path(scratch))
        if not bench.checkout.sources:
            sys.exit(f"{args.checkout} has no C or C++ file")
        print(describe(bench.checkout))
        bench.checkout.ripgrep("--count", "--text", r"\A\z")  # reads every file, to warm the page cache
        print(table_line(Row.HEADINGS), table_line("---" for _ in Row.HEADINGS), sep="\n")
        for name in (name for name in ROWS if name in args.only):
            try:
                for row in ROWS[name](bench):
                    print(table_line(row.cells()), flush=True)
            except (MeasurementError, ServerError, OSError) as error:
                print(table_line(Row(f"{name} failed: {error}", None).cells()), flush=True)
                failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
