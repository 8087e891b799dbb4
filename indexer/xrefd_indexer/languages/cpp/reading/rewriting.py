"""Rewrites what tree-sitter cannot read: goes through a file and what it sets aside, and decides for each macro."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cached_property

from xrefd_indexer.languages.cpp.reading import lexing, neighbours, shapes
from xrefd_indexer.languages.cpp.reading.buffer import ANY_NAME, DEEPEST, Aside, Part, Source
from xrefd_indexer.languages.cpp.reading.expansion import (
    macro_arguments,
)
from xrefd_indexer.languages.cpp.reading.lexing import KEYWORDS, looks_like_macro
from xrefd_indexer.languages.cpp.reading.neighbours import Use, following, is_word
from xrefd_indexer.languages.cpp.reading.preprocessor import Preprocessed
from xrefd_indexer.languages.cpp.reading.quirks import (
    LEADS,
    QUIRKS,
    WORDS,
    Quirks,
)
from xrefd_indexer.languages.cpp.reading.shapes import Form, Shape
from xrefd_indexer.languages.cpp.reading.wrappings import CLOSERS, OPENERS
from xrefd_indexer.text import WORD

UNWRAP = "$unwrap"  # stands for whatever an unknown macro does to the value that it assigns
PASTE = "$"  # fills the place of `##` in a macro's body

_INTERESTING = re.compile(r"[A-Z_](?<![\w$].)(?:(?<=_)[_A-Z]\w*+|[A-Z0-9_]{2,}+(?![\w$]))")
_FEW_WORDS = 60  # are quicker to search for one by one
_OPEN = re.compile(r"\s*\(")
_AFTER_STAR = re.compile(r"\*(?<=[\w>]\*) ([a-z]\w*+) ([a-z]\w*+)")  # `Node* nonnull node`: the first is an annotation
_CLASS_HEADS = [re.compile(rf"{tag}\s+(?:\w+\s+)??([A-Z][A-Z0-9]+)\s*(?:[{{:]|final\b)") for tag in ("class", "struct")]
_PASTING = re.compile(r"\s*##\s*")


class Rewriter(Quirks):
    def __init__(self, file: Preprocessed, known: Mapping[str, Shape]) -> None:
        between = {
            name for name, after in _AFTER_STAR.findall(file.code) if {name, after}.isdisjoint(KEYWORDS - {"const"})
        }
        super().__init__(file, dict.fromkeys(between - {"const"}, Shape(Form.BLANK, "", -1)) | dict(known))
        own = (define.name for define in file.defines if not define.constant)
        self._lower = {name for name in {*self._known, *own} if not _INTERESTING.fullmatch(name)}
        self._patience = 50  # each search for a parenthesis that is missing takes long
        self._make(OPENERS, None)
        self._rewrite_file()
        self.end = self._length
        self._rewrite_asides()
        self._make(CLOSERS, None)
        self.text = "".join(self._parts)

    def _source(self, code: str, base: int) -> Source:
        events = [match.start() for match in _INTERESTING.finditer(code)]
        for lead in LEADS:
            events += [match.start() - 2 * (match[0] == "*") for match in lead.finditer(code)]
        if len(self._lower) > _FEW_WORDS:
            return Source(
                code, base, sorted({*events, *(w.start() for w in WORD.finditer(code) if w[0] in self._lower)})
            )
        for word in self._lower:
            at = code.find(word)
            while at >= 0:
                events.append(at)
                at = code.find(word, at + len(word))
        return Source(code, base, sorted(set(events)))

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
            if not define.constant and ANY_NAME.search(file.clean, define.body, define.end):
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

    def _rewrite(self, source: Source, start: int, end: int) -> None:
        events, code = source.events, source.code
        self._depth += 1
        number = bisect_left(events, start) if self._depth < DEEPEST else len(events)
        while number < len(events) and (at := events[number]) < end:
            number += 1
            if at < start:
                continue
            if quirk := QUIRKS.match(code, at, end):
                start = self._quirk(source, start, quirk, end)
            elif (word := shapes.TOKEN.match(code, at)) and not (at and is_word("x" + code[at - 1])):
                start = self._word(source, start, word, end)
        self._copy(source, start, end)
        self._depth -= 1

    def _word(self, source: Source, done: int, word: re.Match[str], limit: int) -> int:
        code, name, (start, end) = source.code, word[0], word.span()
        if code[end : end + 1] == PASTE:
            return done
        opening = _OPEN.match(code, end, limit)
        close = lexing.after_parentheses(code, opening.end() - 1, limit) if opening and self._patience else -1
        if opening and close < 0 and self._patience and limit - end > lexing.LONGEST_CALL // 20:
            self._patience -= 1
            self.problem = self.problem if self._patience else "too many of its parentheses are never closed"
        inside = (opening.end(), close - 1) if opening and close > 0 else None
        before = lexing.preceding(code, start)
        if before == self._gap[0]:
            before = self._gap[1]
        if name[0] == "_" or name in WORDS:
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

    def _call(self, source: Source, done: int, word: re.Match[str], inside: tuple[int, int], *, head: bool) -> int:
        """A macro of unknown shape that starts a statement. It may head a block, or declare its first argument."""
        code, end = source.code, inside[1] + 1
        arguments = macro_arguments(code, *inside) if head or following(code, end) == ";" else []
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


def _pasted(match: re.Match[str]) -> str:
    """`a ## b` becomes one word; `, ## args` does not."""
    text, (start, end) = match.string, match.span()
    joins = is_word("x" + text[start - 1 : start] + text[end : end + 1]) and start > 0 and end < len(text)
    return (PASTE if joins else " ") * (end - start)
