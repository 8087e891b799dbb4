"""Guesses which branch of a conditional a plain build on this machine would take. It only ranks: all are indexed."""

from __future__ import annotations

import operator
import platform
import re
import sys
from collections.abc import Callable, Mapping

_SYSTEMS = {
    "linux": "__linux__ __linux linux __unix__ __unix __ELF__ __GLIBC__",
    "darwin": "__APPLE__ __MACH__ __clang__",
    "win32": "_WIN32 WIN32 _WIN64 _MSC_VER",
}
_MACHINES = {
    "x86_64": "__x86_64__ __amd64__ __SSE2__",
    "amd64": "_M_X64",
    "aarch64": "__aarch64__",
    "arm64": "__aarch64__",
}
PREDEFINED: Mapping[str, int] = {
    **dict.fromkeys(
        f"{_SYSTEMS.get(sys.platform, '__unix__')} {_MACHINES.get(platform.machine().lower(), '')}".split(), 1
    ),
    **({"_MSC_VER": 1930} if sys.platform == "win32" else {"__GNUC__": 12, "__LP64__": 1}),
    "__cplusplus": 201703,
    "__STDC__": 1,
    "__STDC_VERSION__": 201112,
    "__EXCEPTIONS": 1,
    "true": 1,
}
_TOKEN = re.compile(r"defined\s*(?:\(\s*(\w+)\s*\)|(\w+))|(\w+)(\s*\([^()]*\))?|&&|\|\||[<>=!]=|\S")
_LEVELS: list[dict[str, Callable[[int, int], int]]] = [
    {"||": lambda a, b: a or b},
    {"&&": lambda a, b: a and b},
    {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"+": operator.add, "-": operator.sub},
    {"*": lambda a, b: a * b % 2**64},
]
_LONGEST = 200


def value(condition: str, macros: Mapping[str, int]) -> int:
    """A name that is not among the macros is undefined, unless it tests for a feature of the compiler."""
    tokens: list[int | str] = []
    for token in _TOKEN.finditer(condition.replace("\\\n", " ")):
        if name := token[1] or token[2]:
            tokens.append(int(name in macros or _is_feature(name)))
        elif word := token[3]:
            digits = word.rstrip("uUlL")
            tokens.append(int(digits[:18]) if digits.isdecimal() else macros.get(word, 202002 * _is_feature(word)))
        else:
            tokens.append(token[0])
    return _binary(tokens[:_LONGEST][::-1], 0) if len(tokens) <= _LONGEST // 2 else 0


def _is_feature(name: str) -> bool:
    return name.startswith(("__has_", "__cpp_")) and name not in ("__has_feature", "__has_extension")


def _binary(tokens: list[int | str], level: int) -> int:
    if level == len(_LEVELS):
        return _unary(tokens)
    result = _binary(tokens, level + 1)
    while tokens and tokens[-1] in _LEVELS[level]:
        result = _LEVELS[level][str(tokens.pop())](result, _binary(tokens, level + 1))
    return result


def _unary(tokens: list[int | str]) -> int:
    token = tokens.pop() if tokens else 0
    if token == "!":
        return not _unary(tokens)
    if token == "(":
        result = _binary(tokens, 0)
        del tokens[-1:]
        return result
    return token if isinstance(token, int) else 0
