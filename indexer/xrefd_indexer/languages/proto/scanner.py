"""Extracts the facts of a .proto file: proto2, proto3 or an edition."""

from __future__ import annotations

import re

import msgspec

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.declared import record_include
from xrefd_indexer.languages.proto.model import ENUM_FUNCTIONS, SCALARS, FieldDetail, Path, joined
from xrefd_indexer.languages.scanning import COMMENT, TOO_DEEP, Tokens, is_name, quoted
from xrefd_indexer.limits import MAX_NESTING
from xrefd_indexer.model import Declaration, Kind, Role

_STRING = quoted('"') + "|" + quoted("'")
PROSE = re.compile(f"{COMMENT}|{_STRING}")
_TOKEN = re.compile(rf"{COMMENT}|({_STRING}|\d[\w.]*|\w+|\S)")
_BLOCKS = {"message": Kind.MESSAGE, "enum": Kind.ENUM, "service": Kind.SERVICE, "oneof": Kind.UNION}
_LABELS = frozenset({"optional", "required", "repeated"})
_CONSTANTS = frozenset({"true", "false", "inf", "nan"})


def extract(text: str) -> FactsBuilder:
    return _Scanner(text).file()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.facts = FactsBuilder()
        self.tokens = Tokens(_TOKEN, text)
        self.package = ""
        self.depth = 0

    def file(self) -> FactsBuilder:
        while self.tokens.next:
            if self.tokens.next == "package":
                self._package()
            elif self.tokens.next == "import":
                self._import()
            elif not self.tokens.accept("}"):
                self._statement(self.package, Kind.NAMESPACE)
        return self.facts

    def _package(self) -> None:
        tokens = self.tokens
        tokens.take()
        self.package = ""
        while is_name(tokens.next) and self._within_limit(self.package):
            offset, name = tokens.offset, tokens.take()
            self._declare(Declaration(name, Kind.NAMESPACE, offset, offset, tokens.end, self.package, True))
            self.package = joined(self.package, name)
            if not tokens.accept("."):
                break

    def _import(self) -> None:
        tokens = self.tokens
        tokens.take()
        public = is_name(tokens.next) and not tokens.starts_line and tokens.take() == "public"
        if tokens.next.startswith(("'", '"')):
            offset = tokens.offset
            record_include(self.facts, tokens.take(), offset, public=public)

    def _statement(self, scope: str, owner: Kind) -> None:
        """Takes at least one token. `owner` is what the enclosing block declares: a variable for `extend`."""
        tokens = self.tokens
        start, position, word = tokens.offset, tokens.position, tokens.next
        if word in ("export", "local") and tokens.peek(1) in _BLOCKS:
            tokens.take()
            word = tokens.next
        if word in _BLOCKS and is_name(tokens.peek(1)) and tokens.peek(2) != "=":
            tokens.take()
            self._block(scope, _BLOCKS[word], start)
            return
        if word == "extend" and tokens.peek(2) != "=":
            tokens.take()
            self._type(scope)
            self._body(scope, Kind.VARIABLE)
            return
        if word == "option":
            tokens.take()
            self._option(scope, "")
        elif word == "rpc" and owner is Kind.SERVICE:
            self._method(scope)
            return
        elif word in ("syntax", "edition", "reserved", "extensions") and (
            owner is Kind.NAMESPACE or tokens.peek(2) != "="
        ):
            tokens.take()
        elif owner is Kind.ENUM and is_name(word):
            self._enumerator(scope)
            return
        elif is_name(word) or word == ".":
            self._field(scope, Kind.VARIABLE if owner is Kind.VARIABLE else Kind.FIELD)
            return
        if tokens.position == position and tokens.take() == ";":
            return
        self._finish(scope)

    def _finish(self, scope: str, field_type: str = "") -> None:
        """Takes the rest of a statement, which ends with its line if it lacks a semicolon."""
        tokens = self.tokens
        while tokens.next not in ("", "}") and not tokens.accept(";"):
            if tokens.starts_line and is_name(tokens.next):
                return
            if tokens.next == "{":
                self._body(scope, Kind.MESSAGE)
                return
            if tokens.take() == "[":
                self._option(scope, field_type)
                while tokens.accept(","):
                    self._option(scope, field_type)

    def _block(self, scope: str, kind: Kind, start: int) -> None:
        tokens = self.tokens
        offset, name = tokens.offset, tokens.take()
        if tokens.next == "=":  # a group
            self._finish(joined(scope, name))
        else:
            self._body(scope if kind is Kind.UNION else joined(scope, name), kind)
        self._declare(Declaration(name, kind, offset, start, tokens.end, scope, True))

    def _body(self, scope: str, owner: Kind) -> None:
        tokens = self.tokens
        if not tokens.accept("{") or not self._within_limit(scope):
            return
        self.depth += 1
        while tokens.next and not tokens.accept("}"):
            self._statement(scope, owner)
        self.depth -= 1

    def _field(self, scope: str, kind: Kind) -> None:
        tokens = self.tokens
        start, label, key = tokens.offset, "", ""
        if tokens.next in _LABELS:
            label = tokens.take()
        if tokens.next == "group" and is_name(tokens.peek(1)) and tokens.peek(2) == "=":
            tokens.take()
            self._block(scope, Kind.MESSAGE, start)
            return
        if tokens.next == "map" and tokens.peek(1) == "<":
            label, _, key = tokens.take(), tokens.take(), self._type(scope)
            tokens.accept(",")
        written = self._type(scope)
        tokens.accept(">")
        if not is_name(tokens.next) or (tokens.starts_line and tokens.peek(1) != "="):
            self._finish(scope)
            return
        offset, name = tokens.offset, tokens.take()
        self._finish(scope, written)
        detail = msgspec.Raw(msgspec.json.encode(FieldDetail(label, written, key)))
        self._declare(Declaration(name, kind, offset, start, tokens.end, scope, True, detail))

    def _enumerator(self, scope: str) -> None:
        offset, name = self.tokens.offset, self.tokens.take()
        self._finish(scope)
        self._declare(Declaration(name, Kind.ENUMERATOR, offset, offset, self.tokens.end, scope, True))

    def _method(self, scope: str) -> None:
        tokens = self.tokens
        start, _ = tokens.offset, tokens.take()
        if not is_name(tokens.next):
            return
        offset, name = tokens.offset, tokens.take()
        while tokens.accept("("):
            if tokens.peek(1) != ")":
                tokens.accept("stream")
            self._type(scope)
            tokens.accept(")")
            tokens.accept("returns")
        self._finish(scope)
        self._declare(Declaration(name, Kind.METHOD, offset, start, tokens.end, scope, True))

    def _type(self, scope: str) -> str:
        """Records each part of a dotted name, and returns the whole."""
        tokens = self.tokens
        if tokens.next in SCALARS and tokens.peek(1) != ".":
            return tokens.take()
        written = "." if tokens.accept(".") else ""
        while is_name(tokens.next) and self._within_limit(written):
            written += tokens.next
            self._use(Path(scope, written))
            if not tokens.accept("."):
                break
            written += "."
        return written

    def _option(self, scope: str, field_type: str) -> None:
        tokens, path = self.tokens, Path(scope, "")
        if tokens.next == "default" and field_type:
            tokens.take()
            path = Path(scope, field_type)
        while is_name(tokens.next) or tokens.next == "(":
            if tokens.accept("("):
                path = Path(scope, self._type(scope))
                tokens.accept(")")
            else:
                path = self._use(path.then(tokens.next))
            if not tokens.accept(".") or not self._within_limit(path.members):
                break
        if tokens.accept("="):
            self._value(path)

    def _value(self, path: Path) -> None:
        """A constant, or a message in text format."""
        tokens = self.tokens
        if is_name(tokens.next) and tokens.next not in _CONSTANTS:
            self._use(path.then(tokens.next))
        elif tokens.next in ("{", "[", "<") and self._within_limit(path.members):
            self.depth += 1
            is_list = tokens.take() == "["
            while tokens.next not in ("", "}", "]", ">") and (tokens.next != ";" or not is_list):
                if is_name(tokens.next) and not is_list:
                    member = self._use(path.then(tokens.next))
                    tokens.accept(":")
                    self._value(member)
                elif not tokens.accept(";"):
                    self._value(path)
            tokens.take()
            self.depth -= 1
        elif tokens.next not in (";", "}", "]") and tokens.take() in ("-", "+"):
            tokens.take()

    def _use(self, path: Path) -> Path:
        offset = self.tokens.offset
        self.facts.occur(self.tokens.take(), offset, Role.READ, path.pack())
        return path

    def _within_limit(self, dotted: str) -> bool:
        if self.depth < MAX_NESTING and dotted.count(".") < MAX_NESTING:
            return True
        self.facts.problem = TOO_DEEP
        self.tokens.take()
        return False

    def _declare(self, declaration: Declaration) -> None:
        name, kind = declaration.name, declaration.kind
        outer = declaration.container.removeprefix(self.package).replace(".", " ").split()
        self.facts.declare(declaration, member=bool(outer))
        self.facts.occur(name, declaration.offset, Role.DEFINITION, declaration.container)
        if kind is Kind.ENUMERATOR and len(outer) == 1:
            self.facts.top_names.add(name)
        elif kind in (Kind.MESSAGE, Kind.ENUM, Kind.ENUMERATOR):  # as generated C++ spells it
            flat = "_".join([*outer, name])
            self.facts.top_names.add(flat)
            self.facts.top_names.update(f"{flat}_{suffix}" for suffix in ENUM_FUNCTIONS if kind is Kind.ENUM)
