"""One file, from text to facts: its code, then its directives and all that was set aside."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction.expressions import STRING, number
from xrefd_indexer.languages.cpp.extraction.pieces import Pieces
from xrefd_indexer.languages.cpp.extraction.repair import Repair
from xrefd_indexer.languages.cpp.extraction.walker import CALL, READ, Place, Where
from xrefd_indexer.languages.cpp.reading.buffer import Aside, Part
from xrefd_indexer.languages.cpp.reading.neighbours import following
from xrefd_indexer.languages.cpp.reading.preprocessor import NEVER, Define, Preprocessed
from xrefd_indexer.languages.cpp.reading.rewriting import Rewriter
from xrefd_indexer.languages.cpp.reading.shapes import Shape
from xrefd_indexer.languages.cpp.reading.wrappings import OPENERS, Wrapping
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag, ScopeKind
from xrefd_indexer.languages.scanning import TOO_DEEP
from xrefd_indexer.model import Declaration, Kind, Role
from xrefd_indexer.text import WORD, as_ascii, words

_CPP_SIGNS = [
    re.compile(sign)
    for sign in (
        r"::",
        r"class\s+\w+\s*[:{]",
        r"namespace\s+\w*\s*\{",
        r"template\s*<",
        r"p(?:ublic|rivate|rotected)\s*:",
        r"operator\s*[^\w\s;,)]",
        r"& ?\w+\)\s*const\b",
    )
]
_ONLY_IN_CPP = frozenset(
    "new delete class this template typename namespace using private public protected virtual friend operator try "
    "catch throw explicit mutable concept requires and or not xor compl final override".split()
)
_TELLTALES = frozenset("new class private public template namespace virtual try friend".split())
_AS_A_NAME = r"(?=\s*(?:[,;)=]|->|\.\w))"  # in a header, which might be C++ after all, only this tells
_OPERATOR_CALL = re.compile(r"operator(?:(?<=\.operator)|(?<=->operator))(?:\(\)|\[\]|[^\w\s(]{1,3})(?=\()")
# `f(a) int a; {` is read as `f(a) { int a;`
_OLD_STYLE = re.compile(r"(\n\w[\w *]*+\((?!void\))\w++(?:,\s*\w++)*+\))\s((?:\s*+\w[^;{}=]{1,200}+;){1,30}+\s*+)\{")
_PREFIXED = re.compile(r"\b([A-Z]+_([a-z]\w*+))(?!\s*\()")
_FLAG_MACRO = re.compile(r"\n[A-Z]\w*\(\s*(?:[\w:]+\s*,\s*)??([a-z]\w*)\s*[,)]")


def extract(text: str, shapes: Mapping[str, Shape], suffix_says: str) -> FactsBuilder:
    """`suffix_says` is "c", "c++", or "" for a header that could be either."""
    file = Preprocessed(text)
    if suffix_says == "c":
        file.code = _OLD_STYLE.sub(r"\1{\2 ", file.code)
    rewritten = Rewriter(file, shapes)
    plain_c = suffix_says == "c" or (not suffix_says and not _is_cpp(file))
    code = as_ascii(rewritten.text)  # the parser's own copy, in which words may be disguised
    if plain_c:
        for word in (_ONLY_IN_CPP if suffix_says else _TELLTALES) & words(text):
            code = re.sub(
                rf"{word}(?<![\w$]{word})" + (r"(?![\w$])" if suffix_says else _AS_A_NAME), f"_{word[1:]}", code
            )
    else:
        code = _OPERATOR_CALL.sub(lambda word: "_" * len(word[0]), code)
    return Extractor(rewritten, code.encode(), plain_c=plain_c, names_parameters=suffix_says == "c").run()


def _is_cpp(file: Preprocessed) -> bool:
    return any(sign.search(file.code) for sign in _CPP_SIGNS)


class Extractor(Repair):
    def run(self) -> FactsBuilder:
        for register in (
            self.register_expressions, self.register_declarators, self.register_declarations, self.register_scopes,
            self.register_statements,
        ):  # fmt: skip
            register()
        rewritten = self.rewritten
        self.retries = 40 * len(self.text) + 600_000
        self.facts.problem = rewritten.problem
        self._anchors = [aside.anchor for aside in rewritten.asides]
        self._macro_values: dict[int, tuple[str, int]] = {}
        self._aside, self._last_aside = 0, 0
        try:
            self._stretch(len(OPENERS), rewritten.end)
        except RecursionError:
            self.facts.problem = TOO_DEEP
        self.scope, self.hidden = 0, None
        self._directives()
        self._flags()
        return self.facts

    def _stretch(self, start: int, end: int) -> str:
        """Parse and walk the whole file, a branch or a macro's body."""
        saved = self._aside, self._last_aside, self.next_aside, getattr(self, "pieces", None), self.root
        self._aside, self._last_aside = bisect_left(self._anchors, start), bisect_left(self._anchors, end + 1)
        self._advance()
        self.pieces = Pieces(self.text, start, end)
        self.root = None
        found, whole = self._parse(start, end, [], Wrapping.STATEMENT)
        if whole:
            term = self.in_order(found, end + 1)
        else:
            self.root = found[0].parent or found[0] if found else None
            term = self.region(start, end)
        self._aside, self._last_aside, self.next_aside, pieces, self.root = saved
        self.pieces = pieces or self.pieces
        return term if len(found) == 1 else UNKNOWN

    def _advance(self) -> None:
        self.next_aside = self._anchors[self._aside] if self._aside < self._last_aside else NEVER

    def read_asides(self, position: int) -> None:
        while self.next_aside < position:
            aside = self.rewritten.asides[self._aside]
            self._aside += 1
            self._advance()
            template, self.template = self.template, []
            if aside.define:
                self._macro_body(aside, aside.define)
            elif aside.part is Part.INCLUDE:
                self._inclusion(aside)
            elif aside.part is Part.BRANCH:
                self._stretch(aside.start, aside.end)
            else:
                self._arguments_aside(aside)
            self.template = template

    def _arguments_aside(self, aside: Aside) -> None:
        saved = self._aside, self._last_aside
        self._aside, self._last_aside = (
            bisect_left(self._anchors, aside.start),
            bisect_left(self._anchors, aside.end + 1),
        )
        self._advance()
        self.fragments(aside.start, aside.end)
        self.read_asides(aside.end + 1)
        self._aside, self._last_aside = saved
        self._advance()

    def _inclusion(self, aside: Aside) -> None:
        """Note an `#include` whose declarations belong to a scope here, or are made by this file's macros."""
        at, target = aside.start, terms.name(re.sub(r"[\\\0-\x1f]", "/", aside.spelling[1:]))
        macros = self.rewritten.item_macros(at) if self.place.where is not Where.BLOCK else ()
        items = [terms.name(word) for pair in macros for word in pair]
        for name in [terms.INCLUSION] * bool(self.scope) + [terms.LISTING] * bool(items):
            detail = terms.detail(self.scope, -1, 0, target, items)
            self.facts.declare(
                Declaration(name, Kind.IMPORT, at, at, at, self.place.container, False, detail), member=False
            )

    def _macro_body(self, aside: Aside, define: Define) -> None:
        state, place, hidden, result = self.enter(), self.place, self.hidden, self.result
        self.scope = scope = self.new_scope(terms.scope(ScopeKind.MACRO, self.scope, define.name))
        self.place, self.result = Place(scope, Where.BLOCK, define.name, member=True), UNKNOWN
        names = [name for name, _ in define.parameters or ()]
        self.hidden = frozenset({*names, "__VA_ARGS__", "__VA_OPT__"})
        for name in self.hidden:
            self.bind_local(name, "", terms.parameter(name))
        retries, self.retries = self.retries, 10 * (aside.end - aside.start) + 10_000
        value = self._stretch(aside.start, aside.end)
        self.retries = retries
        call, end = self.last_call
        if (
            end > aside.start
            and not self.text[end : aside.end].strip()
            and (value == UNKNOWN or "<<" in self.text[aside.start : end])
        ):
            value = call  # `REGISTER(x).Then()` goes on from the body's last call
        self._macro_values[define.offset] = self.short(value), scope
        self.place, self.hidden, self.result = place, hidden, result
        self.leave(state)

    def _directives(self) -> None:
        file, record = self.rewritten.file, self.facts.occur
        for define in file.defines:
            self._define(define)
        for name, offset in (*file.tested, *self.rewritten.macro_uses):
            term = (name in self.own_macros and self.own_macro(name, offset)) or terms.macro_name(name)
            record(
                name, offset, CALL if following(file.clean, offset + len(name)) == "(" else READ, terms.context(0, term)
            )

    def _define(self, define: Define) -> None:
        name, offset, record = define.name, define.offset, self.facts.occur
        flags = (Flag.CONDITIONAL if define.conditional else 0) | (Flag.UNDONE if define.until != NEVER else 0)
        flags |= self.rewritten.file.doubt(offset) << terms.DOUBT
        parameters = dict(define.parameters or ())
        if define.parameters is not None:
            flags |= Flag.CALLABLE
        for word in WORD.finditer(self.rewritten.file.clean, offset + len(name), define.end) if parameters else ():
            if (declared := parameters.get(word[0])) is not None:
                role = Role.PARAMETER.value if declared == word.start() else READ
                record(word[0], word.start(), role, f"{terms.ARGUMENT}{declared}")
        value, scope = self._macro_values.get(offset) or (self._constant(define), 0)
        names = [terms.name(parameter) for parameter in parameters] if parameters else ()
        first = define.first if define.first != offset else -1
        detail = terms.detail(0, scope, flags, value, names, first=first)
        self.facts.declare(
            Declaration(name, Kind.MACRO, offset, define.start, define.end, "", True, detail), member=False
        )
        record(name, offset, Role.DEFINITION.value, f"{terms.DECLARED}{offset}")

    def _constant(self, define: Define) -> str:
        """The value of a macro whose body has no name in it."""
        body = self.rewritten.file.clean[define.body : define.end].strip(" \t()-")
        return STRING if body.startswith('"') else number(body) if body[:1].isdigit() else UNKNOWN

    def _flags(self) -> None:
        """`SOME_MACRO(verbose, ...)` at the top of a file that mentions `FLAGS_verbose` probably declares it."""
        code = "\n" + self.rewritten.file.code
        expanded = {offset for _, offset in self.rewritten.macro_uses}
        for match in _FLAG_MACRO.finditer(code):
            if match.start() in expanded or f"_{match[1]}" not in code:
                continue
            offset, defines = match.start(1) - 1, following(code, match.end(1)) != ")"
            role = Role.DEFINITION if defines else Role.DECLARATION
            detail = terms.detail(0, -1, Flag.WEAK | Flag.PASTED | Flag.EXTERN, UNKNOWN)
            for name in sorted({name for name, stem in self._prefixed if stem == match[1]}):
                declaration = Declaration(
                    name, Kind.VARIABLE, offset, match.start(), match.end() - 1, "", defines, detail
                )
                self.facts.declare(declaration, member=False)
                self.facts.occur(name, offset, role.value, f"{terms.DECLARED}{offset}")

    @cached_property
    def _prefixed(self) -> set[tuple[str, str]]:
        return set(_PREFIXED.findall(self.rewritten.file.code))
