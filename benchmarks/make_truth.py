"""Make a truth set from a project's compile_commands.json, by asking libclang what each name is bound to."""

from __future__ import annotations

import argparse
import json
import random
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bindings import Bindings, Declaration, bind, load_library
from client import Json, Place
from truth_set import OUTSIDE, Probe, Symbol, TruthSet

PROBED_KINDS = ("local", "field", "method", "function", "type", "enumerator", "variable", "macro")
DEFINITION_PROBES, REFERENCES_PROBES = 200, 40  # of each kind
DEFINITION_PROBES_PER_SYMBOL = 3
C_FAMILY_UNITS = (".c", ".c++", ".cc", ".cpp", ".cxx")
# Flags that write files or make warnings fatal; those of the second group take a value.
DROPPED_FLAGS = re.compile(r"-c|-M[MDPG]*|-M[FTQJ].+|-W(error|p,-M).*|-pedantic-errors|--?save-temps.*")
DROPPED_PAIRS = re.compile(r"-o|-M[FTQJ]")


class Groups:
    """Declarations joined into disjoint sets, each named by its least member."""

    def __init__(self, pairs: Iterable[tuple[Declaration, Declaration]]) -> None:
        self.parents: dict[Declaration, Declaration] = {}
        for pair in pairs:
            self.join(*pair)

    def join(self, *members: Declaration) -> None:
        least, *others = sorted({self[member] for member in members})
        self.parents.update(dict.fromkeys(others, least))

    def __getitem__(self, member: Declaration) -> Declaration:
        while member in self.parents:
            member = self.parents[member]
        return member


@dataclass
class Entry:
    name: str
    symbol: Symbol
    outside: bool

    @property
    def probe_kind(self) -> str | None:
        """None for a symbol that is never asked about, such as one whose declaration only a macro spells."""
        if self.symbol.definitions or self.symbol.declarations:
            return self.symbol.kind
        return OUTSIDE if self.outside and self.symbol.kind in ("field", "method") else None


def find_symbols(bindings: Bindings, root: Path) -> list[Entry]:
    same = Groups(bindings.redeclared)
    defined = {same[declaration] for declaration, role, _ in bindings.occurrences if role == "definitions"}
    by_link: dict[str, set[Declaration]] = defaultdict(set)
    for declaration, link in bindings.linked:
        by_link[link].add(same[declaration])
    for members in by_link.values():  # two programs may each define their own `struct options`
        if len(members & defined) < 2 or min(members).kind == "namespace":
            same.join(*members)
    kin = Groups([*bindings.redeclared, *bindings.related])
    for members in by_link.values():
        kin.join(*members)

    entries: dict[Declaration, Entry] = {}
    families: dict[Declaration, int] = {}
    for declaration, role, place in sorted({(same[d], role, place) for d, role, place in bindings.occurrences}):
        if declaration not in entries:
            family = families.setdefault(kin[declaration], len(families))
            symbol = Symbol(len(entries), family, declaration.kind, [], [], [])
            entries[declaration] = Entry(declaration.name, symbol, not Path(declaration.file).is_relative_to(root))
        getattr(entries[declaration].symbol, role).append(place)
    return [entry for entry in entries.values() if entry.symbol.kind != "ctor" or entry.probe_kind]  # not implicit ones


def unambiguous_uses(entries: list[Entry], destructors: set[Place], skip: str | None) -> dict[str | None, list[Probe]]:
    """The uses that can be probes, by kind: those with one right answer."""

    def skipped(place: Place) -> bool:
        return bool(skip and re.search(skip, place.path))

    meanings = Counter(place for entry in entries for place in entry.symbol.places)
    meanings.update(destructors)  # the name in `~Foo` means the destructor as much as the class
    uses: dict[str | None, list[Probe]] = defaultdict(list)
    for entry in entries:
        declared: set[Place] = {*entry.symbol.definitions, *entry.symbol.declarations}
        if (kind := entry.probe_kind) and not any(map(skipped, declared)):
            places = [place for place in entry.symbol.uses if meanings[place] == 1 and place not in declared]
            uses[kind] += [Probe(kind, entry.name, entry.symbol.id, place) for place in places if not skipped(place)]
    return uses


def draw(uses: list[Probe], count: int, per_symbol: int, chance: random.Random) -> list[Probe]:
    drawn: Counter[int] = Counter()
    probes = []
    for probe in chance.sample(uses, len(uses)):
        drawn[probe.symbol] += 1
        if drawn[probe.symbol] <= per_symbol:
            probes.append(probe)
    return sorted(probes[:count], key=lambda probe: probe.at)


def make_truth_set(corpus: str, bindings: Bindings, root: Path, skip: str | None, chance: random.Random) -> TruthSet:
    entries = find_symbols(bindings, root)
    uses = unambiguous_uses(entries, bindings.destructors, skip)
    truth = TruthSet(corpus, [], [], {})
    for kind in (*PROBED_KINDS, OUTSIDE):
        truth.definitions += draw(uses[kind], DEFINITION_PROBES, DEFINITION_PROBES_PER_SYMBOL, chance)
        if kind != OUTSIDE and len({use.symbol for use in uses[kind]}) >= REFERENCES_PROBES:
            truth.references += draw(uses[kind], REFERENCES_PROBES, 1, chance)
    with_uses = {probe.name for probe in truth.references}
    names = with_uses | {probe.name for probe in truth.definitions}
    for entry in entries:
        if entry.name in names:
            symbol = entry.symbol if entry.name in with_uses else msgspec.structs.replace(entry.symbol, uses=[])
            truth.symbols.setdefault(entry.name, []).append(symbol)
    return truth


def parse_arguments(command: Json, resources: Path) -> list[str]:
    compiler, *rest = command.get("arguments") or shlex.split(command["command"])
    arguments = ["-w", f"-resource-dir={resources}", *(["--driver-mode=g++"] if "++" in Path(compiler).name else [])]
    words = iter(rest)
    for word in words:
        if DROPPED_PAIRS.fullmatch(word):
            next(words, None)
        elif not DROPPED_FLAGS.fullmatch(word):
            arguments.append(word)
    return arguments


def choose_units(database: Path, root: Path, pattern: str, limit: int, chance: random.Random) -> dict[str, Json]:
    commands = {}
    for command in json.loads(database.read_bytes()):
        path = Path(command["directory"], command["file"]).resolve()
        if path.is_relative_to(root) and path.suffix.lower() in C_FAMILY_UNITS:
            commands[path.relative_to(root).as_posix()] = command
    paths = sorted(path for path in commands if re.search(pattern, path))
    return {path: commands[path] for path in sorted(chance.sample(paths, min(limit, len(paths))))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("database", type=Path, help="the compile_commands.json")
    parser.add_argument("output", type=Path, help="the .json.gz to write")
    parser.add_argument("--clang", default="clang", help="the clang whose libclang and built-in headers to use")
    parser.add_argument("--library", type=Path, help="libclang's file, if it is not in that clang's lib folder")
    parser.add_argument("--corpus", help="a description, such as the repository and commit")
    parser.add_argument("--match", default="", metavar="REGEX", help="only translation units whose path matches")
    parser.add_argument("--skip", metavar="REGEX", help="no probes in matching files, nor of what they declare")
    parser.add_argument("--limit", type=int, default=100, help="at most this many translation units (default 100)")
    parser.add_argument("--seed", type=int, default=0, help="decides which units and probes are drawn")
    parser.add_argument("--jobs", type=int, help="parsing processes (default: one per core)")
    args = parser.parse_args()

    root, chance = args.checkout.resolve(), random.Random(args.seed)
    try:
        resources = Path(subprocess.check_output([args.clang, "-print-resource-dir"], text=True).strip())
    except OSError as error:
        parser.error(f"cannot run {args.clang}: {error.strerror}; name one with --clang")
    folder = resources.parent.parent
    library = args.library or min([*folder.glob("libclang.so*"), *folder.glob("libclang.dylib")], default=None)
    if library is None:
        parser.error(f"no libclang in {folder}; name it with --library")

    units = choose_units(args.database, root, args.match, args.limit, chance)
    bindings, parsed = Bindings(), 0
    with ProcessPoolExecutor(args.jobs, initializer=load_library, initargs=(library.absolute(),)) as pool:
        jobs = {
            path: pool.submit(bind, root, command["directory"], parse_arguments(command, resources))
            for path, command in units.items()
        }
        for path in units:
            unit = jobs.pop(path).result()
            print(f"{path}: left out: {unit.error}" if unit.error else path, file=sys.stderr)
            bindings.add(unit)
            parsed += unit.error is None
    if not parsed:
        sys.exit("No translation unit under the checkout was parsed without error.")
    truth = make_truth_set(args.corpus or root.name, bindings, root, args.skip, chance)
    truth.write(args.output)
    probes = f"{len(truth.definitions)} definition and {len(truth.references)} references probes"
    print(f"{parsed} of {len(units)} translation units, {probes}")


if __name__ == "__main__":
    main()
