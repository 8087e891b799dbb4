"""Classes, enumerations, namespaces and `using`."""

from __future__ import annotations

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.declarations import Declarations
from xrefd_indexer.languages.cpp.extraction.nodes import NAMES, WORDS
from xrefd_indexer.languages.cpp.extraction.walker import BASE, READ, Place, Where
from xrefd_indexer.languages.cpp.reading.neighbours import following
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag, ScopeKind
from xrefd_indexer.model import Kind

_TAG_KINDS = {"c": Kind.CLASS, "s": Kind.STRUCT, "u": Kind.UNION, "e": Kind.ENUM}
TRANSPARENT = Flag.TRANSPARENT


class Scopes(Declarations):
    def register_scopes(self) -> None:
        handle = self.handle
        handle("class_specifier struct_specifier union_specifier enum_specifier", self.tagged)
        handle("enumerator", self.enumerator)
        handle("namespace_definition", self.namespace)
        handle("namespace_alias_definition", self.namespace_alias)
        handle("using_declaration", self.using)
        handle("friend_declaration", self.friend_declaration)
        handle("concept_definition", self.concept)
        handle("field_initializer_list", self.initialisers)

    def tagged(self, node: Node) -> str:
        name, body = node.child_by_field_id(nodes.NAME), node.child_by_field_id(nodes.BODY)
        kind = _TAG_KINDS[node.type[0]]
        template, self.template = self.template, []
        alone = following(self.text, node.end_byte) == ";" and self.suggested_name == ""
        if body is not None:
            return self._definition(node, kind, name, body, template, alone=alone)
        if name is None:
            return UNKNOWN
        if name.kind_id not in WORDS:
            return self.type_name(name)
        word = self.word(name)
        if alone:
            self.make_room()
            self.walk(node.child_by_field_id(nodes.BASE))
            self.declare(word, name.start_byte, kind, node, defines=False, template=template)
        elif (self.hidden is not None and word in self.hidden) or self.rewritten.file.in_force(
            word, self.offset(name.start_byte)
        ):
            return self.type_name(name)
        else:
            self.use(word, name.start_byte, READ, terms.tag_name(word))
        return terms.tag_name(word)

    def _definition(
        self, node: Node, kind: Kind, name: Node | None, body: Node, template: list[str], *, alone: bool
    ) -> str:
        self.make_room()
        place, outer, self.specialising = self.place, self.scope, False
        qualifier, written, specialises = UNKNOWN, "", None
        if name is not None and name.kind_id == nodes.QUALIFIED:
            qualifier, name, written = self.qualifiers(name)
        if name is not None and name.kind_id in nodes.TEMPLATED:
            specialises = self.template_arguments(name.named_children[-1])
            name = name.named_children[0]
        word = self.word(name) if name else ""
        shown, self.suggested_name = word or self.suggested_name, ""
        if place.where is Where.BLOCK:
            self.unbind_local(word)
        if qualifier != UNKNOWN:
            self.scope = self.shared_scope(terms.scope(ScopeKind.METHOD, outer, "", 0, qualifier))
        if kind is Kind.ENUM:
            head = self.text[node.start_byte : body.start_byte].split()
            flags = 0 if "class" in head or "struct" in head else TRANSPARENT
            self.walk(node.child_by_field_id(nodes.BASE))
            record = terms.scope(ScopeKind.ENUM, self.scope, word, flags, qualifier)
        else:
            flags = TRANSPARENT if alone and not word else 0
            bases = self._bases(node)
            record = terms.scope(ScopeKind.CLASS, self.scope, word, flags, qualifier, bases, template, specialises)
        self.scope = inner = self.new_scope(record)
        container = "::".join(filter(None, (place.container, written, shown)))
        if kind is Kind.ENUM:
            self.place = Place(inner, place.where, container, member=place.member or not flags)
        else:
            self.place = Place(inner, Where.CLASS, container, word, member=place.member or not flags)
        state = self.enter()
        self.statements(body)
        self.leave(state)
        self.place, self.scope = place, outer
        if name is not None and word:
            self.declare(
                word,
                name.start_byte,
                kind,
                node,
                inner=inner,
                template=template,
                specialises=specialises,
                qualifier=written,
            )
            if self.file_flags & Flag.C:
                self.facts.top_names.add(word)  # C has no nested tags
        return terms.in_place(inner)

    def _bases(self, node: Node) -> list[str]:
        bases = []
        for clause in node.named_children:
            for child in clause.named_children if clause.kind_id == nodes.BASES else ():
                if child.kind_id in NAMES:
                    term, word, position = self.named(child, is_type=True)
                    self.use(word, position, BASE, term)
                    bases.append(self.short(term))
                elif child.type == "decltype":
                    bases.append(self.short(self.walk(child)))
        return bases

    def enumerator(self, node: Node) -> str:
        name, *rest = node.named_children
        for value in rest:
            self.walk(value)
        word = self.word(name)
        self.unbind_local(word)
        self.declare(word, name.start_byte, Kind.ENUMERATOR, node, type_=terms.in_place(self.place.scope))
        if self.file_flags & Flag.C:
            self.facts.top_names.add(word)
        return UNKNOWN

    def _words(self, node: Node) -> list[Node]:
        """The parts of `a::b::c` in a namespace's name."""
        return [node] if node.kind_id in WORDS else [word for part in node.named_children for word in self._words(part)]

    def namespace(self, node: Node) -> str:
        place, outer = self.place, self.scope
        name = node.child_by_field_id(nodes.NAME)
        if name is None:
            self.scope = self.shared_scope(terms.scope(ScopeKind.NAMESPACE, outer, "", TRANSPARENT))
            self.place = Place(self.scope, Where.NAMESPACE, place.container)
        for part in self._words(name) if name else ():
            word = self.source(part)
            inner = self.shared_scope(terms.scope(ScopeKind.NAMESPACE, self.scope, word))
            self.declare(word, part.start_byte, Kind.NAMESPACE, node, inner=inner)
            if "inline" in self.text[node.start_byte : part.start_byte].rpartition("::")[2]:
                self._directive(node, terms.in_place(inner))
            self.scope = inner
            self.place = Place(inner, Where.NAMESPACE, "::".join(filter(None, (self.place.container, word))))
            if self.hidden is None:
                self.facts.top_names.update(terms.namespace_keys(self.place.container))
        if body := node.child_by_field_id(nodes.BODY):
            self.statements(body)
        self.place, self.scope = place, outer
        return UNKNOWN

    def _directive(self, node: Node, target: str) -> None:
        self.declare(terms.DIRECTIVE, node.start_byte, Kind.IMPORT, node, type_=target, spelt=False)

    def namespace_alias(self, node: Node) -> str:
        name, *rest = node.named_children
        term = terms.GLOBAL if rest and self.source(rest[-1]).startswith("::") else None
        for part in self._words(rest[-1]) if rest else ():
            term, word, position = self.named(part, is_type=True) if term is None else self.last_word(part, term, None)
            self.use(word, position, READ, term)
        self.make_room()
        self.declare(self.word(name), name.start_byte, Kind.NAMESPACE, node, type_=term or UNKNOWN)
        return UNKNOWN

    def using(self, node: Node) -> str:
        for name in node.named_children:
            if name.kind_id not in NAMES:
                self.walk(name)
                continue
            directive = len(self.text[node.start_byte : name.start_byte].replace("typename", "").split()) > 1
            term, word, position = self.named(name, is_type=directive)
            self.use(word, position, READ, term)
            self.make_room()
            if directive:
                self._directive(node, term)
            else:
                self.unbind_local(word)
                self.declare(word, position, Kind.IMPORT, node, type_=term, defines=False, spelt=False)
        return UNKNOWN

    def friend_declaration(self, node: Node) -> str:
        for child in node.named_children:
            if child.kind_id in NAMES:
                self.template = []
                self.type_name(child)
            else:
                self.friend = True
                self.walk(child)
                self.friend = False
        return UNKNOWN

    def concept(self, node: Node) -> str:
        template, self.template = self.template, []
        name, *rest = node.named_children
        for part in rest:
            self.walk(part)
        self.declare(self.word(name), name.start_byte, Kind.CONCEPT, node, template=template)
        return UNKNOWN
