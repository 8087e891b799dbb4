"""The comment that documents a declaration."""

from __future__ import annotations

import re
from textwrap import dedent

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_BLOCK_MARGIN = re.compile(r"^[ \t]*\*+(?= |$)", re.MULTILINE)
_RULE = re.compile(r"^[ \t]*[-=*/#]{4,}[ \t/]*$", re.MULTILINE)


def comment_above(text: str, offset: int, marker: str) -> str:
    """The comment directly above an offset's line, or else the one that trails on that line, without its markers.

    `marker` starts a line comment. Where it is `//`, block comments count too.
    """
    line_start = text.rfind("\n", 0, offset) + 1
    above = _lines_ending_at(text, line_start, marker) or (marker == "//" and _block_ending_at(text, line_start))
    return _tidy(above or _trailing(text, offset, marker))


def _lines_ending_at(text: str, end: int, marker: str) -> str:
    lines = []
    while end:
        start = text.rfind("\n", 0, end - 1) + 1
        line = text[start:end].strip()
        if not line.startswith(marker):
            break
        lines.append(_unmarked(line, marker))
        end = start
    return "\n".join(reversed(lines))


def _block_ending_at(text: str, end: int) -> str:
    line_start = text.rfind("\n", 0, max(end - 1, 0)) + 1
    line = text[line_start:end].rstrip()
    if not line.endswith("*/"):
        return ""
    close = line_start + len(line) - 2
    start = text.rfind("/*", 0, close)
    if start < 0 or text[text.rfind("\n", 0, start) + 1 : start].strip():
        return ""  # it trails another declaration
    return _unblocked(text[start + 2 : close])


def _trailing(text: str, offset: int, marker: str) -> str:
    line_end = text.find("\n", offset)
    rest = text[offset : line_end if line_end >= 0 else None]
    block = r"|/\*(?:(?!\*/).)*+\*/\s*$" if marker == "//" else ""
    for match in re.finditer(rf"{_STRING}|({re.escape(marker)}.*{block})", rest):
        if comment := match[1]:
            return _unmarked(comment, marker) if comment.startswith(marker) else _unblocked(comment.rstrip()[2:-2])
    return ""


def _unmarked(comment: str, marker: str) -> str:
    return comment.lstrip(marker).removeprefix("!").removeprefix("<")


def _unblocked(body: str) -> str:
    first, _, rest = body.lstrip("*").removeprefix("!").removeprefix("<").rstrip("*").partition("\n")
    return first.strip() + "\n" + dedent(_BLOCK_MARGIN.sub("", rest))


def _tidy(comment: str) -> str:
    return dedent(_RULE.sub("", comment)).strip()
