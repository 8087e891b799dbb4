"""Declarations of variables and aliases, and telling them from functions and calls."""

from __future__ import annotations

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.declarators import AUTO, Declarator
from xrefd_indexer.languages.cpp.extraction.functions import CONST, EXTERN, FRIEND, STATIC, Functions, has_body
from xrefd_indexer.languages.cpp.extraction.nodes import INIT_DECLARATOR, INITIALIZER_LIST, NAMES, SPECIFIERS, WORDS
from xrefd_indexer.languages.cpp.extraction.walker import CALL, READ, Where
from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag
from xrefd_indexer.model import Kind, Role

_FLAGS = {
    "static": STATIC,
    "extern": EXTERN,
    "const": CONST,
    "constexpr": CONST,
    "explicit": Flag.EXPLICIT,
    "mutable": Flag.MUTABLE,
}
_NOT_DECLARATORS = nodes.kinds("attribute_declaration attribute_specifier alignas_qualifier ms_call_modifier")
_TRAILERS = nodes.kinds("default_method_clause delete_method_clause pure_virtual_clause bitfield_clause")


class Declarations(Functions):
    friend = False  # whether the next declaration is a friend
    suggested_name = ""  # for the next anonymous class: `typedef struct {...} name;`

    def register_declarations(self) -> None:
        handle = self.handle
        handle("declaration field_declaration function_definition", self.declaration)
        handle("type_definition", self.typedef)
        handle("alias_declaration", self.alias)
        handle("template_declaration", self.template_declaration)
        handle("template_instantiation", self.instantiation)
        handle("lambda_expression", self.lambda_)
        handle("statement_identifier", self.label)

    def template_declaration(self, node: Node) -> str:
        state = self.enter()
        head, *rest = node.named_children
        template = self.template_parameters(head)
        for child in rest:
            self.template, self.specialising = template, not template
            self.walk(child)
        self.template, self.specialising = [], False
        scope = self.scope
        self.leave(state)
        self.scope = scope
        return UNKNOWN

    def instantiation(self, node: Node) -> str:
        found = self.declarator(node.child_by_field_id(nodes.DECLARATOR), self.walk(node.child_by_field_id(nodes.TYPE)))
        if found.function:
            self.function_type(found.function, UNKNOWN)
        return self.walk(found.name)

    def declaration(self, node: Node) -> str:
        template, friend = self.template, self.friend
        children, specifier = node.named_children, node.child_by_field_id(nodes.TYPE)
        flags, count = FRIEND if friend else 0, 0
        for child in children:
            if child.kind_id in SPECIFIERS:
                flags |= _FLAGS.get(self.source(child), 0)
            elif child.kind_id not in _NOT_DECLARATORS and child != specifier:
                break
            count += 1
        rest = children[count:]
        base, word, position = UNKNOWN, "", 0
        if specifier is not None:
            if specifier.kind_id in NAMES:
                self.template, self.friend = [], False
                base, word, position = self.named(specifier, is_type=True)
            else:
                base = self.handlers[specifier.kind_id](specifier)
        self.template, self.friend = [], False
        plain = base = self.short(base)
        if flags & CONST:
            base = terms.derived("const", base)
        constructed = None
        for number, child in enumerate(rest):
            kind = child.kind_id
            value = None
            if kind == INIT_DECLARATOR:
                parts = child.named_children
                child, value = parts[0], parts[-1]
            elif kind not in nodes.DECLARATORS or (number and self._is_value(child, rest[number - 1])):
                if not number or not self._is_value(child, rest[number - 1]):
                    self.walk(child)
                continue
            elif number + 1 < len(rest) and self._is_value(rest[number + 1], child):
                value = rest[number + 1]
            found = self.declarator(child, base)
            after = [value] if value and value.kind_id == INITIALIZER_LIST else rest[number + 1 :]  # `void f() {};`
            if specifier is not None and child.kind_id in nodes.WRAPPERS and self._is_call(specifier, found, word):
                self.use(word, position, CALL, terms.call(plain, [UNKNOWN]))
                self.fragments(child.start_byte + 1, child.end_byte - 1)
                return UNKNOWN
            if found.function is not None and (has_body(node, after) or not self._constructs(found)):
                self.use(word, position, READ, plain)
                self.function(node, found, flags, template, after, typed=specifier is not None)
                if has_body(node, after):
                    return UNKNOWN
                word = ""
            elif found.name is not None and found.name.kind_id == nodes.OPERATOR_CAST:
                self.conversion(node, found.name, found.name, flags, template, after)
                return UNKNOWN
            elif found.name is not None and found.name.kind_id == nodes.QUALIFIED and specifier is None:
                last = found.name
                while last.kind_id == nodes.QUALIFIED and last.named_child_count:
                    last = last.named_children[-1]
                self.conversion(node, found.name, last, flags, template, after)
                return UNKNOWN
            else:
                arguments = self.variable(node, found, value, flags, template)
                if not number and found.type is base:
                    constructed = arguments
        self.use(word, position, READ, plain if constructed is None else terms.construction(plain, constructed))
        return UNKNOWN

    def _is_value(self, node: Node, previous: Node) -> bool:
        """Whether a child of a declaration initialises the one before it."""
        if node.kind_id == INITIALIZER_LIST:
            return True
        return self.text[previous.end_byte : node.start_byte].lstrip().startswith("=") and node.kind_id not in _TRAILERS

    def _is_call(self, specifier: Node, found: Declarator, word: str) -> bool:
        """`MACRO(int);` reads as a variable in parentheses."""
        return specifier.kind_id in WORDS and found.function is None and word not in lexing.BUILTINS and bool(word)

    def _constructs(self, found: Declarator) -> bool:
        """Whether, in a block, `T a(b);` is a variable. It is, unless a parameter has a name or a keyword."""
        if self.place.where is not Where.BLOCK or self.file_flags & Flag.C:
            return False
        assert found.function
        listed = found.function.child_by_field_id(nodes.PARAMETERS)
        parameters = listed.named_children if listed else []
        for parameter in parameters:
            parts = parameter.named_children
            if not parts or parts[0].kind_id not in NAMES or (len(parts) > 1 and parts[1].kind_id in WORDS):
                return False
            if parts[0].kind_id == nodes.PRIMITIVE and not self.text.startswith("(", parts[0].end_byte):
                return False
        return bool(parameters) or (listed is not None and listed.start_byte in self.hollow)

    def _misread_arguments(self, function: Node) -> list[str]:
        listed = function.child_by_field_id(nodes.PARAMETERS)
        assert listed
        parameters = [parameter.named_children for parameter in listed.named_children]
        if parameters and all(len(parts) == 1 for parts in parameters):
            return [self.short(self.name(parts[0])) for parts in parameters]
        return self.fragments(listed.start_byte + 1, listed.end_byte - 1)

    def variable(
        self, node: Node, found: Declarator, value: Node | None, flags: int, template: list[str]
    ) -> list[str] | None:
        """Returns the arguments of the constructor that the declaration calls, if it plainly calls one."""
        name, type_, where = found.name, self.short(found.type), self.place.where
        if name is None:
            self.walk(value)
            return None
        local = where is Where.BLOCK and not flags & EXTERN
        deduced = AUTO in type_
        flags |= self.lateness(self.word(name))
        scope, qualifier, specialises = self.scope, "", None
        if local and name.kind_id in WORDS:
            if not deduced:
                self.declare_local(self.word(name), name.start_byte, Role.LOCAL, terms.value_of(type_))
        elif name.kind_id != nodes.BINDINGS:
            name, qualifier, specialises = self.declared_name(name, 0)
            for size in found.sizes:
                self.walk(size)
        arguments: list[str] | None = None
        initial = UNKNOWN
        if found.function is not None:
            arguments = self._misread_arguments(found.function)
        elif value is None:
            arguments = None if flags & EXTERN or where is Where.CLASS else []
        elif value.kind_id == nodes.ARGUMENTS or value.kind_id == INITIALIZER_LIST:
            arguments = self.initial_arguments(value, UNKNOWN if deduced else type_)
        else:
            initial = self.handlers[value.kind_id](value)
        if deduced:
            type_ = self.deduced(type_, arguments[0] if arguments and len(arguments) == 1 else initial)
        inner, self.scope = self.scope, scope
        if name.kind_id == nodes.BINDINGS:
            self.bindings(name, type_)
        elif name.kind_id not in WORDS:
            self.children(name)
        elif not local:
            if where is Where.BLOCK:
                self.unbind_local(self.source(name))
                self.facts.top_names.add(self.source(name))
            kind = Kind.FIELD if where is Where.CLASS else Kind.VARIABLE
            if where is Where.CLASS:
                defines = not flags & STATIC or value is not None or "inline" in self.source(node)
            else:
                defines = not flags & EXTERN or value is not None
            flags = (
                flags
                if found.type.startswith(_CONST_TYPES) or "constexpr" in self.source(node)[:40]
                else flags & ~CONST
            )
            self.declare(
                self.word(name), name.start_byte, kind, node, type_=type_, defines=defines, flags=flags, inner=inner,
                template=template, specialises=specialises, qualifier=qualifier,
            )  # fmt: skip
        elif deduced:
            self.declare_local(self.word(name), name.start_byte, Role.LOCAL, terms.value_of(type_))
        return arguments

    def bindings(self, node: Node, type_: str) -> None:
        for number, name in enumerate(node.named_children):
            part = terms.operation("get", terms.value_of(type_), terms.literal(str(number)))
            self.declare_local(self.word(name), name.start_byte, Role.LOCAL, part)

    def typedef(self, node: Node) -> str:
        specifier = node.child_by_field_id(nodes.TYPE)
        declarators = node.children_by_field_id(nodes.DECLARATOR)
        if specifier is None:
            return self.children(node)
        first = declarators[0] if declarators and declarators[0].kind_id in WORDS else None
        self.suggested_name = self.source(first) if first else ""
        base = self.short(self.walk(specifier))
        self.suggested_name = ""
        if any(child.kind_id == nodes.QUALIFIER and self.source(child) == "const" for child in node.named_children):
            base = terms.derived("const", base)
        for declarator in declarators:
            found = self.declarator(declarator, base)
            self.declare_alias(
                node, found.name, self.function_type(found.function, found.type) if found.function else found.type
            )
        return UNKNOWN

    def alias(self, node: Node) -> str:
        template, self.template = self.template, []
        self.declare_alias(
            node, node.child_by_field_id(nodes.NAME), self.walk(node.child_by_field_id(nodes.TYPE)), template
        )
        return UNKNOWN

    def declare_alias(self, node: Node, name: Node | None, type_: str, template: list[str] | None = None) -> None:
        if name is None or name.kind_id not in WORDS:
            return
        if self.place.where is Where.BLOCK and not template:
            self.declare_local(self.word(name), name.start_byte, Role.LOCAL, type_)
        else:
            self.declare(
                self.word(name), name.start_byte, Kind.TYPEDEF, node, type_=self.short(type_), template=template or ()
            )


_CONST_TYPES = (terms.derived("const", "")[:-1], terms.derived("[]", terms.derived("const", ""))[:-2])
