"""Takes the directives out of a file, keeping every branch of a conditional that can stand beside the others."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable

from msgspec import Struct

from xrefd_indexer.languages.cpp.reading import conditions, lexing
from xrefd_indexer.languages.cpp.reading.shapes import HEAD

_DIRECTIVE = re.compile(r"#[ \t]*+(\w*+)[ \t]*+([^\n]*+(?:(?<=\\)\n[^\n]*+)*+)")
_NAME = re.compile(r"(?<!\w)[^\W\d]\w*")
_HAS_FEATURE = re.compile(rf"__has_\w+\s*{lexing.PARENTHESES}")
_CONSTANT = re.compile(r"[\s(]*+\d\w*+[\s)]*+")
_CONFLICT = re.compile(r"^[<=>|]{7}.*", re.MULTILINE)
_PLAIN_START = re.compile(r"\s*(?:if\b|[A-Z_][A-Z0-9_]+\b)")
_DEEPEST = 30
_MOST_VARIANTS = 8
NEVER = 1 << 40


class Define(Struct, gc=False):
    """A `#define`. Those of one name with no `#undef` between them are one macro, which the first stands for."""

    name: str
    offset: int
    start: int
    body: int
    end: int
    parameters: list[tuple[str, int]] | None
    conditional: bool
    first: int
    constant: bool  # its body is only a number
    until: int = NEVER  # its `#undef`


class Branch(Struct, gc=False):
    start: int
    end: int = NEVER
    dead: bool = False  # under `#if 0`
    likely: bool = True  # in a plain build, if the conditional is reached
    last: bool = False  # an `#else`
    excess: tuple[int, int] = (0, 0)  # braces and parentheses left open by what has been set aside within it


class Preprocessed:
    """`code` is what to parse. It has the file's offsets, as do `clean`, with its directives, and `branched`."""

    def __init__(self, text: str) -> None:
        self.clean = lexing.blank_prose(text)
        if "\n=======" in self.clean:
            self.clean = blanked(self.clean, (marker.span() for marker in _CONFLICT.finditer(self.clean)))
        self.defines: list[Define] = []
        self.by_name: dict[str, list[Define]] = {}
        self.tested: list[tuple[str, int]] = []  # the names in conditions and `#undef`s
        self.includes: list[tuple[int, str]] = []  # where, and spelt as in `Directives`
        self.set_aside: list[Branch] = []  # in `branched`, and blank in `code`
        self._groups: list[list[Branch]] = []
        self._guard_depth = 0
        self._values = dict(conditions.PREDEFINED)
        self._changes: list[int] = []  # where `_doubts` start
        self._doubts = [0]
        directives = list(_DIRECTIVE.finditer(self.clean))
        self.branched = blanked(self.clean, (match.span() for match in directives))
        for number, match in enumerate(directives):
            keyword = match[1]
            if keyword == "define":
                self._define(match)
            elif keyword == "include":
                self._include(match, text)
            elif keyword.startswith(("if", "el", "endif")):
                self._conditional(match, first=not number)
            elif keyword == "undef":
                self._undefine(match)
        self.code = blanked(self.branched, ((branch.start, branch.end) for branch in self.set_aside))

    def in_force(self, name: str, offset: int) -> list[Define]:
        """The last few definitions before an offset that no `#undef` has ended."""
        defines = self.by_name.get(name, [])
        end = bisect_right(defines, offset, key=lambda define: define.offset)
        return [define for define in defines[max(0, end - _MOST_VARIANTS) : end] if offset <= define.until]

    def doubt(self, offset: int) -> int:
        """Zero where a plain build would go. It grows with each condition not met, less so under an `#else`."""
        return self._doubts[bisect_right(self._changes, offset)]

    def _define(self, match: re.Match[str]) -> None:
        head = HEAD.match(self.clean, match.start(2), match.end())
        if not head:
            return
        name, offset, parameters = head[1], head.start(), None
        if head[2] is not None:
            parameters = [(word[0], word.start()) for word in _NAME.finditer(self.clean, *head.span(2))]
        earlier = self.by_name.setdefault(name, [])
        first = earlier[-1].first if earlier and earlier[-1].until == NEVER else offset
        conditional = len(self._groups) > self._guard_depth
        constant = _CONSTANT.fullmatch(self.clean, head.end(), match.end()) is not None
        define = Define(name, offset, match.start(), head.end(), match.end(), parameters, conditional, first, constant)
        if not self._doubts[-1]:
            body = self.clean[head.end() : match.end()].strip()
            self._values[name] = (
                conditions.value(body, self._values)
                if conditional or (len(body) < 7 and not body.startswith("0x"))
                else 1
            )
        earlier.append(define)
        self.defines.append(define)

    def _undefine(self, match: re.Match[str]) -> None:
        if name := _NAME.match(self.clean, match.start(2)):
            self.tested.append((name[0], name.start()))
            if not self._doubts[-1]:
                self._values.pop(name[0], None)
            for define in reversed(self.by_name.get(name[0], ())):
                if define.until != NEVER or self.doubt(define.offset) < self._doubts[-1]:
                    break
                define.until = name.start()

    def _include(self, match: re.Match[str], text: str) -> None:
        if spelling := re.match(r'[<"][^>"\n]+', text[match.start(2) : match.end()]):
            self.includes.append((match.start(), spelling[0]))
        else:
            self._test(match)

    def _test(self, match: re.Match[str]) -> None:
        condition = _HAS_FEATURE.sub(lambda found: " " * len(found[0]), match[2])
        start = match.start(2)
        self.tested += [(name[0], start + name.start()) for name in _NAME.finditer(condition) if name[0] != "defined"]

    def _conditional(self, match: re.Match[str], *, first: bool) -> None:
        keyword = match[1]
        if keyword not in ("else", "endif"):
            self._test(match)
        if keyword.startswith("if"):
            self._groups.append([])
            if first and (keyword == "ifndef" or match[2].startswith("!")):
                self._guard_depth = 1
        elif self._groups:
            self._groups[-1][-1].end = match.start()
        else:
            return
        if keyword == "endif":
            self._choose(self._groups.pop())
            self._guard_depth = min(self._guard_depth, len(self._groups))
        else:
            likely = not any(branch.likely for branch in self._groups[-1]) and self._holds(keyword, match[2])
            self._groups[-1].append(
                Branch(match.end(), dead=match[2].strip() == "0", likely=likely, last=keyword == "else")
            )
        self._changes.append(match.start())
        self._doubts.append(sum(2 - group[-1].last for group in self._groups[-_DEEPEST:] if not group[-1].likely))

    def _holds(self, keyword: str, condition: str) -> bool:
        if keyword.endswith("def"):
            condition = f"{'!' * keyword.endswith('ndef')}defined {condition}"
        return keyword == "else" or bool(conditions.value(condition, self._values))

    def _choose(self, branches: list[Branch]) -> None:
        """Set aside the branches that would not parse one after another."""
        aside = [branch for branch in branches if branch.dead]
        live = [branch for branch in branches if not branch.dead]
        if len(live) > 1 and (not all(map(self._is_whole, live)) or self._follows_head(live[0])):
            aside += sorted(live, key=lambda branch: not branch.likely)[1:]
        if self._groups:
            outer = self._groups[-1][-1]
            for branch in branches:
                braces, parentheses = self._left_open(branch) if branch in aside else branch.excess
                outer.excess = outer.excess[0] + braces, outer.excess[1] + parentheses
        within: list[Branch] = []
        while aside and self.set_aside and self.set_aside[-1].start >= branches[0].start:
            within.append(self.set_aside.pop())
        kept = [inner for inner in within if not any(branch.start <= inner.start < branch.end for branch in aside)]
        self.set_aside += sorted([*kept, *aside], key=lambda branch: branch.start)

    def _follows_head(self, branch: Branch) -> bool:
        """Whether it stands for the one statement of a loop or an `if`."""
        before = lexing.preceding(self.branched, branch.start)
        if not self.branched.endswith(")", 0, before):
            return lexing.token_ending(self.branched, before) == "else"
        opening = lexing.opening_parenthesis(self.branched, before - 1)
        return lexing.token_ending(self.branched, lexing.preceding(self.branched, max(opening, 0))) in (
            "for",
            "while",
            "if",
        )

    def _left_open(self, branch: Branch) -> tuple[int, int]:
        code = self.branched[branch.start : branch.end]
        return code.count("{") - code.count("}"), code.count("(") - code.count(")")

    def _is_whole(self, branch: Branch) -> bool:
        code = self.branched[branch.start : branch.end].rstrip()
        if self._left_open(branch) != branch.excess:
            return False
        return (
            not code or code[-1] in ";{},:" or (code[-1] == ")" and bool(_PLAIN_START.match(code.rpartition("\n")[2])))
        )


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join(parts) + text[done:]
