"""Comments, strings and brackets, found without parsing."""

from __future__ import annotations

import re

SPECIFIERS = frozenset(
    "const volatile static extern inline virtual explicit constexpr consteval constinit mutable register "
    "thread_local friend typedef restrict __restrict __restrict__ __inline __inline__ __forceinline _Noreturn "
    "_Thread_local __thread override final noexcept".split()
)
BUILTINS = frozenset("void bool char short int long float double signed unsigned auto wchar_t _Bool".split())
TAGS = frozenset({"class", "struct", "union", "enum"})
STATEMENTS = frozenset(
    "if else for while do switch case default break continue return goto throw try catch new delete sizeof "
    "alignof co_return co_yield co_await static_assert and or not xor bitand bitor compl".split()
)
KEYWORDS = SPECIFIERS | BUILTINS | TAGS | STATEMENTS
KEYWORDS |= frozenset(
    "template typename using namespace operator public private protected this decltype requires".split()
)

_PROSE = re.compile(
    r"""
      //[^\n]*+(?:(?:(?<=\\)\n|\n[ \t]*+//)[^\n]*+)*+
    | /\*(?:[^*]++|\*(?!/))*+(?:\*/)?
    | "(?<=R")([^\s()\\"]{0,16})\((?s:.*?)(?:\)\1"|\Z)
    | "(?:[^"\\\n]++|\\(?s:.))*+"?
    | '(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'
    """,
    re.VERBOSE,
)
_TYPE_START = re.compile(rf"\s*(?:{'|'.join(sorted(BUILTINS | TAGS))}|const)\b")
_BRACKET = re.compile(r"[][(){}]")
_BRACKET_OR_COMMA = re.compile(r"[(){},]")
_NESTED = r"[^()]*+"
for _ in range(6):
    _NESTED = rf"(?:[^()]++|\({_NESTED}\))*+"
PARENTHESES = rf"\({_NESTED}\)"
_PARENTHESES = re.compile(PARENTHESES)
_PARENTHESIS = re.compile(r"[()]")
LONGEST_CALL = 200_000


def blank_prose(text: str) -> str:
    """The text with spaces in place of its comments and of the contents of its strings."""
    return _PROSE.sub(_blanked, text)


def _blanked(match: re.Match[str]) -> str:
    found = match[0]
    lead, length = found[0], len(found)
    if lead == "/" or length < 2:
        return " " * length
    if lead == "'":
        return "'0'".ljust(length)
    if match[1] is not None and length >= 4:
        return '"()"'.ljust(length)
    return '" "'.ljust(length) if length > 2 else '""'


def in_prose(text: str, offset: int) -> bool:
    return next((match.start() <= offset for match in _PROSE.finditer(text) if match.end() > offset), False)


def after_parentheses(code: str, start: int, limit: int) -> int:
    """The offset just past the `)` that closes the `(` at `start`, or -1."""
    limit = min(limit, start + LONGEST_CALL)
    if match := _PARENTHESES.match(code, start, limit):
        return match.end()
    depth = 0
    for match in _PARENTHESIS.finditer(code, start, limit):
        depth += 1 if match[0] == "(" else -1
        if not depth:
            return match.end()
    return -1


def opening_parenthesis(code: str, close: int) -> int:
    """The offset of the `(` that the `)` at `close` closes, or -1."""
    start, floor = close, max(0, close - 4000)
    while (start := code.rfind("(", floor, start)) >= 0:
        if code.count("(", start, close) > code.count(")", start, close):
            break
    return start


def split_arguments(code: str, start: int, end: int) -> list[tuple[int, int]]:
    """The spans between the commas that no parenthesis or brace encloses."""
    spans, depth = [], 0
    for match in _BRACKET_OR_COMMA.finditer(code, start, end):
        mark = match[0]
        if mark != ",":
            depth += 1 if mark in "({" else -1
        elif not depth:
            spans.append((start, match.start()))
            start = match.end()
    return [*spans, (start, end)]


def skeleton(code: str) -> str:
    """The code with every outermost pair of brackets emptied."""
    parts, depth, start = [], 0, 0
    for match in _BRACKET.finditer(code):
        if match[0] in "([{":
            if not depth:
                parts.append(code[start : match.end()])
            depth += 1
        elif depth:
            depth -= 1
            start = match.start()
    return "".join(parts) + ("" if depth else code[start:])


def preceding(code: str, offset: int) -> int:
    """The offset just past the last character before `offset` that is not a space."""
    while offset:
        start = max(0, offset - 120)
        if kept := len(code[start:offset].rstrip()):
            return start + kept
        offset = start
    return 0


def token_ending(code: str, end: int) -> str:
    """The word that ends at an offset, or else the one character that does."""
    start = end
    while start and end - start < 200 and (code[start - 1].isalnum() or code[start - 1] in "_$"):
        start -= 1
    return code[start:end] or code[max(0, end - 1) : end]


def starts_type(code: str, offset: int) -> bool:
    return bool(_TYPE_START.match(code, offset))


def _is_source_annotation(word: str) -> bool:
    """`_In_`, `_Out_writes_`."""
    return word[:1] == "_" == word[-1] and word[1:2].isupper()


def looks_like_macro(word: str) -> bool:
    return (
        (len(word) > 2 and word.isupper() and not word[0].isdigit())
        or word.startswith("__")
        or _is_source_annotation(word)
    )
