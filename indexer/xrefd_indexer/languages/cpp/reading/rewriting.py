"""Rewrites what tree-sitter cannot read: macros with a shape, annotations, kernel launches and a few valid forms.

All goes into one buffer: some openers for parsing a fragment, the file, then what was set aside, then some closers.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from enum import Enum, auto
from functools import cached_property, lru_cache

from msgspec import Struct

from xrefd_indexer.languages.cpp.reading import lexing, neighbours, shapes
from xrefd_indexer.languages.cpp.reading.lexing import KEYWORDS, looks_like_macro
from xrefd_indexer.languages.cpp.reading.neighbours import Use, following, is_word
from xrefd_indexer.languages.cpp.reading.preprocessor import Define, Preprocessed
from xrefd_indexer.languages.cpp.reading.shapes import FIRST_MARK, MARK, NAME, Form, Shape
from xrefd_indexer.languages.cpp.reading.wrappings import CLOSERS, OPENERS
from xrefd_indexer.limits import MAX_EXPANSION

UNWRAP = "$unwrap"  # stands for whatever an unknown macro does to the value that it assigns
PASTE = "$"  # fills the place of `##` in a macro's body

_INTERESTING = re.compile(r"[A-Z_](?<![\w$].)(?:(?<=_)[_A-Z]\w*+|[A-Z0-9_]{2,}+(?![\w$]))")
_QUIRKS = re.compile(
    r"""<<< | template\s+(?:class|struct)\b | ->\* | \*\[(?!\])
      | =[ ]?\{(?=[^{};.]*+\}\s*[,)])  # a default argument in braces
      | \*[ ]=[ ](?=\w+\s*[,>)])  # a default for a nameless pointer""",
    re.VERBOSE,
)
_LEADS = [  # each starts with a literal, which `re` finds quickly
    re.compile(lead)
    for lead in (
        r"<<<",
        r"template\s+(?:class|struct)",
        r"type(?:of|id)\b",
        r"= ?\{",
        r"\*(?:\[| = |(?<=->\*))",
        "offsetof",
        "va_arg",
        "alignas",
        "emit ",
        r"asm\b",
    )
]
_MENDED = {"->*": " + ", "= {": "= ${", "={": "= ${", "* = ": "* $ = ", "*[": "["}
_DESIGNATED = re.compile(r"(?:\.\s*\w+|\])\s*$")
_WORDS = (
    "typeof",
    "alignas",
    "_Alignas",
    "_Pragma",
    "_Atomic",
    "asm",
    "offsetof",
    "va_arg",
    "emit",
    "Q_EMIT",
    "_Static_assert",
    "typeid",
)
_OPEN = re.compile(r"\s*\(")
_PIECE = re.compile(rf"(?<!{NAME})(\w*+{MARK}{NAME}*+)")
_AFTER_STAR = re.compile(r"\*(?<=[\w>]\*) ([a-z]\w*+) ([a-z]\w*+)")  # `Node* nonnull node`: the first is an annotation
_ASSEMBLY_OPEN = re.compile(r"(?:\s+\w+){0,3}\s*\(")
_OPERAND = re.compile(rf'"\s*({lexing.PARENTHESES})')
_ONE_WORD = re.compile(r"\s*[\w$]*\s*")
_CLASS_HEADS = [re.compile(rf"{tag}\s+(?:\w+\s+)??([A-Z][A-Z0-9]+)\s*(?:[{{:]|final\b)") for tag in ("class", "struct")]
_PASTING = re.compile(r"\s*##\s*")
_CAPITALS = re.compile(r"\b[A-Z][A-Z0-9_]{2,}\b")
_ANY_NAME = re.compile(r"(?<![\w$])[^\W\d]")
_NO_CODE = frozenset({"__attribute__", "__attribute", "__declspec", "_Pragma", "__pragma", "alignas", "_Alignas"})
_RESPELT = {"typeof": "decltype", "__typeof": "decltype", "__typeof__": "decltype", "typeid": "sizeof"}
_RESPELT |= {
    "_Static_assert": "static_assert",
    "__extension__": "",
    "_Thread_local": "",
    "__auto_type": "auto",
    "__alignof__": "sizeof",
    "__alignof": "sizeof",
}
_ASSEMBLY = frozenset({"asm", "__asm", "__asm__"})
_DEEPEST = 40
_LONGEST_LEAD = 2000  # from a macro to the `#include` of the list that calls it


class Part(Enum):
    ARGUMENTS = auto()
    BRANCH = auto()
    BODY = auto()
    INCLUDE = auto()


class Aside(Struct, gc=False):
    """Code to be read apart, in the scope that holds at `anchor`. All three are offsets in the buffer."""

    anchor: int
    part: Part
    start: int = 0
    end: int = 0
    define: Define | None = None
    spelling: str = ""


class Made(Struct, gc=False):
    """The origin of text that a macro made."""

    macro: str
    offset: int  # of the argument if a name was pasted from it, or else of the macro's name
    pasted: bool = False


class _Source(Struct, gc=False):
    """Text to rewrite, whose offset 0 is the file's `base`, with the offsets of the tokens that may need it."""

    code: str
    base: int
    events: list[int]


class Rewriter:
    """The segment at offset `n` of `text` is `bisect_right(starts, n)`; its shift, if it has one, gives the file's."""

    def __init__(self, file: Preprocessed, known: Mapping[str, Shape]) -> None:
        self.file = file
        self.starts: list[int] = []
        self.shifts: list[int | None] = [None]
        self.made: dict[int, Made] = {}
        self.macro_uses: list[tuple[str, int]] = []  # the names of the macros that are gone from the text
        self.asides: list[Aside] = []
        self.problem = ""
        between = {
            name for name, second in _AFTER_STAR.findall(file.code) if {name, second}.isdisjoint(KEYWORDS - {"const"})
        }
        self._known = dict.fromkeys(between - {"const"}, Shape(Form.BLANK, "", -1)) | dict(known)
        self._own: dict[tuple[int, ...], Shape | None] = {}
        self._parts: list[str] = []
        self._length = 0
        self._depth = 0
        self._budget = 4 * len(file.code) + 100 * MAX_EXPANSION
        self._gap = (-1, 0)  # where the last dropped macro ended, and where the token before it did
        self._queue: list[tuple[Aside, _Source, int, int]] = []
        own = (define.name for define in file.defines if define.parameters is not None or define.end - define.body < 80)
        self._lower = [name for name in {*self._known, *own} if not _INTERESTING.fullmatch(name)]
        self._make(OPENERS, None)
        self._rewrite_file()
        self.end = self._length
        self._rewrite_asides()
        self._make(CLOSERS, None)
        self.text = "".join(self._parts)

    # Output

    def _copy(self, source: _Source, start: int, end: int) -> None:
        if start < end:
            shift = source.base + start - self._length
            if shift != self.shifts[-1]:
                self.starts.append(self._length)
                self.shifts.append(shift)
            self._parts.append(source.code[start:end])
            self._length += end - start

    def _blank(self, length: int) -> None:
        self._parts.append(" " * length)
        self._length += length

    def _make(self, text: str, made: Made | None) -> None:
        if text:
            self.starts.append(self._length)
            self.shifts.append(None)
            if made:
                self.made[len(self.starts)] = made
            self._parts.append(text)
            self._length += len(text)

    def _set_aside(self, source: _Source, start: int, end: int) -> None:
        if _ANY_NAME.search(source.code, start, end):
            self._queue.append((Aside(self._length, Part.ARGUMENTS), source, start, end))

    # The file and its asides

    def _source(self, code: str, base: int) -> _Source:
        events = [match.start() for match in _INTERESTING.finditer(code)]
        for lead in _LEADS:
            events += [match.start() - 2 * (match[0] == "*") for match in lead.finditer(code)]
        for word in self._lower:
            at = code.find(word)
            while at >= 0:
                events.append(at)
                at = code.find(word, at + len(word))
        return _Source(code, base, sorted(set(events)))

    def _rewrite_file(self) -> None:
        file = self.file
        self._rewrite(self._source(file.code, 0), 0, len(file.code))
        self._make("\n", None)
        copied = sorted(
            (start + shift, start)
            for start, shift in zip(self.starts, self.shifts[1:], strict=True)
            if shift is not None
        )

        def anchor(offset: int) -> int:
            if not (number := bisect_right(copied, (offset, self._length))):
                return len(OPENERS)
            origin, start = copied[number - 1]
            return min(start + offset - origin, self.starts[bisect_right(self.starts, start)])

        self.asides += [Aside(anchor(at), Part.INCLUDE, at, spelling=spelling) for at, spelling in file.includes]
        for branch in file.set_aside:
            code = file.branched[branch.start : branch.end]
            self._queue.append(
                (Aside(anchor(branch.start), Part.BRANCH), self._source(code, branch.start), 0, len(code))
            )
        for define in file.defines:
            if _ANY_NAME.search(file.clean, define.body, define.end):
                code = file.clean[define.body : define.end].replace("\\\n", " \n")
                code = _PASTING.sub(_pasted, code).replace("#", " ")
                aside = Aside(anchor(define.start), Part.BODY, define=define)
                self._queue.append((aside, self._source(code, define.body), 0, len(code)))

    def _rewrite_asides(self) -> None:
        for aside, source, start, end in self._queue:  # it grows meanwhile
            aside.start, self._gap = self._length, (-1, 0)
            self._rewrite(source, start, end)
            aside.end = self._length
            self._make("\n", None)
            self.asides.append(aside)
        self.asides.sort(key=lambda aside: aside.anchor)

    def _rewrite(self, source: _Source, start: int, end: int) -> None:
        events, code = source.events, source.code
        self._depth += 1
        number = bisect_left(events, start) if self._depth < _DEEPEST else len(events)
        while number < len(events) and (at := events[number]) < end:
            number += 1
            if at < start:
                continue
            if quirk := _QUIRKS.match(code, at, end):
                start = self._quirk(source, start, quirk, end)
            elif (word := shapes.TOKEN.match(code, at)) and not (at and is_word("x" + code[at - 1])):
                start = self._word(source, start, word, end)
        self._copy(source, start, end)
        self._depth -= 1

    # Each handler takes the offset up to which the source has been written out, and returns the new one.

    def _quirk(self, source: _Source, done: int, match: re.Match[str], limit: int) -> int:
        code, (start, end) = source.code, match.span()
        if match[0] == "<<<":
            close = code.find(">>>", end, min(limit, end + 2000))
            if close < 0 or lexing.token_ending(code, lexing.preceding(code, start)) in ("operator", "<"):
                return done
            self._copy(source, done, start)
            self._set_aside(source, end, close)
            self._blank(close + 3 - start)
            return close + 3
        if match[0][0] == "t":
            close = code.find(";", end, limit)
            if close < 0 or "{" in code[end:close]:
                return done
            before = lexing.preceding(code, start)
            self._copy(source, done, max(done, before - 6) if code.endswith("extern", 0, before) else start)
            self._make("sizeof(", None)
            self._rewrite(source, end, close)
            self._make(")", None)
            return close
        if match[0][0] == "=" and _DESIGNATED.search(code, max(0, start - 80), start):
            return done
        self._copy(source, done, start)
        self._make(_MENDED[match[0]], None)
        return end

    def _word(self, source: _Source, done: int, word: re.Match[str], limit: int) -> int:
        code, name, (start, end) = source.code, word[0], word.span()
        if code[end : end + 1] == PASTE:
            return done
        opening = _OPEN.match(code, end, limit)
        close = lexing.after_parentheses(code, opening.end() - 1, limit) if opening else -1
        inside = (opening.end(), close - 1) if opening and close > 0 else None
        before = lexing.preceding(code, start)
        if before == self._gap[0]:
            before = self._gap[1]
        if name[0] == "_" or name in _WORDS:
            handled = self._builtin(source, done, word, inside, before)
            if handled is not None:
                return handled
        shape = self._shape(name, source.base + start)
        if shape and shape.arity < 0:
            inside = None
        if inside:
            end = close
        if shape and (inside or shape.arity < 0):
            handled = self._shaped(source, done, word, shape, inside, before)
            if handled is not None:
                return handled
        if not looks_like_macro(name):
            return done
        use = neighbours.use_of(code, name, before, end, called=inside is not None)
        if use is Use.ANNOTATION and not self._is_class(name):
            return self._drop(source, done, word, inside, before)
        if use is Use.TYPE:
            done = self._drop(source, done, word, inside, before)
            self._make("$ ", None)
            self._gap = (-1, 0)
            return done
        if inside and (use is Use.HEAD or neighbours.starts_statement(code, before)):
            return self._call(source, done, word, inside, head=use is Use.HEAD)
        return done

    def _builtin(
        self, source: _Source, done: int, word: re.Match[str], inside: tuple[int, int] | None, before: int
    ) -> int | None:
        code, name = source.code, word[0]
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

    def _assembly(self, source: _Source, done: int, word: re.Match[str]) -> int:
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

    def _use_macros(self, source: _Source, start: int, end: int) -> None:
        self.macro_uses += [
            (each[0], source.base + each.start()) for each in _CAPITALS.finditer(source.code, start, end)
        ]

    def _drop(
        self, source: _Source, done: int, word: re.Match[str], inside: tuple[int, int] | None, before: int
    ) -> int:
        end = inside[1] + 1 if inside else word.end()
        self._copy(source, done, word.start())
        self.macro_uses.append((word[0], source.base + word.start()))
        if inside:
            self._set_aside(source, *inside)
        self._blank(end - word.start())
        self._gap = end, before
        return end

    def _call(self, source: _Source, done: int, word: re.Match[str], inside: tuple[int, int], *, head: bool) -> int:
        """A macro of unknown shape that starts a statement. It may head a block, or declare its first argument."""
        code, end = source.code, inside[1] + 1
        arguments = _arguments(code, *inside) if head or following(code, end) == ";" else []
        declares = len(arguments) > 1 and neighbours.DECLARES.fullmatch(code, *arguments[0])
        if declares and neighbours.DECLARES.fullmatch(code, *arguments[1]):
            declares = head = False
        if not (declares or head) or self._is_class(word[0]):
            return done
        self._copy(source, done, word.start())
        if declares:
            template = "for (\ue000 : \ue001)" if head else f"\ue000 = {UNWRAP}(\ue001)"
            self._instantiate(source, word, template, arguments)
        else:
            self._make("if (", None)
            self._copy(source, word.start(), inside[0])
            self._rewrite(source, inside[0], end)
            self._make(")", None)
        return end

    def _is_class(self, name: str) -> bool:
        """Whether a name in capitals is one of this file's classes, such as `DB`."""
        return "_" not in name and name in self._classes

    @cached_property
    def _classes(self) -> set[str]:
        return {name for pattern in _CLASS_HEADS for name in pattern.findall(self.file.code)}

    # Macros with a shape

    def _shape(self, name: str, offset: int) -> Shape | None:
        if name not in self.file.by_name:
            return self._known.get(name)
        defines = self.file.in_force(name, offset)[-8:]
        if not defines:
            return self._known.get(name) if offset < self.file.by_name[name][0].offset else None
        key = tuple(define.offset for define in defines)
        if key not in self._own and self._depth < _DEEPEST:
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
        self, source: _Source, done: int, word: re.Match[str], shape: Shape, inside: tuple[int, int] | None, before: int
    ) -> int | None:
        code, name = source.code, word[0]
        end = inside[1] + 1 if inside else word.end()
        previous, after = lexing.token_ending(code, before), following(code, end)
        if not _applies(name, shape, previous, after) or code.endswith(("->", "::"), 0, before):
            return None
        if shape.form is Form.BLANK:
            end = self._drop(source, done, word, inside, before)
            self._make(shape.template and f"{shape.template} ", None)
            return end
        arguments = _arguments(code, *inside, shape.arity) if inside else []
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
            self.problem = "its macros expand too far, so some were read as plain calls"
            return None
        self._copy(source, done, word.start())
        self._instantiate(source, word, template, arguments)
        if template.rstrip().endswith((";", "{", "}")):
            self._gap = end, 0
        return end

    def _specialised(
        self, source: _Source, word: re.Match[str], shape: Shape, arguments: list[tuple[int, int]]
    ) -> str | None:
        """The template for one use: the macros that it calls are known only there. None if it is best left a call."""
        code, template, offset = source.code, shape.template, source.base + word.start()
        if not all(_ONE_WORD.fullmatch(code, *arguments[number]) for number in _pasted_parameters(template)):
            return None
        callees = {}
        for mark in set(shapes.CALLED_PARAMETER.findall(template)):
            start, end = arguments[ord(mark) - FIRST_MARK]
            if (callee := self._shape(code[start:end].strip(), offset)) and callee.form is Form.SYNTAX:
                callees[ord(mark)] = code[start:end].strip()
        if not callees and (shape.form is not Form.LIST or shape.arity > 0):
            return None if shape.form is Form.LIST else template
        expanded = shapes.expand(template.translate(callees), lambda name: self._shape(name, offset))
        if expanded is None:
            self.problem = "a macro expands too far, so it was read as a plain call"
        return None if expanded == template else expanded

    def _instantiate(
        self, source: _Source, word: re.Match[str], template: str, arguments: list[tuple[int, int]]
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


def _pasted(match: re.Match[str]) -> str:
    """`a ## b` becomes one word; `, ## args` does not."""
    text, (start, end) = match.string, match.span()
    joins = is_word("x" + text[start - 1 : start] + text[end : end + 1]) and start > 0 and end < len(text)
    return (PASTE if joins else " ") * (end - start)


def _respelt(template: str) -> str:
    template = re.sub(r"\b_*typeof_*\b", "sizeof" if "compatible_p" in template else "decltype", template)
    pattern = rf"\b(?:__builtin_)?offsetof\s*\(((?:[^(),]|{lexing.PARENTHESES})*),"
    return re.sub(pattern, r"sizeof(((\1 *) 0)->", template)


def _arguments(code: str, start: int, end: int, arity: int = -1) -> list[tuple[int, int]]:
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
    return after in ("*", "&", "[", "::") and (previous in KEYWORDS - lexing.STATEMENTS or "_" in name)
