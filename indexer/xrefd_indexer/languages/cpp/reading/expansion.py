"""Writes out the macros that have a shape, so that each argument keeps its place in the file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from xrefd_indexer.languages.cpp.reading import lexing, shapes
from xrefd_indexer.languages.cpp.reading.buffer import DEEPEST, Buffer, Made, Source
from xrefd_indexer.languages.cpp.reading.lexing import KEYWORDS, looks_like_macro
from xrefd_indexer.languages.cpp.reading.neighbours import following, is_word
from xrefd_indexer.languages.cpp.reading.preprocessor import Preprocessed
from xrefd_indexer.languages.cpp.reading.shapes import FIRST_MARK, MARK, NAME, Form, Shape
from xrefd_indexer.limits import MAX_EXPANSION

_PIECE = re.compile(rf"(?<!{NAME})(\w*+{MARK}{NAME}*+)")
_TOO_FAR = "its macros expand too far, so some were read as plain calls"
_ONE_WORD = re.compile(r"\s*[\w$]*\s*")
_LONGEST_LEAD = 2000  # from a macro to the `#include` of the list that calls it


class Expansion(Buffer):
    def __init__(self, file: Preprocessed, known: Mapping[str, Shape]) -> None:
        super().__init__(file)
        self._known = known
        self._own: dict[tuple[int, ...], Shape | None] = {}
        self._budget = 4 * len(file.code) + 40 * MAX_EXPANSION

    def _shape(self, name: str, offset: int) -> Shape | None:
        if name not in self.file.by_name:
            return self._known.get(name)
        defines = self.file.in_force(name, offset)
        if not defines:
            return self._known.get(name) if offset < self.file.by_name[name][0].offset else None
        key = tuple(define.offset for define in defines)
        if key not in self._own and self._depth < DEEPEST:
            self._own[key] = None
            self._depth += 1
            macros = (shapes.parse_macro(self.file.clean[d.offset : d.end].replace("\\\n", " ")) for d in defines)
            variants = [shapes.shape_of(macro, lambda inner: self._shape(inner, offset)) for macro in macros if macro]
            self._depth -= 1
            self._own[key] = shapes.merged(variants)
        return self._own.get(key)

    def item_macros(self, offset: int) -> list[tuple[str, str]]:
        """This file's macros in force at an offset that declare an argument, each with the name that it makes."""
        recent = (
            d.name
            for d in self.file.defines
            if d.parameters and 0 < offset - d.offset < _LONGEST_LEAD and offset < d.until
        )
        made = ((name, self._shape(name, offset)) for name in dict.fromkeys(recent))
        return [(name, word) for name, shape in made if shape and (word := shapes.declared_word(shape))]

    def _shaped(
        self, source: Source, done: int, word: re.Match[str], shape: Shape, inside: tuple[int, int] | None, before: int
    ) -> int | None:
        code, name = source.code, word[0]
        end = inside[1] + 1 if inside else word.end()
        previous, after = lexing.token_ending(code, before), following(code, end)
        if not _applies(name, shape, previous, after) or code.endswith(("->", "::"), 0, before):
            return None
        if shape.form is Form.HUGE:
            self.problem = _TOO_FAR
            return None
        if shape.form is Form.BLANK:
            end = self._drop(source, done, word, inside, before)
            self._make(shape.template and f"{shape.template} ", None)
            return end
        arguments = macro_arguments(code, *inside, shape.arity) if inside else []
        if shape.variadic and len(arguments) >= shape.arity - 1:
            rest = arguments[shape.arity - 1 :]
            arguments[shape.arity - 1 :] = [(rest[0][0], rest[-1][1]) if rest else (end, end)]
            shape = shape if rest else Shape(shape.form, shapes.without_rest(shape), shape.arity)
        if len(arguments) != max(shape.arity, 0) and shape.arity:
            return None
        template = self._specialised(source, word, shape, arguments)
        if template is None:
            return None
        self._budget -= len(template) + sum(
            template.count(chr(FIRST_MARK + n)) * (b - a) for n, (a, b) in enumerate(arguments)
        )
        if self._budget < 0:
            self.problem = _TOO_FAR
            return None
        self._copy(source, done, word.start())
        self._instantiate(source, word, template, arguments)
        if template.rstrip().endswith((";", "{", "}")):
            self._gap = end, 0
        return end

    def _specialised(
        self, source: Source, word: re.Match[str], shape: Shape, arguments: list[tuple[int, int]]
    ) -> str | None:
        """The template for one use: the macros that it calls are known only there. None if it is best left a call."""
        code, template, offset = source.code, shape.template, source.base + word.start()
        if not all(_ONE_WORD.fullmatch(code, *arguments[number]) for number in _pasted_parameters(template)):
            return None
        if "typeof" in template:
            types = "".join(
                chr(FIRST_MARK + n) for n, span in enumerate(arguments) if lexing.starts_type(code, span[0])
            )
            template = re.sub(rf"\b_*typeof_*\s*\(([{types}])\)", r"\1", template) if types else template
        callees = {}
        for mark in set(shapes.CALLED_PARAMETER.findall(template)):
            start, end = arguments[ord(mark) - FIRST_MARK]
            if (callee := self._shape(code[start:end].strip(), offset)) and callee.form is Form.SYNTAX:
                callees[ord(mark)] = code[start:end].strip()
        if not callees and (shape.form is not Form.LIST or shape.arity > 0):
            return None if shape.form is Form.LIST else template
        expanded = shapes.expand(template.translate(callees), lambda name: self._shape(name, offset))
        if expanded is None:
            self.problem = _TOO_FAR
        return None if expanded == template else expanded

    def _instantiate(
        self, source: Source, word: re.Match[str], template: str, arguments: list[tuple[int, int]]
    ) -> None:
        code, offset = source.code, source.base + word.start()
        self.macro_uses.append((word[0], offset))
        made, unused = Made(word[0], offset), set(range(len(arguments)))
        for number, piece in enumerate(_pieces(template)):
            if not number % 2:
                self._make(piece, made)
                continue
            used = [ord(mark) - FIRST_MARK for mark in piece if mark >= chr(FIRST_MARK)]
            unused.difference_update(used)
            if len(piece) == 1:
                self._gap = (-1, 0)
                self._rewrite(source, *arguments[used[0]])
                continue
            texts = {FIRST_MARK + n: code[slice(*arguments[n])].strip() for n in used}
            stem = max(used, key=lambda n: (texts[FIRST_MARK + n].isidentifier(), n))
            at = source.base + code.find(texts[FIRST_MARK + stem], *arguments[stem])
            spelt = texts[FIRST_MARK + stem].isidentifier()
            if self.file.in_force(texts[FIRST_MARK + stem], at):
                self.macro_uses.append((texts[FIRST_MARK + stem], at))
            self._make(piece.translate(texts), Made(word[0], at, pasted=True) if spelt else made)
        for number in sorted(unused):
            self._set_aside(source, *arguments[number])


@lru_cache(maxsize=4096)
def _pieces(template: str) -> list[str]:
    """Plain text, and words that hold a parameter, by turns."""
    return _PIECE.split(f" {_respelt(template)} ")


@lru_cache(maxsize=4096)
def _pasted_parameters(template: str) -> set[int]:
    pasted = (piece for piece in _pieces(template)[1::2] if len(piece) > 1 and not shapes.UNIQUE.search(piece))
    return {ord(mark) - FIRST_MARK for piece in pasted for mark in re.findall(MARK, piece)}


def _respelt(template: str) -> str:
    template = re.sub(r"\b_*typeof_*\b", "sizeof" if "compatible_p" in template else "decltype", template)
    pattern = rf"\b(?:__builtin_)?offsetof\s*\(((?:[^(),]|{lexing.PARENTHESES})*),"
    template = re.sub(pattern, r"sizeof(((\1 *) 0)->", template)
    return re.sub(rf"(?<=,)(\s*)decltype\b|\bdecltype(?=\s*{lexing.PARENTHESES}\s*,)", " sizeof", template)


def macro_arguments(code: str, start: int, end: int, arity: int = -1) -> list[tuple[int, int]]:
    """A macro's arguments. If they are too many, a comma within `<>` or `[]` separates none."""
    spans = lexing.split_arguments(code, start, end)
    if len(spans) == arity or len(spans) == 1:
        return spans
    first = code[start : spans[0][1]]
    while len(spans) > 2 and (first.count("<") > first.count(">") or first.count("[") > first.count("]")):
        spans[:2] = [(start, spans[1][1])]
        first = code[start : spans[0][1]]
    return spans


def _applies(name: str, shape: Shape, previous: str, after: str) -> bool:
    """Whether a word is the macro, and not a namesake in a file that never sees it."""
    if previous == ".":
        return False
    if shape.form is Form.ALIAS:
        return looks_like_macro(name) and (previous == "namespace" or after == "::")
    named = is_word(previous) and previous not in KEYWORDS
    if shape.arity >= 0:
        return looks_like_macro(name) or shape.form is Form.BLANK or not (named or previous in lexing.BUILTINS)
    if shape.form is not Form.BLANK:
        return looks_like_macro(name) or is_word(after)
    if not looks_like_macro(name):
        return (
            is_word(after) or (previous == ")" and after == "{") or (previous == "*" and "_" in name and after in ",)>")
        )
    if is_word(after) or after in ("~", "{", "") or named or previous in (")", "]", "}", ";"):
        return True
    if previous in ("const", "override", "noexcept"):
        return after in (";", "=", ":") and bool(shape.template or "_" in name)
    return after in ("*", "&", "::") and (previous in KEYWORDS - lexing.STATEMENTS or "_" in name)
