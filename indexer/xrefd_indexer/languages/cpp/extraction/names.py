"""Names, qualified or not, and their template arguments."""

from __future__ import annotations

import re

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.nodes import DEPENDENT_NAME, QUALIFIED, TEMPLATED, WORDS
from xrefd_indexer.languages.cpp.extraction.walker import READ, Walker
from xrefd_indexer.languages.cpp.reading.lexing import BUILTINS

Named = tuple[str, str, int]
"""A term; and the last word of the name with its position, unless that word is a local and has been recorded."""


class Names(Walker):
    def named(
        self, node: Node, *, is_type: bool = False, role: str = READ, constructed: list[str] | None = None
    ) -> Named:
        """Record all of a name but its last word, whose context the caller completes with, say, a call's arguments."""
        kind = node.kind_id
        if kind in WORDS:
            position = node.start_byte
            word = self.text[position : node.end_byte]
            if (local := self.locals.get(word)) is not None:
                self.occur(word, position, role, local.context)
                return local.term, "", 0
            if word in self.own_macros and (macro := self.own_macro(word, self.offset(position))):
                return macro, word, position
            if word in BUILTINS:
                return terms.builtin(word), "", 0
            return terms.type_name(word) if is_type else terms.name(word), word, position
        if kind == QUALIFIED:
            qualifier, last, _ = self.qualifiers(node)
            return self.last_word(last, qualifier, None, constructed)
        if kind in TEMPLATED:
            name, arguments = node.named_children[0], node.named_children[-1]
            term, word, position = self.named(name, is_type=is_type, role=role)
            return terms.applied(term, self.template_arguments(arguments, word, constructed)), word, position
        if kind == DEPENDENT_NAME:
            return self.named(node.named_children[0], is_type=is_type, role=role)
        if kind == nodes.OPERATOR:
            word = self.operator_name(node)
            return terms.name(word), word, node.start_byte
        return self.walk(node) if kind not in nodes.NAMES else self.children(node), "", 0

    def qualifiers(self, node: Node) -> tuple[str, Node, str]:
        """Record the `a::b::` of `a::b::c`. Returns their term, the node for `c`, and their words."""
        term, words = None, []
        while node.kind_id == QUALIFIED:
            parts = node.named_children
            if not parts:
                return terms.UNKNOWN, node.children[-1], ""
            if len(parts) == 1:
                term = terms.GLOBAL
            else:
                if term is None:
                    term, word, position = self._first_qualifier(parts[0])
                else:
                    term, word, position = self.last_word(parts[0], term, None)
                term = self.short(term)
                self.use(word, position, READ, term)
                words.append(word)
            node = parts[-1]
        return term or terms.UNKNOWN, node, "::".join(words)

    def _first_qualifier(self, node: Node) -> Named:
        """A local variable does not hide a namespace or a class before `::`."""
        word = self.source(node)
        if (local := self.locals.get(word)) and terms.is_value(local.term):
            return terms.type_name(word), word, node.start_byte
        return self.named(node, is_type=True)

    def last_word(self, node: Node, owner: str, arrow: bool | None, constructed: list[str] | None = None) -> Named:
        """The name after `::`, or after `.` or `->` if `arrow` is given."""
        kind = node.kind_id
        if kind in WORDS:
            position = node.start_byte
            word = self.text[position : node.end_byte]
            if word in self.own_macros and (renamed := self._renamed(word, position)):
                self.use(word, position, READ, self.own_macro(word, self.offset(position)) or terms.UNKNOWN)
                return terms.qualified(owner, renamed) if arrow is None else terms.member(owner, renamed, arrow), "", 0
        elif kind == DEPENDENT_NAME:
            return self.last_word(node.named_children[0], owner, arrow, constructed)
        elif kind in TEMPLATED:
            term, word, position = self.last_word(node.named_children[0], owner, arrow)
            return (
                terms.applied(term, self.template_arguments(node.named_children[-1], word, constructed)),
                word,
                position,
            )
        elif kind == QUALIFIED:
            return self.named(node)
        elif kind == nodes.OPERATOR:
            word, position = self.operator_name(node), node.start_byte
        elif kind == nodes.DESTRUCTOR:
            return self.named(node.named_children[0], is_type=True)
        else:
            return self.children(node), "", 0
        return terms.qualified(owner, word) if arrow is None else terms.member(owner, word, arrow), word, position

    def _renamed(self, word: str, position: int) -> str:
        """The other name that one of this file's macros stands for."""
        file = self.rewritten.file
        plain = [d for d in file.in_force(word, self.offset(position)) if d.parameters is None and not d.conditional]
        body = file.clean[plain[-1].body : plain[-1].end].strip() if plain else ""
        return body if body.isidentifier() and body != word else ""

    def template_arguments(self, node: Node, template: str = "", constructed: list[str] | None = None) -> list[str]:
        """With a call's arguments in `constructed`, a factory such as `make_unique` constructs its first."""
        arguments: list[str] = []
        handlers = self.handlers
        for child in node.named_children:
            if child.kind_id == nodes.TYPE_DESCRIPTOR and child.named_child_count == 1:
                only = child.named_children[0]
                if only.kind_id in nodes.NAMES and only.kind_id != nodes.PRIMITIVE:
                    term, word, position = self.named(only)  # it may as well be a constant
                    if constructed is not None and not arguments and _FACTORY.fullmatch(template):
                        self.use(word, position, READ, terms.construction(term, constructed))
                    else:
                        self.use(word, position, READ, term)
                    arguments.append(self.short(term))
                    continue
            arguments.append(self.short(handlers[child.kind_id](child)))
        return arguments

    def operator_name(self, node: Node) -> str:
        symbol = re.sub(r"[\s\\\0-\x1f]", "", self.source(node)[len("operator") :]).replace('"', "'")
        return f"operator {symbol}" if symbol[:1].isalpha() else f"operator{symbol}"


_FACTORY = re.compile(r"(?i)make_?(?:unique|shared|optional|ref\w*)")
