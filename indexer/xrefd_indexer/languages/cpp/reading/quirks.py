"""Valid code that the grammar cannot read: kernel launches, compilers' extensions, and a few standard forms."""

from __future__ import annotations

import re

from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.buffer import Source
from xrefd_indexer.languages.cpp.reading.expansion import (
    Expansion,
)
from xrefd_indexer.languages.cpp.reading.neighbours import following, is_word

QUIRKS = re.compile(
    r"""<<< | extern(?=\s+template\b) | typename(?<=return[ ]typename)
      | template\s+(?:class|struct)\b | ->\* | \*\[(?!\])
      | =[ ]?\{(?=[^{};.]*+\}\s*[,)])  # a default argument in braces
      | \*[ ]=[ ](?=\w+\s*[,>)])  # a default for a nameless pointer""",
    re.VERBOSE,
)
LEADS = [  # each starts with a literal, which `re` finds quickly
    re.compile(lead)
    for lead in (
        r"<<<",
        r"template\s+(?:class|struct)",
        r"type(?:of|id|name(?<=return typename))\b",
        r"extern\s+template",
        r"= ?\{",
        r"\*(?:\[| = |(?<=->\*))",
        "offsetof",
        "va_arg",
        "alignas",
        "emit ",
        r"asm\b",
    )
]
_MENDED = {"extern": "", "typename": "", "->*": " + ", "= {": "= ${", "={": "= ${", "* = ": "* $ = ", "*[": "["}
_DESIGNATED = re.compile(r"(?:\.\s*\w+|\])\s*$")
WORDS = frozenset("typeof typeid alignas asm offsetof va_arg emit Q_EMIT".split())  # and any that starts with `_`
_ASSEMBLY_OPEN = re.compile(r"(?:\s+\w+){0,3}\s*\(")
_OPERAND = re.compile(rf'"\s*({lexing.PARENTHESES})')
_CAPITALS = re.compile(r"\b[A-Z][A-Z0-9_]{2,}\b")
_NO_CODE = frozenset({"__attribute__", "__attribute", "__declspec", "_Pragma", "__pragma", "alignas", "_Alignas"})
_RESPELT = {
    **dict.fromkeys(("typeof", "__typeof", "__typeof__"), "decltype"),
    "typeid": "sizeof",
    "_Static_assert": "static_assert",
    "__extension__": "",
    "_Thread_local": "",
    "__auto_type": "auto",
    "__alignof__": "sizeof",
    "__alignof": "sizeof",
}
_ASSEMBLY = frozenset({"asm", "__asm", "__asm__"})


class Quirks(Expansion):
    def _quirk(self, source: Source, done: int, match: re.Match[str], limit: int) -> int:
        code, (start, end) = source.code, match.span()
        if match[0] == "<<<":
            close = code.find(">>>", end, min(limit, end + 2000))
            if close < 0 or lexing.token_ending(code, lexing.preceding(code, start)) in ("operator", "<"):
                return done
            self._copy(source, done, start)
            self._set_aside(source, end, close)
            self._blank(close + 3 - start)
            return close + 3
        if match[0].startswith("template"):
            close = code.find(";", end, limit)
            if close < 0 or "{" in code[end:close]:
                return done
            self._copy(source, done, start)
            self._make("sizeof(", None)
            self._rewrite(source, end, close)
            self._make(")", None)
            return close
        if match[0][0] == "=" and _DESIGNATED.search(code, max(0, start - 80), start):
            return done
        self._copy(source, done, start)
        self._make(_MENDED[match[0]], None)
        return end

    def _builtin(
        self, source: Source, done: int, word: re.Match[str], inside: tuple[int, int] | None, before: int
    ) -> int | None:
        code, name = source.code, word[0]
        if inside and _RESPELT.get(name) == "decltype" and lexing.starts_type(code, inside[0]):
            self._copy(source, done, word.start())
            self._instantiate(source, word, "\ue000", [inside])  # `typeof(int)`
            return inside[1] + 1
        if name in _RESPELT and (inside or name[0] == "_"):
            self._copy(source, done, word.start())
            self._make(_RESPELT[name], None)
            return word.end()
        if name in ("emit", "Q_EMIT"):  # Qt's keyword
            emits = is_word(following(code, word.end())) and lexing.token_ending(code, before) in (
                ";",
                "{",
                "}",
                ")",
                "else",
                ":",
            )
            return self._drop(source, done, word, None, before) if emits else done
        if name.endswith("__") and lexing.token_ending(code, before) == "]" and name not in _NO_CODE | _ASSEMBLY:
            return self._drop(source, done, word, None, before)  # `[] __device__ (int i)`
        if name in _ASSEMBLY:
            return self._assembly(source, done, word)
        if not inside:
            return self._drop(source, done, word, None, before) if name == "_Atomic" else None
        if name in _NO_CODE:
            self._copy(source, done, word.start())
            if "lignas" in name:
                self._set_aside(source, *inside)
            else:
                self._use_macros(source, *inside)
            self._blank(inside[1] + 1 - word.start())
            self._gap = inside[1] + 1, before
            return inside[1] + 1
        arguments = lexing.split_arguments(code, *inside)
        template = None
        if name in ("offsetof", "__builtin_offsetof") and len(arguments) == 2:
            template = "sizeof(((\ue000 *) 0)->\ue001)"
        elif name in ("va_arg", "__builtin_va_arg") and len(arguments) == 2:
            template = "((\ue001) (\ue000))"
        elif name == "_Atomic" and len(arguments) == 1:
            template = " \ue000 "
        if template is None:
            return None
        self._copy(source, done, word.start())
        self._instantiate(source, word, template, arguments)
        return inside[1] + 1

    def _assembly(self, source: Source, done: int, word: re.Match[str]) -> int:
        """Of `asm volatile("..." : "=r"(x))`, only the operands and the macros are code."""
        code, opening = source.code, _ASSEMBLY_OPEN.match(source.code, word.end())
        end = lexing.after_parentheses(code, opening.end() - 1, len(code)) if opening else -1
        if not opening or end < 0:
            return done
        self._copy(source, done, word.start())
        start = opening.end()
        for operand in _OPERAND.finditer(code, start, end):
            self._use_macros(source, start, operand.start())
            self._set_aside(source, operand.start(1) + 1, operand.end() - 1)
            start = operand.end()
        self._use_macros(source, start, end)
        self._blank(end - word.start())
        return end

    def _use_macros(self, source: Source, start: int, end: int) -> None:
        self.macro_uses += [
            (each[0], source.base + each.start()) for each in _CAPITALS.finditer(source.code, start, end)
        ]
