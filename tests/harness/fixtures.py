"""Small workspaces written as marked text.

    === a title          starts a case, in the files under tests/cases
    --- some/path.cc     starts a file
    $1name               an occurrence of symbol 1
    $1!name              its definition
    $1~name              a place that its references include, but that is not asked from
    $0name               a name that means nothing in the workspace

Marks can stack: `$2$1~name`. From each plain or `!` mark, references must be exactly that symbol's marks; from each
plain one, the first definition must be a `!`, if the symbol has any.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from harness.client import Client, Place

_MARK = re.compile(r"\$([0-9])([!~]?)")


class Marks:
    """`marks[1]` are all the places of symbol 1, in the order written. Columns count UTF-16 units."""

    def __init__(self) -> None:
        self.signs: dict[int, dict[Place, str]] = defaultdict(dict)

    def __getitem__(self, symbol: int) -> list[Place]:
        return list(self.signs[symbol])

    def definitions(self, symbol: int) -> list[Place]:
        return self._signed(symbol, "!")

    def uses(self, symbol: int) -> list[Place]:
        return self._signed(symbol, "")

    def _signed(self, symbol: int, sign: str) -> list[Place]:
        return [place for place, written in self.signs[symbol].items() if written == sign]


def sections(text: str, lead: str) -> Iterator[tuple[str, str]]:
    """Each title after `===`, or path after `---`, with the text below it."""
    parts = re.split(rf"^{lead} (.+)\n", text, flags=re.MULTILINE)
    return zip(parts[1::2], parts[2::2], strict=True)


def lay_out(root: Path, fixture: str) -> Marks:
    """Writes a fixture's files without their marks. The fixture may be indented."""
    marks = Marks()
    for path, body in sections(dedent(fixture), "---"):
        for number, line in enumerate(body.split("\n")):
            for mark in _MARK.finditer(line):
                before = _MARK.sub("", line[: mark.start()])
                marks.signs[int(mark[1])][Place(path, number, len(before.encode("utf-16-le")) // 2)] = mark[2]
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(_MARK.sub("", body).encode())
    return marks


def faults(client: Client, marks: Marks) -> Iterator[str]:
    """Each way in which the server's answers differ from the marks."""
    for place in marks[0]:
        if found := client.definition(place):
            yield f"definition at {place}: wanted none, got {found}"
    for symbol in sorted(set(marks.signs) - {0}):
        wanted, definitions = set(marks[symbol]), marks.definitions(symbol)
        for place in definitions + marks.uses(symbol):
            if (answer := set(client.references(place))) != wanted:
                false, missed = sorted(answer - wanted), sorted(wanted - answer)
                yield f"references of ${symbol} at {place}: false {false}, missed {missed}"
        for place in marks.uses(symbol) if definitions else ():
            if not (found := client.definition(place)) or found[0] not in definitions:
                yield f"definition of ${symbol} at {place}: wanted {definitions}, got {found}"
