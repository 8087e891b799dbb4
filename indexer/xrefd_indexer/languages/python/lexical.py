"""Python's strings, comments and logical lines, found without parsing."""

from __future__ import annotations

import re
from inspect import cleandoc

from xrefd_indexer.languages.scanning import match_around

_QUOTED = "|".join(
    [rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*+(?:{q * 3})?" for q in "\"'"]
    + [rf"{q}(?:[^{q}\\\n]++|\\[\s\S])*+{q}?" for q in "\"'"]
)
PROSE = rf"#.*|{_QUOTED}"
_PROSE = re.compile(PROSE)
_FORMATTED = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])$", re.IGNORECASE)
_PUNCTUATION = re.compile(rf"{PROSE}|\\\n|[][(){{}}\n]")
_DOCSTRING = re.compile(rf"(?:\s++|#.*+)*+[rRuU]?({_QUOTED})")
_MAX_HEADER = 2000
_INDENT = re.compile(r"[ \t\f]*")
_STATEMENT = re.compile(r"[ \t]*(?:def|class|return|import|raise|pass|while|with|try|except|elif|del|assert)\b")


def in_prose(text: str, offset: int) -> bool:
    match = match_around(_PROSE, text, offset)
    if match is None:
        return False
    if text[match.start()] == "#" or not _FORMATTED.search(text, max(match.start() - 2, 0), match.start()):
        return True
    before = text[match.start() : offset].replace("{{", "")
    return before.rfind("{") <= before.rfind("}")


def indentation(text: str, line_start: int) -> int:
    match = _INDENT.match(text, line_start)
    return match.end() - line_start if match else 0


def logical_lines(text: str) -> list[range]:
    """The spans of the logical lines. A bracket that is never closed ends where the indentation says it should."""
    marks = [(match.start(), match[0]) for match in _PUNCTUATION.finditer(text) if len(match[0]) == 1]
    unclosed = _unclosed(text, marks)
    lines, start, depth, dangling = [], 0, 0, False
    for offset, mark in marks:
        if offset in unclosed:
            dangling = True
        elif mark in "([{":
            depth += 1
        elif mark in ")]}":
            depth = max(depth - 1, 0)
        elif mark == "\n" and not depth and not (dangling and _continues(text, start, offset)):
            lines.append(range(start, offset))
            start, dangling = offset + 1, False
    return [*lines, range(start, len(text))]


def _unclosed(text: str, marks: list[tuple[int, str]]) -> set[int]:
    unclosed: set[int] = set()
    opened: list[int] = []
    for offset, mark in marks:
        if mark in "([{":
            opened.append(offset)
        elif mark in ")]}":
            del opened[-1:]
        elif mark == "\n" and opened and _STATEMENT.match(text, offset + 1):
            unclosed.update(opened)
            opened.clear()
    return unclosed.union(opened)


def _continues(text: str, start: int, newline: int) -> bool:
    deeper = indentation(text, newline + 1) > indentation(text, start)
    return deeper and text[newline - 1] in ",([{" and not _STATEMENT.match(text, newline + 1)


def header(text: str, offset: int) -> range:
    """The span of a statement, or of a compound one's first line, from the line of an offset on."""
    start = max(text.rfind("\n", 0, offset) + 1, offset - _MAX_HEADER)
    return range(start, start + logical_lines(text[start : offset + _MAX_HEADER])[0].stop)


def docstring(text: str, offset: int) -> str:
    """The text of the string that is the first statement after an offset."""
    match = _DOCSTRING.match(text, offset)
    if not match:
        return ""
    quotes = 3 if match[1][:3] in ('"""', "'''") else 1
    return cleandoc(match[1][quotes:-quotes]).strip()
