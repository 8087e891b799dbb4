"""Functions and lambdas: their names, parameters, initialisers and bodies."""

from __future__ import annotations

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.declarators import AUTO, Declarator, Declarators
from xrefd_indexer.languages.cpp.extraction.nodes import INITIALIZER_LIST, NAMES, WORDS
from xrefd_indexer.languages.cpp.extraction.walker import CALL, READ, WRITE, Place, Where
from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.neighbours import following
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag, ScopeKind
from xrefd_indexer.model import Kind, Role
from xrefd_indexer.text import WORD

STATIC, EXTERN, CONST, FRIEND = Flag.STATIC, Flag.EXTERN, Flag.CONST, Flag.FRIEND


class Functions(Declarators):
    specialising = False  # whether the next declaration follows `template <>`

    def declared_name(self, name: Node, flags: int) -> tuple[Node, str, list[str] | None]:
        """Record the qualifier of a name being declared, and move into the scope of what follows the name.

        Returns the name's last word, the qualifier as users see it, and the template arguments that it specialises.
        """
        qualifier, written, specialises = UNKNOWN, "", None
        if name.kind_id == nodes.QUALIFIED:
            qualifier, name, written = self.qualifiers(name)
        if name.kind_id == nodes.DEPENDENT_NAME:
            name = name.named_children[0]
        if name.kind_id in nodes.TEMPLATED:
            specialises = self.template_arguments(name.named_children[-1])
            name = name.named_children[0]
        if qualifier != UNKNOWN or flags:
            self.scope = self.shared_scope(terms.scope(ScopeKind.METHOD, self.scope, "", flags, qualifier))
        return name, written, specialises

    def conversion(self, node: Node, name: Node, last: Node, flags: int, template: list[str], rest: list[Node]) -> None:
        """`operator bool() const`."""
        if last.kind_id != nodes.OPERATOR_CAST:
            for part in (name, *rest):
                self.walk(part)
            return
        found = self.declarator(last.child_by_field_id(nodes.DECLARATOR), self.walk(last.child_by_field_id(nodes.TYPE)))
        if found.function:
            self.function(node, Declarator(found.type, name, found.function), flags, template, rest, typed=True)

    def function(
        self, node: Node, found: Declarator, flags: int, template: list[str], rest: list[Node], *, typed: bool
    ) -> None:
        function, name, place = found.function, found.name, self.place
        assert function
        listed = function.child_by_field_id(nodes.PARAMETERS)
        defines = has_body(node, rest)
        if name is None or listed is None:
            self.children(function)
            return
        if not typed and name.kind_id in WORDS and self._is_macro(self.source(name)):
            self.macro_call(node, name, listed, rest[-1] if defines and rest else None)
            return
        trailing = self.text[listed.end_byte : function.end_byte].partition("->")[0]
        if trailing:
            flags = flags & ~CONST | (CONST if "const" in trailing else 0) | (Flag.RVALUE if "&&" in trailing else 0)
        else:
            flags &= ~CONST
        if place.where is Where.CLASS:
            lead = self.text[node.start_byte : name.start_byte]
            flags |= Flag.VIRTUAL if "virtual" in lead or "override" in trailing or "final" in trailing else 0
            ending = self.text[function.end_byte : min(node.end_byte, function.end_byte + 20)].replace(" ", "")
            flags |= Flag.DELETED if ending.startswith("=delete") else 0
            defines = defines and not ending.startswith("=0")
        flags |= self.lateness(self.word(name))
        state = self.enter()
        outer = self.scope
        name, qualifier, specialises = self.declared_name(name, flags & CONST)
        inner = self.scope
        if self.specialising and not qualifier and specialises is None:
            specialises = []
        self.specialising = False
        word, position, kind = self._function_name(name, qualifier, flags)
        parameters = self.parameters(listed, named=defines and self.names_parameters)
        result = self.short(self.trailers(function, found.type))
        if defines:
            result = self.body(rest, result, f"{qualifier}::{word}" if qualifier else word)
        if self.next_aside < node.end_byte:
            self.read_asides(node.end_byte)
        self.leave(state)
        self.scope = outer
        if place.where is Where.BLOCK and self.hidden is None:
            self.unbind_local(word)
            flags |= EXTERN
        self.declare(
            word, position, kind, node, type_=result, defines=defines, flags=flags | parameters.flags, inner=inner,
            parameters=parameters.types, required=parameters.required, template=template, specialises=specialises,
            qualifier=qualifier,
        )  # fmt: skip
        if flags & (FRIEND | EXTERN):
            self.facts.top_names.add(word)

    def _is_macro(self, word: str) -> bool:
        """Whether a function with no result type is really a macro."""
        return word != self.place.class_name and (lexing.looks_like_macro(word) or not self.file_flags & Flag.C)

    def _function_name(self, name: Node, qualifier: str, flags: int) -> tuple[str, int, Kind]:
        kind = name.kind_id
        in_class = self.place.where is Where.CLASS and not flags & FRIEND
        usual = Kind.METHOD if in_class or qualifier else Kind.FUNCTION
        if kind == nodes.DESTRUCTOR:
            return self.word(name.named_children[0]), name.named_children[0].start_byte, Kind.DESTRUCTOR
        if kind == nodes.OPERATOR:
            return self.operator_name(name), name.start_byte, usual
        if kind == nodes.OPERATOR_CAST:
            spelt = self.source(name)[len("operator") :].partition("(")[0]
            return f"operator {' '.join(WORD.findall(spelt))}{'*' * spelt.count('*')}", name.start_byte, usual
        word = self.word(name)
        owner = qualifier.rpartition("::")[2] if qualifier else in_class and self.place.class_name
        return word, name.start_byte, Kind.CONSTRUCTOR if word == owner else usual

    def body(self, parts: list[Node], result: str, name: str) -> str:
        """Walk a function's initialisers and statements. Returns its result, deduced if need be."""
        place, outer_result = self.place, self.result
        self.place = Place(
            self.scope, Where.BLOCK, f"{place.container}::{name}" if place.container else name, member=True
        )
        self.result, labels, self.labels = result, self.labels, []
        for part in parts:
            if part.kind_id in (nodes.COMPOUND, INITIALIZER_LIST):
                self.statements(part)
            else:
                self.walk(part)
        if self.labels:
            self._bind_labels()
        result, self.place, self.result, self.labels = self.result, place, outer_result, labels
        return result

    def label(self, node: Node) -> str:
        self.labels.append((self.source(node), node.start_byte, following(self.text, node.end_byte) == ":"))
        return UNKNOWN

    def _bind_labels(self) -> None:
        targets = {name: self.offset(position) for name, position, is_target in reversed(self.labels) if is_target}
        for name, position, is_target in self.labels:
            if name in targets:
                self.occur(name, position, Role.LOCAL.value if is_target else READ, f"{terms.LOCAL}{targets[name]}")

    def initialisers(self, node: Node) -> str:
        """`: member_(1), Base(2)`."""
        for initialiser in node.named_children:
            parts = initialiser.named_children
            if len(parts) < 2 or parts[0].kind_id not in NAMES:
                self.children(initialiser)
                continue
            word = self.source(parts[0])
            local = self.locals.get(word)
            if parts[0].kind_id in WORDS and not (local and local.term == terms.parameter(word)):
                term, position = terms.name(word), parts[0].start_byte
            else:
                term, word, position = self.named(parts[0], is_type=True)
            arguments = self.initial_arguments(parts[-1], terms.type_of(term, decays=False))
            self.use(word, position, WRITE, terms.construction(term, arguments))
        return UNKNOWN

    def macro_call(self, node: Node, name: Node, listed: Node, body: Node | None) -> None:
        """A macro that the parser took for a function."""
        term, word, position = self.named(name)
        self.use(word, position, CALL, terms.call(term, ()))
        state = self.enter()
        if any(len(parameter.named_children) > 1 for parameter in listed.named_children) and body:
            self.parameters(listed)
        else:
            self.fragments(listed.start_byte + 1, listed.end_byte - 1)
        if body:
            self.body([body], UNKNOWN, word)
        self.leave(state)

    def lambda_(self, node: Node) -> str:
        state = self.enter()
        captures = node.child_by_field_id(nodes.CAPTURES)
        for capture in captures.named_children if captures else ():
            if capture.type == "lambda_capture_initializer":
                name, value = capture.named_children[0], self.walk(capture.named_children[-1])
                self.declare_local(
                    self.word(name), name.start_byte, Role.LOCAL, terms.value_of(self.deduced(AUTO, value))
                )
            else:
                self.walk(capture)
        self.enter()
        self.template_parameters(node.child_by_field_name("template_parameters"))
        result, types = AUTO, []
        if function := node.child_by_field_id(nodes.DECLARATOR):
            types = self.parameters(function.child_by_field_id(nodes.PARAMETERS)).types
            result = self.short(self.trailers(function, AUTO))
        result = self.body(node.named_children[-1:], result, "(lambda)")
        self.leave(state)
        return self.short(terms.temporary(terms.signature(result, types)))


def has_body(node: Node, after: list[Node]) -> bool:
    return node.kind_id == nodes.FUNCTION_DEFINITION or (bool(after) and after[0].kind_id == INITIALIZER_LIST)
