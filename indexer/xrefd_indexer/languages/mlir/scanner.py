"""Extracts the facts of an MLIR file.

Each dialect has a syntax of its own, so only shapes are read. A value is declared where it is a result or a block's
argument; or in the header of an operation with a region, if it is not visible yet, and either stands before `:` or `=`
or is declared nowhere else.
"""

from __future__ import annotations

import re

from msgspec import Struct
from msgspec.structs import replace

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.mlir.model import ATTRIBUTE, UNDECLARED
from xrefd_indexer.languages.scanning import TOO_DEEP, quoted
from xrefd_indexer.limits import MAX_NESTING
from xrefd_indexer.model import Declaration, Kind, Role

_STRING = quoted('"')
PROSE = re.compile(f"//.*|{_STRING}")
_NAME = r"(\w+)([\w$.]*+)"
_VALUE = r"(\w+)((?:[$.\w]|-(?!>))*+)"
_KEY = r"\s*+((?:[A-Za-z_]\w*+\.)*+)([A-Za-z_]\w*+)"
_ASSIGNED, _ALONE = r"(?=\s*+=)", r"(?=\s*+(?:[=}]|,\s*+[\w.]++\s*+[=}]))"
# Each alternative starts with a literal, which lets the engine skip all else quickly.
_TOKEN = re.compile(
    "|".join(
        [
            f"%{_VALUE}",
            "//.*",
            _STRING,
            r"\{(?:" + _KEY + r"(?=\s*+[=,]|\}))?",
            r"\}",
            f",{_KEY}{_ALONE}",
            rf"<{_KEY}{_ASSIGNED}",
            rf"\){_KEY}{_ASSIGNED}",
            f"@{_NAME}",
            r'@"(\w+)([^"\\\t\n\0]*+)"?',
            rf"\^{_VALUE}",
            r"#(\w++)(?![.<])()",
            r"!(\w++)(?![.<])()",
        ]
    )
)
_RESULTS = re.compile(r"(?::\d+)?(?:\s*+,\s*+%[-\w$.]++(?::\d+)?)*+(\s*+=)?")
_OPERATION = re.compile(r'\n[ \t]*+"?\w++\.\w')
_BLOCK_ARGUMENTS = re.compile(r"\((?:[^(){}^]++|\([^(){}^]*+\))*+\)")
_ALIASES = re.compile(_ASSIGNED)
_NEXT_REGION = re.compile(r" *+\w++ *+")  # of the same operation: `} do {`
_BINDS = re.compile(r"\s*+[:=]")
_DICTIONARY = re.compile(rf"\s*+(?:\}}|{_STRING}\s*+[=,}}])")
_SYMBOL_NAME = re.compile(rf'\s*=\s*"{_NAME}')  # after `sym_name`, in an operation's generic form
_DEFINER = re.compile(r'\s*+([\w.]++)(?:\s++(?:"\w+"|\w++))*+\s*+')
_USER = re.compile(r"call|invoke|launch|store|include|assign")
_SPLIT = "// -----"  # between the independent parts of a test file
_MAX_LEAD = 200  # characters between the start of a line and the symbol that it defines
_READ, _LOCAL, _PARAMETER = Role.READ.value, Role.LOCAL.value, Role.PARAMETER.value


class _Use(Struct, gc=False):
    sigil: str
    word: str
    rest: str
    offset: int
    binds: bool = False  # it stands before `:` or `=`
    heads_region: bool = False
    within: _Use | None = None  # `@outer` of `@outer::@inner`
    found: _Region | None = None  # the body of the symbol that it means


class _Region:
    def __init__(self, number: int, parent: _Region | None, container: str) -> None:
        self.number = number
        self.parent = parent
        self.container = container
        self.declared: dict[str, str] = {}  # contexts, by sigil and name
        self.bodies: dict[str, _Region] = {}
        self.owner: Declaration | None = None
        self.arguments: dict[str, str] = {}  # those of `declared` that its operation's header gives

    def find(self, key: str) -> _Region | None:
        region: _Region | None = self
        while region and key not in region.declared:
            region = region.parent
        return region


def extract(text: str) -> FactsBuilder:
    return _Scanner(text).scan()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.facts = FactsBuilder()
        self.region = _Region(0, None, "")
        self.regions = 0
        self.braces: list[bool] = []  # whether each open one began a region
        self.header: list[_Use] = []  # the values of the current operation that are not visible
        self.late: list[tuple[_Region, _Use]] = []  # to be looked up when all is declared
        self.symbol: Declaration | None = None  # that the current operation defines
        self.list_end = 0  # of the last list of values
        self.results_end = 0
        self.block_end = 0
        self.closed: _Region | None = None  # the last that was
        self.closed_at = 0

    def scan(self) -> FactsBuilder:
        text, occur = self.text, self.facts.occur
        for match in _TOKEN.finditer(text):
            group, start = match.lastindex, match.start()
            first = text[start]
            if first == "%":
                self._value(match, start)
                continue
            if first == "{":
                self._brace(start, is_region=not group and not _DICTIONARY.match(text, start + 1))
            elif first == "}":
                self._close(start + 1)
            elif first == "/" and text.startswith(_SPLIT, start) and not self.braces:
                self._end_header()
                self.regions += 1
                self.region = _Region(self.regions, None, "")
            if not group:
                continue
            if first in "@^#!":
                self._name(_Use(first, match[group - 1], match[group], match.start(group - 1)), match.end())
                continue
            occur(match[group], match.start(group), _READ, ATTRIBUTE + match[group - 1])
            if match[group] == "sym_name" and (named := _SYMBOL_NAME.match(text, match.end())):
                self._define(_Use("@", named[1], named[2], named.start(1)), Kind.VARIABLE, named.start(1))
        while self.braces:
            self._close(len(text))
        self._end_header()
        for region, use in self.late:
            self._resolve(region, use)
        return self.facts

    def _starts_line(self, offset: int) -> bool:
        before = self.text[max(offset - _MAX_LEAD, 0) : offset].rstrip(" \t")
        return not before or before[-1] in "\n{"

    def _value(self, match: re.Match[str], start: int) -> None:
        word, rest, text = match[1], match[2], self.text
        if start >= self.list_end and text[start - 1] != "(" and (results := _RESULTS.match(text, match.end())):
            self.list_end = results.end()
            if results[1] and self._starts_line(start):
                self.results_end = results.end()
                self._end_header()
        if start < self.results_end:
            self._declare("%", word, rest, start + 1, _LOCAL)
        elif start < self.block_end:
            self._declare("%", word, rest, start + 1, _PARAMETER)
        elif region := self.region.find(key := f"%{word}{rest}"):
            self.facts.occur(word, start + 1, _READ, region.declared[key])
        else:
            self.header.append(_Use("%", word, rest, start + 1, bool(_BINDS.match(text, match.end()))))

    def _name(self, use: _Use, end: int) -> None:
        text, start = self.text, use.offset - 1
        if use.sigil == "@":
            self._symbol(use)
        elif use.sigil == "^" and self._starts_line(start) and text[end : end + 1] in ("(", ":"):
            self._end_header()
            self._declare("^", use.word, use.rest, use.offset, _LOCAL)
            if arguments := _BLOCK_ARGUMENTS.match(text, end):
                self.block_end = arguments.end()
        elif use.sigil != "^" and self._starts_line(start) and not self.braces and _ALIASES.match(text, end):
            self._define(use, Kind.TYPEDEF if use.sigil == "!" else Kind.VARIABLE, start)
            self._end_header()
        elif use.sigil != "#" or not use.word.isdigit():  # `%x#1` picks a result
            self.late.append((self.region, use))

    def _symbol(self, use: _Use) -> None:
        text = self.text
        start = text.rindex("@", 0, use.offset)
        line = text.rfind("\n", max(start - _MAX_LEAD, 0), start) + 1
        definer = start - line <= _MAX_LEAD and _DEFINER.fullmatch(text, line, start)
        if definer and not _USER.search(definer[1]):
            operation = definer[1]
            kind = Kind.FUNCTION if "func" in operation else Kind.MODULE if "module" in operation else Kind.VARIABLE
            self._define(use, kind, definer.start(1))
        else:
            if text.endswith("::", 0, start) and self.late:
                use.within = self.late[-1][1]
            self.late.append((self.region, use))

    def _define(self, use: _Use, kind: Kind, start: int) -> None:
        self._end_header()
        end = self.text.find("\n", use.offset)
        end = end if end >= 0 else len(self.text)
        self.symbol = Declaration(use.word + use.rest, kind, use.offset, start, end, self.region.container, True)
        self._declare(use.sigil, use.word, use.rest, use.offset, Role.DEFINITION)

    def _declare(self, sigil: str, word: str, rest: str, offset: int, role: str) -> None:
        key, region = f"{sigil}{word}{rest}", self.region
        if key in region.declared:  # invalid, or a brace was misread: the later one holds from here on
            self.regions += 1
        context = f"{sigil}{self.regions if key in region.declared else region.number}"
        context = region.declared[key] = f"{context} {rest}" if rest else context
        self.facts.occur(word, offset, role, context)

    def _brace(self, offset: int, *, is_region: bool) -> None:
        if is_region:
            self._skip_earlier_operations(offset)
        self._open(is_region=is_region)
        if is_region and self.closed and _NEXT_REGION.fullmatch(self.text, self.closed_at, offset):
            self.region.declared |= self.closed.arguments

    def _skip_earlier_operations(self, brace: int) -> None:
        """Leaves in the header only what belongs to the operation whose region opens."""
        first = self.symbol or next(iter(self.header), None)
        if starts := first and [match.start() for match in _OPERATION.finditer(self.text, first.offset, brace)]:
            current = [use for use in self.header if use.offset > starts[-1]]
            del self.header[len(self.header) - len(current) :]
            self._end_header()
            self.header = current

    def _end_header(self) -> None:
        """The current operation has no region."""
        if self.header:
            if symbol := self.symbol:  # a function that is only declared
                self._open(is_region=True)
                self._close(symbol.end)
            self.late += [(self.region, use) for use in self.header]
            self.header = []
        if self.symbol:
            self.facts.declare(self.symbol, member=False)
            self.symbol = None

    def _open(self, *, is_region: bool) -> None:
        if len(self.braces) >= MAX_NESTING:
            self.facts.problem = TOO_DEEP
            is_region = False
        self.braces.append(is_region)
        if not is_region:
            return
        outer, symbol = self.region, self.symbol
        self.regions += 1
        container = "::".join(filter(None, (outer.container, symbol.name))) if symbol else outer.container
        self.region = _Region(self.regions, outer, container)
        if symbol:
            self.region.owner, outer.bodies[f"@{symbol.name}"] = symbol, self.region
        for use in self.header:
            if use.binds:
                self._declare("%", use.word, use.rest, use.offset, _PARAMETER)
            else:
                use.heads_region = True
                self.late.append((self.region, use))
        self.region.arguments = dict(self.region.declared)
        self.header, self.symbol = [], None

    def _close(self, end: int) -> None:
        if self.braces and self.braces.pop() and self.region.parent:
            self._end_header()
            if owner := self.region.owner:
                self.facts.declare(replace(owner, end=max(end, owner.offset + len(owner.name))), member=False)
            self.closed, self.closed_at, self.region = self.region, end, self.region.parent

    def _resolve(self, region: _Region, use: _Use) -> None:
        key = f"{use.sigil}{use.word}{use.rest}"
        start = use.within.found if use.within else region
        home = start and start.find(key)
        if not home and use.heads_region:
            self.region = region
            self._declare(use.sigil, use.word, use.rest, use.offset, _PARAMETER)
            return
        use.found = home and home.bodies.get(key)
        role = Role.CALL if use.found and use.found.owner and use.found.owner.kind is Kind.FUNCTION else Role.READ
        self.facts.occur(use.word, use.offset, role, home.declared[key] if home else use.sigil + UNDECLARED)
