"""What to ask about a checkout, chosen from its own text by a seed."""

from __future__ import annotations

import functools
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import tree_sitter
import tree_sitter_cpp

from client import Place
from measure import MB, MeasurementError, run
from truth_set import C_FAMILY

SAMPLED_FILES = 200
LARGEST_SAMPLED_FILE = 500_000  # bytes; larger ones are mostly generated tables
NAMES_PER_ROW = 3
RARE = range(2, 51)  # how many files a rare name occurs in
CPP = tree_sitter.Language(tree_sitter_cpp.language())
IDENTIFIERS = """
[(identifier) (field_identifier) (type_identifier)] @any
(type_identifier) @type
(field_declaration declarator: (field_identifier) @field)
"""
INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<](?:\.\.?/)*([^">\n]+)', re.MULTILINE)


class Name(NamedTuple):
    text: str
    at: Place


class Inclusion(NamedTuple):
    header: str
    includer: str


class Checkout:
    def __init__(self, root: Path, seed: int = 0) -> None:
        self.root, self.seed = root.resolve(), seed
        self.files = sorted(self.ripgrep("--files", "--null").split("\0")[:-1])
        self.sources = [path for path in self.files if path.endswith(C_FAMILY)]

    def ripgrep(self, *arguments: str) -> str:
        return run(["rg", "--no-config", *arguments], self.root, worst=1)

    def megabytes(self, paths: list[str]) -> float:
        return sum((self.root / path).stat().st_size for path in paths) / MB

    def shuffled(self, names: list[Name], purpose: str) -> list[Name]:
        """Each purpose has its own order, which does not depend on which other rows are measured."""
        return random.Random(f"{self.seed} {purpose}").sample(names, len(names))

    @functools.cached_property
    def sample(self) -> dict[str, bytes]:
        paths = random.Random(self.seed).sample(self.sources, len(self.sources))
        small = (path for path in paths if (self.root / path).stat().st_size <= LARGEST_SAMPLED_FILE)
        return {path: (self.root / path).read_bytes() for path in islice(small, SAMPLED_FILES)}

    @functools.cached_property
    def identifiers(self) -> dict[str, list[Name]]:
        """The sampled files' identifiers, by the group that `IDENTIFIERS` puts them in."""
        query = tree_sitter.Query(CPP, IDENTIFIERS)
        found: dict[str, list[Name]] = {"any": [], "type": [], "field": []}
        for path, text in self.sample.items():
            tree = tree_sitter.Parser(CPP).parse(text)
            for group, nodes in tree_sitter.QueryCursor(query).captures(tree.root_node).items():
                for node in nodes:
                    line, column = node.start_point
                    start = text[node.start_byte - column : node.end_byte]
                    if start.isascii() and start[column:]:  # so that bytes are columns
                        found[group].append(Name(start[column:].decode(), Place(path, line, column)))
        return {group: sorted(names) for group, names in found.items()}

    def random_names(self, count: int, purpose: str, group: str = "any") -> list[Name]:
        """Uses of distinct names, so that each is asked about for the first time."""
        return list(islice(distinct(self.shuffled(self.identifiers[group], purpose)), count))

    def rare_names(self) -> list[Name]:
        members = distinct(self.shuffled(self.identifiers["field"], "rare"))
        rare = (name for name in members if self.ripgrep("-lwF", name.text).count("\n") in RARE)
        return list(islice(rare, NAMES_PER_ROW)) or self.random_names(NAMES_PER_ROW, "rare")

    def most_used_names(self) -> list[Name]:
        """The sample's commonest type names, of those that the checkout defines as a class or struct."""
        counts = Counter(name.text for name in self.identifiers["type"])
        types = sorted(distinct(self.shuffled(self.identifiers["type"], "used")), key=lambda name: -counts[name.text])
        definition = r"^\s*(typedef\s+)?(class|struct)\s+(\w+\s+)?{}\s*(final\s*)?(\{{|:[^:]|$)"
        ours = (name for name in types if self.ripgrep("-l", "-tc", "-tcpp", definition.format(re.escape(name.text))))
        return list(islice(ours, NAMES_PER_ROW))

    def most_included(self) -> Inclusion:
        """The header that most sampled files include, and one of those files."""
        includers: dict[str, list[str]] = {}
        for path, text in self.sample.items():
            for written in INCLUDE.findall(text):
                includers.setdefault(written.decode(errors="replace"), []).append(path)
        for written in sorted(includers, key=lambda written: -len(includers[written])):
            headers = [path for path in self.sources if f"/{path}".endswith(f"/{written}")]
            if len(headers) == 1 and headers[0] not in includers[written]:
                units = sorted(includers[written], key=lambda path: PurePosixPath(path).suffix.startswith(".h"))
                return Inclusion(headers[0], units[0])
        raise MeasurementError("no file includes a header of the checkout")


def distinct(names: list[Name]) -> Iterator[Name]:
    seen = set()
    for name in names:
        if name.text not in seen:
            seen.add(name.text)
            yield name
