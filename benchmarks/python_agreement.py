"""Compares xrefd's go-to-definition with Jedi's, on random uses of names in a checkout's Python files.

A use counts if Jedi, following imports, resolves it to places that are all inside the checkout. xrefd agrees if its
first result is one of those places. Jedi's answers are kept in the user's cache folder, so a second run is quick.
"""

from __future__ import annotations

import argparse
import hashlib
import random
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

import jedi
import msgspec
import parso
import platformdirs
from parso.python.tree import Name

from client import Client, Place

KINDS = ("name", "attribute", "keyword", "import")
DRAWS_PER_PROBE = 200  # before giving up on a checkout in which Jedi resolves next to nothing


class Probe(msgspec.Struct):
    name: str
    kind: str
    at: Place
    targets: list[Place]


def read(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def place(root: Path, path: Path, line: int, column: int) -> Place:
    """From Jedi's line and column."""
    before = parso.split_lines(read(path))[line - 1][:column]
    return Place(path.relative_to(root).as_posix(), line - 1, len(before.encode("utf-16-le")) // 2)


def kind_of(name: Name) -> str:
    if name.search_ancestor("import_name", "import_from"):
        return "import"
    if name.parent.type == "trailer" and name.get_previous_leaf() == ".":
        return "attribute"
    return "keyword" if name.parent.type == "argument" and name.get_next_leaf() == "=" else "name"


def jedi_probes(root: Path, files: list[Path], kinds: list[str], seed: int, draws: int) -> Iterator[Probe]:
    """Draws a file in proportion to its size, and then one of its uses."""
    chance, project, seen = random.Random(seed), jedi.Project(root), set()
    weights = list(accumulate(file.stat().st_size for file in files))
    for file in chance.choices(files, cum_weights=weights, k=draws):
        code = read(file)
        names = [name for same in parso.parse(code).get_used_names().values() for name in same]
        uses = [name for name in names if not name.is_definition() and kind_of(name) in kinds]
        use = chance.choice(sorted(uses, key=lambda name: name.start_pos)) if uses else None
        if use is None or (at := place(root, file, *use.start_pos)) in seen:
            continue
        seen.add(at)
        try:
            found = jedi.Script(code, path=file, project=project).goto(*use.start_pos, follow_imports=True)
        except Exception as error:  # Jedi's own failure leaves a use without an answer
            print(f"Jedi failed at {at}: {type(error).__name__}", file=sys.stderr)
            continue
        if found and all(it.line and it.module_path and it.module_path.is_relative_to(root) for it in found):
            targets = [place(root, it.module_path, it.line, it.column) for it in found]
            if at not in targets:
                yield Probe(use.value, kind_of(use), at, targets)


def cached_probes(root: Path, kinds: list[str], seed: int, count: int) -> list[Probe]:
    files = sorted(path for path in root.rglob("*.py") if path.is_file() and path.stat().st_size)
    if not files:
        return []
    stamps = [(str(file), file.stat().st_mtime_ns) for file in files]
    key = hashlib.sha256(repr((stamps, kinds, seed, count, jedi.__version__)).encode()).hexdigest()
    cache = platformdirs.user_cache_path("xrefd-benchmarks", ensure_exists=True) / f"jedi-{key[:16]}.json"
    if not cache.exists():
        probes = islice(jedi_probes(root, files, kinds, seed, count * DRAWS_PER_PROBE), count)
        cache.write_bytes(msgspec.json.encode(list(probes)))
    return msgspec.json.decode(cache.read_bytes(), type=list[Probe])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--xrefd", default="xrefd", help="the program to run (default: %(default)s)")
    parser.add_argument("--count", type=int, default=500, help="how many uses (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="draws the uses (default: %(default)s)")
    parser.add_argument("--kind", choices=KINDS, action="append", help="draw only uses of this kind")
    parser.add_argument("--misses", action="store_true", help="print every disagreement")
    options = parser.parse_args()

    root = options.checkout.resolve()
    probes = cached_probes(root, options.kind or list(KINDS), options.seed, options.count)
    if not probes:
        parser.error(f"Jedi resolves no use inside {root}")
    asked, agreed = Counter[str](), Counter[str]()
    with Client([options.xrefd, "serve"], root) as client:
        for probe in client.visit(probes, lambda probe: probe.at):
            first = client.places("definition", probe.at)[:1]
            agrees = any(found in probe.targets for found in first)
            asked.update((probe.kind, "all"))
            agreed.update((probe.kind, "all") if agrees else ())
            if options.misses and not agrees:
                print(f"{probe.at} {probe.kind} {probe.name}")
                print("    Jedi: ", *probe.targets)
                print("    xrefd:", *first)
    for kind in (*KINDS, "all"):
        if asked[kind]:
            print(f"{kind:10} {agreed[kind]:4} of {asked[kind]:4}  {100 * agreed[kind] / asked[kind]:5.1f}%")
    return 0


if __name__ == "__main__":
    sys.exit(main())
