"""Expressions."""

from __future__ import annotations

import re
from functools import lru_cache

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.names import Named, Names
from xrefd_indexer.languages.cpp.extraction.nodes import FIELD_EXPRESSION, IDENTIFIER, INITIALIZER_LIST, NAMES, NUMBER
from xrefd_indexer.languages.cpp.extraction.walker import CALL, LONGEST_TERM, READ, WRITE
from xrefd_indexer.languages.cpp.reading.rewriting import UNWRAP
from xrefd_indexer.languages.cpp.terms import UNKNOWN


def _temporary(name: str) -> str:
    return terms.temporary(terms.builtin(name))


BOOL, SIZE, NULL = _temporary("bool"), _temporary("unsigned long"), _temporary("nullptr")
_CHARACTER, _DOUBLE, _FLOAT = _temporary("char"), _temporary("double"), _temporary("float")
STRING = terms.temporary(terms.derived("*", terms.derived("const", terms.builtin("char"))))
_CASTS = frozenset({"static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"})
_TRUTHS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||", "and", "or", "not_eq"})
_BINARY, _POINTER = nodes.kind("binary_expression"), nodes.kind("pointer_expression")
_COMMA = nodes.kind("comma_expression")
_NO_NAME = re.compile(r"(?:[^\w$]++|\d[\w.]*+)*+")
_FEW_ITEMS = 4


@lru_cache(maxsize=4096)
def number(text: str) -> str:
    if text.isdecimal():
        return terms.literal(text[:20])
    text = text.lower()
    if "." in text or ("e" in text and "x" not in text):
        return _FLOAT if text.endswith("f") else _DOUBLE
    suffix = text[len(text.rstrip("ul")) :]
    return _temporary(("unsigned " if "u" in suffix else "") + (" ".join(["long"] * suffix.count("l")) or "int"))


class Expressions(Names):
    def register_expressions(self) -> None:
        handle = self.handle
        handle("identifier", self.identifier)
        handle("qualified_identifier template_function template_method dependent_name field_identifier", self.name)
        handle("field_expression", self.access)
        handle("call_expression", self.call)
        handle("binary_expression", self.binary)
        handle("assignment_expression", self.assignment)
        handle("update_expression", lambda node: self.written(node.named_children[0]))
        handle("pointer_expression unary_expression", self.unary)
        handle("subscript_expression", self.subscript)
        handle("conditional_expression", self.conditional)
        handle("parenthesized_expression extension_expression co_await_expression", self.last_child)
        handle("comma_expression", self.comma)
        handle("parameter_pack_expansion", lambda node: terms.derived("...", self.short(self.last_child(node))))
        handle("cast_expression", self.cast)
        handle("compound_literal_expression", self.compound_literal)
        handle("new_expression", self.new)
        handle("initializer_list", lambda node: self.initializer(node, UNKNOWN))
        handle("sizeof_expression alignof_expression offsetof_expression", lambda node: self.children(node) and SIZE)
        handle("number_literal", lambda node: number(self.text[node.start_byte : node.end_byte]))
        handle("string_literal raw_string_literal", lambda node: STRING)
        handle("concatenated_string", lambda node: self.children(node) and STRING)
        handle("char_literal", lambda node: _CHARACTER)
        handle("true false", self.truth)
        handle("null", lambda node: self.truth(node) and NULL)
        handle("this", lambda node: terms.THIS)
        handle("attribute_declaration attribute_specifier", lambda node: UNKNOWN)
        self.handlers[nodes.ERROR] = self.wreckage

    def identifier(self, node: Node) -> str:
        position = node.start_byte
        return self.name_at(self.text[position : node.end_byte], position)

    def name_at(self, word: str, position: int) -> str:
        if (local := self.locals.get(word)) is not None:
            self.occur(word, position, READ, local.context)
            return local.term
        term = (word in self.own_macros and self.own_macro(word, self.offset(position))) or terms.name(word)
        self.use(word, position, READ, term)
        return term

    def name(self, node: Node) -> str:
        term, word, position = self.named(node)
        self.use(word, position, READ, term)
        return term

    def truth(self, node: Node) -> str:
        word = self.source(node)
        if word.isupper():
            self.identifier(node)  # the grammar takes `TRUE` and `NULL` for keywords
        return terms.literal(word.lower())

    def member(self, node: Node, constructed: list[str] | None = None) -> Named:
        parts = node.children
        receiver, operator, field = parts[0], parts[-2], parts[-1]
        owner = self.handlers[receiver.kind_id](receiver)
        if len(owner) > LONGEST_TERM:
            owner = self.short(owner)
        last = self.text[operator.end_byte - 1]
        if last == "*" or len(parts) != 3:
            for part in parts[1:]:
                self.walk(part if part.is_named else None)
            return UNKNOWN, "", 0
        return self.last_word(field, owner, last == ">", constructed)

    def access(self, node: Node) -> str:
        term, word, position = self.member(node)
        self.use(word, position, READ, term)
        return term

    def written(self, node: Node) -> str:
        kind = node.kind_id
        if kind == FIELD_EXPRESSION:
            term, word, position = self.member(node)
        elif kind in NAMES:
            term, word, position = self.named(node, role=WRITE)
        elif kind == nodes.PARENTHESIZED and node.named_child_count == 1:
            return self.written(node.named_children[0])
        else:
            return self.handlers[kind](node)
        self.use(word, position, WRITE, term)
        return term

    def arguments(self, node: Node, callee: str = UNKNOWN) -> list[str]:
        """The terms of an argument list, or of braces that stand for one."""
        found: list[str] = []
        handlers, children = self.handlers, node.named_children
        if not children and node.start_byte in self.hollow:
            return self.fragments(node.start_byte + 1, self.hollow[node.start_byte] - 1)
        for child in children:
            kind = child.kind_id
            if kind == INITIALIZER_LIST and callee != UNKNOWN:
                term = self.initializer(child, terms.argument(self.short(callee), len(found), len(children)))
            elif kind == _POINTER and self.text[child.start_byte] == "&" and child.named_child_count == 1:
                term = terms.operation("&", self.short(self.written(child.named_children[0])))  # an out-parameter
            else:
                term = handlers[kind](child)
            found.append(term if len(term) <= LONGEST_TERM else self.short(term))
        return found

    def call(self, node: Node) -> str:
        parts = node.children
        function, listed = parts[0], parts[-1]
        kind = function.kind_id
        if kind == IDENTIFIER:
            callee, word, position = (self.own_macros and self._own_call(function)) or self.named(function, role=CALL)
            if word == UNWRAP:
                return terms.operation("unwrap", *self.arguments(listed)[:1])
            if not word:
                return terms.call(callee, self.arguments(listed))
            arguments = self.arguments(listed, callee)
        elif kind == FIELD_EXPRESSION:
            callee, word, position = self.member(function)
            arguments = self.arguments(listed, callee)
        elif kind in NAMES and kind != nodes.PRIMITIVE:
            templated = self.text[function.end_byte - 1] == ">"
            if templated and self.source(function.children[0]) in _CASTS:
                self.arguments(listed)
                return terms.temporary(next(iter(self.template_arguments(function.children[-1])), UNKNOWN))
            early = self.arguments(listed) if templated else None
            callee, word, position = self.named(function, role=CALL, constructed=early)
            arguments = self.arguments(listed, callee) if early is None else early
        else:
            return terms.call(self.short(self.handlers[kind](function)), self.arguments(listed))
        term = terms.call(callee, arguments)
        self.use(word, position, CALL, term)
        if self.hidden is not None:
            self.last_call = term, node.end_byte
        return term

    def _own_call(self, function: Node) -> Named | None:
        """A macro comes before any local."""
        word, position = self.source(function), function.start_byte
        macro = (
            word in self.own_macros
            and word in self.locals
            and self.hidden is None
            and self.own_macro(word, self.offset(position))
        )
        return (macro, word, position) if macro else None

    def binary(self, node: Node) -> str:
        chain = []  # a long one leans left, and must not recurse
        while node.kind_id == _BINARY:
            parts = node.children
            chain.append(parts)
            node = parts[0]
        handlers, text = self.handlers, self.text
        term = handlers[node.kind_id](node)
        for parts in reversed(chain):
            for stray in parts[1:-1] if len(parts) != 3 else ():
                self.walk(stray if stray.is_named else None)
            right = handlers[parts[-1].kind_id](parts[-1])
            operator = text[parts[1].start_byte : parts[1].end_byte] if len(parts) == 3 else "=="
            if operator in _TRUTHS:
                term = BOOL
            elif operator != "<<" and operator != ">>":
                term = terms.operation(operator, self.short(term), self.short(right))
        return term

    def assignment(self, node: Node) -> str:
        parts = node.named_children
        term = self.written(parts[0])
        for part in parts[1:]:
            if part.kind_id == INITIALIZER_LIST:
                self.initializer(part, terms.type_of(self.short(term), decays=False))
            else:
                self.handlers[part.kind_id](part)
        return term

    def unary(self, node: Node) -> str:
        operand, operator = self.last_child(node), self.text[node.start_byte]
        if operator in "*&":
            return terms.operation(operator, self.short(operand))
        return BOOL if operator in "!n" else terms.operation("-", self.short(operand))

    def subscript(self, node: Node) -> str:
        parts = node.named_children
        owner = self.short(self.walk(parts[0]))
        return terms.operation("[]", owner, *(term for part in parts[1:] for term in self.arguments(part)))

    def conditional(self, node: Node) -> str:
        parts = [self.walk(part) for part in node.named_children]
        return terms.operation("?:", *map(self.short, parts[-2:]))

    def last_child(self, node: Node) -> str:
        term, handlers = UNKNOWN, self.handlers
        for child in node.named_children:
            term = handlers[child.kind_id](child)
        return term

    def comma(self, node: Node) -> str:
        while node.kind_id == _COMMA:  # a long one leans right, and must not recurse
            *before, node = node.named_children
            for part in before:
                self.walk(part)
        return self.walk(node)

    def cast(self, node: Node) -> str:
        parts = node.named_children
        if len(parts) != 2:
            return self.children(node)
        type_ = self.short(self.walk(parts[0]))
        self.walk(parts[1])
        return terms.temporary(type_)

    def compound_literal(self, node: Node) -> str:
        parts = node.named_children
        return terms.temporary(self.constructed(parts[0], parts[-1]))

    def new(self, node: Node) -> str:
        self.walk(node.child_by_field_id(nodes.PLACEMENT))
        self.walk(node.child_by_field_id(nodes.DECLARATOR))
        specifier = node.child_by_field_id(nodes.TYPE)
        if specifier is None:
            return UNKNOWN
        type_ = self.constructed(specifier, node.child_by_field_id(nodes.ARGUMENTS_FIELD))
        return terms.temporary(terms.derived("*", type_))

    def constructed(self, specifier: Node, listed: Node | None) -> str:
        """Walk a type and the arguments that construct it. Returns the type."""
        if specifier.kind_id in NAMES:
            type_, word, position = self.named(specifier, is_type=True)
        else:
            type_, word, position = self.walk(specifier), "", 0
        type_ = self.short(type_)
        self.use(word, position, READ, terms.construction(type_, self.initial_arguments(listed, type_)))
        return type_

    def initial_arguments(self, listed: Node | None, type_: str) -> list[str]:
        if listed is None:
            return []
        return self.items(listed, type_) if listed.kind_id == INITIALIZER_LIST else self.arguments(listed, type_)

    def initializer(self, node: Node, type_: str) -> str:
        return terms.braces(self.items(node, type_)[:_FEW_ITEMS])

    def items(self, node: Node, type_: str) -> list[str]:
        """Walk braces that initialise a type, which is what their designators are members of."""
        start, end = node.start_byte, node.end_byte
        if start in self.hollow and not node.named_child_count:
            return self.hollow_items(start, type_)
        if end - start > 200 and _NO_NAME.fullmatch(self.text, start, end):
            return [UNKNOWN] * (_FEW_ITEMS + 1)
        found, handlers = [], self.handlers
        for child in node.named_children:
            kind = child.kind_id
            if kind == nodes.INITIALIZER_PAIR:
                self.designated(child, type_)
                found.append(UNKNOWN)
            elif kind == INITIALIZER_LIST and type_ != UNKNOWN:
                found.append(self.short(self.initializer(child, self.part_of(type_, len(found)))))
            else:
                found.append(UNKNOWN if kind == NUMBER and len(found) > 16 else self.short(handlers[kind](child)))
        return found[:32]

    def part_of(self, type_: str, position: int) -> str:
        """The type that an item of braces initialises."""
        part = terms.operation("get", terms.value_of(self.short(type_)), terms.literal(str(min(position, 40))))
        return terms.type_of(part, decays=False)

    def designated(self, node: Node, type_: str) -> None:
        *designators, value = node.named_children
        term = terms.value_of(self.short(type_))
        for designator in designators:
            if designator.kind_id == nodes.FIELD_DESIGNATOR:
                designator = designator.named_children[0]
            if designator.kind_id == nodes.FIELD_IDENTIFIER:
                word = self.source(designator)
                term = terms.member(self.short(term), word)
                self.use(word, designator.start_byte, WRITE, term)
            else:
                self.children(designator)
                term = terms.operation("[]", self.short(term), UNKNOWN)
        if value.kind_id == INITIALIZER_LIST:
            self.items(value, self.short(terms.type_of(term, decays=False)))
        else:
            self.walk(value)

    def wreckage(self, node: Node) -> str:
        """What is left of code that does not parse. Its loose words are swept up afterwards."""
        for child in node.named_children:
            if child.kind_id not in nodes.WORDS:
                self.walk(child)
        return UNKNOWN
