"""Statements, and the macros that stand where a function's head would."""

from __future__ import annotations

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.declarators import AUTO
from xrefd_indexer.languages.cpp.extraction.scopes import Scopes
from xrefd_indexer.languages.cpp.extraction.walker import CALL, READ, Where
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag, ScopeKind
from xrefd_indexer.languages.scanning import TOO_DEEP
from xrefd_indexer.model import Kind, Role

_DECLARATION = nodes.kind("declaration")
_IF, _ELSE = nodes.kind("if_statement"), nodes.kind("else_clause")


class Statements(Scopes):
    def register_statements(self) -> None:
        handle = self.handle
        handle("compound_statement", self.compound)
        handle("declaration_list field_declaration_list enumerator_list", self.statements)
        handle("expression_statement condition_clause", self.last_child)
        handle("if_statement", self.if_)
        handle("for_statement while_statement switch_statement", self.scoped)
        handle("catch_clause requires_expression", self.with_parameters)
        handle("for_range_loop", self.range_for)
        handle("return_statement", self.return_)
        handle("case_statement", self.sequence)

    def sequence(self, node: Node) -> str:
        return self.in_order(node.named_children, node.end_byte)

    def in_order(self, children: list[Node], end: int) -> str:
        """Walk statements in order, with what was set aside between them. Returns the last one's term."""
        term, handlers = UNKNOWN, self.handlers
        for child in children:
            if self.next_aside < child.start_byte:
                self.read_asides(child.start_byte)
            place, scope = self.place, self.scope
            try:
                term = handlers[child.kind_id](child)
            except RecursionError:
                self.place, self.scope, self.facts.problem = place, scope, TOO_DEEP
        if self.next_aside < end:
            self.read_asides(end)
        return term

    def compound(self, node: Node) -> str:
        if self.place.where is not Where.BLOCK:
            self.body([node], UNKNOWN, "")  # a function whose head was lost
            return UNKNOWN
        state = self.enter()
        term = self.statements(node)
        self.leave(state)
        return term

    def scoped(self, node: Node) -> str:
        state = self.enter()
        self.children(node)
        self.leave(state)
        return UNKNOWN

    def if_(self, node: Node) -> str:
        if self.place.where is not Where.BLOCK and self._macro_function(node):
            return UNKNOWN
        state, handlers = self.enter(), self.handlers
        pending: Node | None = node
        while pending is not None:  # a long chain of `else if` must not recurse
            children, pending = pending.named_children, None
            for child in children:
                if child.kind_id == _ELSE and child.named_child_count == 1 and child.named_children[0].kind_id == _IF:
                    pending = child.named_children[0]
                    self.enter()
                elif child.kind_id == _DECLARATION:
                    inner = self.enter()
                    self.walk(child)
                    self.leave(inner)
                else:
                    handlers[child.kind_id](child)
        self.leave(state)
        return UNKNOWN

    def _macro_function(self, node: Node) -> bool:
        """`TEST_F(Fixture, Name) {`, which the rewriter has made into `if (TEST_F(Fixture, Name)) {`."""
        condition, body = node.child_by_field_id(nodes.CONDITION), node.child_by_field_id(nodes.CONSEQUENCE)
        call = condition.named_children[0] if condition and condition.named_child_count else None
        if call is None or call.kind_id != nodes.CALL or body is None:
            return False
        macro, listed = call.named_children[0], call.named_children[-1]
        term, title, position = self.named(macro)
        self.use(title, position, CALL, terms.call(term, ()))
        arguments, outer, group = listed.named_children, self.scope, ""
        state = self.enter()
        if arguments and all(argument.kind_id == nodes.IDENTIFIER for argument in arguments) and len(arguments) <= 2:
            title, position = self.source(arguments[-1]), arguments[-1].start_byte
            if len(arguments) == 2:
                group = self.source(arguments[0])
                self.use(group, arguments[0].start_byte, READ, terms.fixture_name(group))
                self.scope = self.shared_scope(terms.scope(ScopeKind.METHOD, outer, "", 0, terms.fixture_name(group)))
            else:
                self.identifier(arguments[0])
        else:
            self.arguments(listed)
        self.body([body], UNKNOWN, title)
        self.leave(state)
        flags = Flag.UNNAMED
        self.declare(title, position, Kind.FUNCTION, node, flags=flags, qualifier=group, spelt=bool(group))
        return True

    def with_parameters(self, node: Node) -> str:
        state = self.enter()
        for child in node.named_children:
            if child.kind_id == nodes.PARAMETER_LIST:
                self.parameters(child)
            else:
                self.walk(child)
        self.leave(state)
        return UNKNOWN

    def range_for(self, node: Node) -> str:
        state = self.enter()
        self.walk(node.child_by_field_id(nodes.INITIALIZER))
        specifier, declarator = node.child_by_field_id(nodes.TYPE), node.child_by_field_id(nodes.DECLARATOR)
        type_ = self.walk(specifier)
        if declarator and "const" in self.text[node.start_byte : declarator.start_byte].replace("(", " ").split():
            type_ = terms.derived("const", type_)
        element = terms.operation("each", self.short(self.walk(node.child_by_field_id(nodes.RIGHT))))
        found = self.declarator(declarator, type_)
        type_ = self.deduced(found.type, element) if AUTO in found.type else self.short(found.type)
        self.enter()
        if found.name is not None and found.name.kind_id == nodes.BINDINGS:
            self.bindings(found.name, type_)
        elif found.name is not None and found.name.kind_id in nodes.WORDS:
            self.declare_local(self.source(found.name), found.name.start_byte, Role.LOCAL, terms.value_of(type_))
        self.walk(node.child_by_field_id(nodes.BODY))
        self.leave(state)
        return UNKNOWN

    def return_(self, node: Node) -> str:
        for child in node.named_children:
            if child.kind_id == nodes.INITIALIZER_LIST:
                self.items(child, self.result)
            else:
                term = self.handlers[child.kind_id](child)
                if AUTO in self.result:
                    self.result = self.deduced(self.result, term)
        return UNKNOWN
