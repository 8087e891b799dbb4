"""Parses Python so that a broken statement damages nothing else.

tree-sitter's own recovery can swallow the rest of a file. So each logical line that cannot be parsed alone is
overwritten with one of equal length that can, and that keeps its names in place:

    total = add(self.base, [1,
    total = add+self.base
"""

from __future__ import annotations

import keyword
import re

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Range

from xrefd_indexer.languages.python.lexical import PROSE, indentation, logical_lines

_GRAMMAR = Language(tree_sitter_python.language())
_NAME = r"(?!(?:{})\b)[A-Za-z_]\w*".format("|".join(keyword.kwlist))
_CHAIN = re.compile(rf"{PROSE}|(?<![\w.])({_NAME}(?:\.{_NAME})*+)(?![\"'])")
_DEFINITION = re.compile(rf"(?:async +)?(?:def|class) +{_NAME}")
_BLOCK = re.compile(r"(if|elif|while|except)\b|(?:for|with)\b")
_ASSIGNMENT = re.compile(rf"{_NAME}(?:\.{_NAME})*+ *=(?!=)")
_WORD = re.compile(r"\w*")
_LEAD_INS = {"elif": "if 0: 0\n", "else": "if 0: 0\n", "except": "try: 0\n", "finally": "try: 0\n"}


def kind(name: str) -> int:
    """The `kind_id` of a named node."""
    found = _GRAMMAR.id_for_node_kind(name, True)
    assert found is not None, name
    return found


def parse(source: bytes) -> Node:
    parser = Parser(_GRAMMAR)
    root = parser.parse(source).root_node
    if not root.has_error:
        return root
    text, repaired = source.decode(), bytearray(source)
    for line in logical_lines(text):
        start = line.start + indentation(text, line.start)
        statement = text[start : line.stop]
        if statement[:1] not in ("", "#") and not _parses_alone(parser, statement):
            repaired[start : line.stop] = _stand_in(statement).encode()
    return parser.parse(bytes(repaired)).root_node


def parse_span(source: bytes, start: int, end: int) -> Node:
    """The tree of a part of the source, at the offsets of the whole."""
    span = Range((0, start), (0, end), start, end)
    return Parser(_GRAMMAR, included_ranges=[span]).parse(source).root_node


def _parses_alone(parser: Parser, statement: str) -> bool:
    lead_in = _LEAD_INS.get(_WORD.findall(statement[:8])[0], "")
    programs = [
        f"{lead_in}{statement}\n",
        f"{lead_in}{statement}\n 0\n",
        f"{statement}\ndef f(): 0\n" if statement.startswith("@") else f"match 0:\n {statement}\n  0\n",
    ]
    return any(not parser.parse(program.encode()).root_node.has_error for program in programs)


def _stand_in(statement: str) -> str:
    """A valid statement of the same length, with as many of the same names as fit."""
    if match := _DEFINITION.match(statement):
        opening, separator, closing = match[0] + "(", ",", "):"
    elif match := _BLOCK.match(statement):
        opening, separator, closing = (match[1] or "if") + " ", "+", ":"
    else:
        match = _ASSIGNMENT.match(statement)
        opening, separator, closing = match[0] if match else "", "+", ""
    room = len(statement) - len(closing)
    if room < len(opening):
        return " " * len(statement)
    parts, end = [opening], len(opening)
    for chain in _CHAIN.finditer(statement, end, len(statement)):
        name = (chain[1] or "").partition(".")[0] if separator == "," else chain[1]
        if name and chain.start() + len(name) <= room:
            gap = chain.start() - end
            lead = separator if len(parts) > 1 or not opening else ""
            parts.append(lead.ljust(gap)[:gap] + name)
            end = chain.start() + len(name)
    if len(parts) == 1 and opening and separator == "+":
        parts.append("0")
    return "".join(parts).ljust(room)[:room] + closing
