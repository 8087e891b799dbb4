"""Type specifiers, declarators and parameters."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.expressions import Expressions
from xrefd_indexer.languages.cpp.extraction.nodes import ARRAYS, FUNCTIONS, NAMES, POINTERS, REFERENCES, WRAPPERS
from xrefd_indexer.languages.cpp.extraction.walker import READ
from xrefd_indexer.languages.cpp.reading.lexing import BUILTINS
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag
from xrefd_indexer.model import Role

AUTO = terms.builtin("auto")
VOID = terms.builtin("void")
_OPTIONAL = nodes.kind("optional_parameter_declaration")
_PACK = nodes.kind("variadic_parameter_declaration")
_TYPE_PARAMETERS = nodes.kinds(
    "type_parameter_declaration variadic_type_parameter_declaration optional_type_parameter_declaration"
)


class Declarator(Struct, gc=False):
    """In `int *f(char)`, the name is `f`, the type `int*`, and the function `f(char)`."""

    type: str
    name: Node | None = None
    function: Node | None = None
    sizes: Sequence[Node] = ()  # after a qualified name, in whose scope they are yet to be walked


class Parameters(Struct, gc=False):
    types: list[str]
    required: int
    flags: int


class Declarators(Expressions):
    def register_declarators(self) -> None:
        handle = self.handle
        handle("type_identifier template_type namespace_identifier", self.type_name)
        handle("primitive_type", self.primitive)
        handle("sized_type_specifier", self.sized)
        handle("placeholder_type_specifier auto", lambda node: self.children(node) and AUTO)
        handle("decltype", lambda node: terms.type_of(self.short(self.last_child(node)), decays=False))
        handle("dependent_type trailing_return_type", self.last_child)
        handle("type_descriptor", self.type_descriptor)
        handle("parameter_declaration optional_parameter_declaration", self.type_descriptor)

    def type_name(self, node: Node) -> str:
        term, word, position = self.named(node, is_type=True)
        self.use(word, position, READ, term)
        return term

    def primitive(self, node: Node) -> str:
        word = self.text[node.start_byte : node.end_byte]
        return terms.builtin(word) if word in BUILTINS else self.type_name(node)  # the grammar counts `size_t` in

    def sized(self, node: Node) -> str:
        words = self.source(node).split()
        for child in node.named_children:
            if child.kind_id == nodes.TYPE_IDENTIFIER:
                self.type_name(child)
        size = [word for word in words if word in ("char", "short", "long", "double")]
        return terms.builtin(("unsigned " if "unsigned" in words else "") + (" ".join(size) or "int"))

    def type_descriptor(self, node: Node) -> str:
        return self.typed(node).type

    def typed(self, node: Node) -> Declarator:
        """A type with one declarator, perhaps nameless. A function in it is part of the type."""
        type_, const, found = None, False, None
        for child in node.named_children:
            kind = child.kind_id
            if kind == nodes.QUALIFIER:
                const = const or self.text.startswith("const", child.start_byte)
            elif type_ is None and kind not in nodes.SPECIFIERS:
                type_ = self.handlers[kind](child)
            elif type_ is not None and found is None and kind in nodes.DECLARATORS and not self._is_default(child):
                found = self.declarator(child, terms.derived("const", type_) if const else type_)
            elif kind == nodes.INITIALIZER_LIST and type_:
                self.initializer(child, self.short(type_))
            else:
                self.handlers[kind](child)
        if found is None:
            return Declarator(terms.derived("const", type_) if const and type_ else type_ or UNKNOWN)
        return Declarator(self.function_type(found.function, found.type), found.name) if found.function else found

    def _is_default(self, node: Node) -> bool:
        start = node.start_byte
        return "=" in self.text[start - 2 : start] and self.text[start - 1] in "= "

    def declarator(self, node: Node | None, type_: str) -> Declarator:
        function = None
        sizes: tuple[Node, ...] = ()
        while node is not None:
            kind = node.kind_id
            if kind in NAMES or kind == nodes.BINDINGS:
                if kind == nodes.QUALIFIED and node.named_children[-1].kind_id in POINTERS:  # a pointer to a member
                    node, type_ = self.qualifiers(node)[1], UNKNOWN
                    continue
                return Declarator(type_, node, function, sizes)
            parts = node.named_children
            inner = parts[0] if parts else None
            if kind in WRAPPERS:
                node = inner if inner is None or inner.kind_id in nodes.DECLARATORS else parts[-1]
                continue
            if function is not None:
                type_, function = self.function_type(function, type_), None
            if kind in POINTERS:
                type_ = terms.derived("*", type_)
                inner = parts[-1] if parts and parts[-1].kind_id in nodes.DECLARATORS else None
            elif kind in REFERENCES:
                type_ = terms.derived("&&" if self.text.startswith("&&", node.start_byte) else "&", type_)
            elif kind in ARRAYS:
                type_, inner = terms.derived("[]", type_), node.child_by_field_id(nodes.DECLARATOR)
                for part in parts[1:] if inner else parts:
                    if inner and "::" in self.source(inner).partition("[")[0]:
                        sizes += (part,)
                    else:
                        self.walk(part)
            elif kind in FUNCTIONS:
                function, inner = node, node.child_by_field_id(nodes.DECLARATOR)
            elif kind == nodes.VARIADIC_DECLARATOR:
                type_ = terms.derived("...", type_)
            else:
                self.walk(node)
                break
            node = inner
        return Declarator(type_, None, function)

    def deduced(self, type_: str, value: str) -> str:
        """A type that holds `auto`, given the value that it starts with."""
        value = self.short(value)
        for _ in range(type_.count("*")):
            value = terms.operation("*", value)
        return self.short(type_.replace(AUTO, terms.type_of(value, decays="&" not in type_ and "*" not in type_)))

    def function_type(self, function: Node, result: str) -> str:
        state = self.enter()
        parameters = self.parameters(function.child_by_field_id(nodes.PARAMETERS))
        result = self.trailers(function, result)
        self.leave(state)
        return self.short(terms.signature(self.short(result), parameters.types))

    def trailers(self, function: Node, result: str) -> str:
        """Walk what follows a function's parameters. Returns its result, which may stand there."""
        for child in reversed(function.named_children):
            kind = child.kind_id
            if kind == nodes.PARAMETER_LIST:
                break
            term = self.handlers[kind](child)
            if kind == nodes.TRAILING_RETURN:
                result = term
        return result

    def parameters(self, node: Node | None, *, named: bool = False) -> Parameters:
        """Declare parameters in the current block."""
        if node is None:
            return Parameters([], 0, 0)
        types, required, flags = [], 0, 0
        for child in node.named_children:
            kind = child.kind_id
            if kind == nodes.ERROR:
                self.wreckage(child)
                continue
            lone = named and child.named_child_count == 1 and child.named_children[0].kind_id == nodes.TYPE_IDENTIFIER
            found = Declarator(UNKNOWN, child.named_children[0]) if lone else self.typed(child)
            type_ = self.short(found.type)
            if found.name is not None and found.name.kind_id in nodes.WORDS:
                self.declare_local(
                    self.source(found.name), found.name.start_byte, Role.PARAMETER, terms.value_of(type_)
                )
            types.append(type_)
            if kind == _PACK:
                flags = Flag.VARIADIC
            elif kind != _OPTIONAL:
                required = len(types)
        if "..." in self.text[max(node.start_byte, node.end_byte - 6) : node.end_byte]:
            flags = Flag.VARIADIC
        return Parameters([], 0, 0) if types == [VOID] else Parameters(types, required, flags)

    def template_parameters(self, node: Node | None) -> list[str]:
        """Declare a template's parameters in the current block."""
        packed = []
        for child in node.named_children if node else ():
            name: Node | None
            if child.type == "template_template_parameter_declaration":
                child = child.named_children[-1]
            if child.kind_id in _TYPE_PARAMETERS:
                default = self.walk(child.child_by_field_id(nodes.DEFAULT_TYPE))
                name = child.named_children[0] if child.named_child_count else None
                if child.child_by_field_id(nodes.DEFAULT_TYPE):
                    name = child.child_by_field_id(nodes.NAME)
            else:
                type_ = self.walk(child.child_by_field_id(nodes.TYPE))
                name = self.declarator(child.child_by_field_id(nodes.DECLARATOR), type_).name
                default = self.walk(child.child_by_field_id(nodes.DEFAULT_VALUE))
            word = self.source(name) if name and name.kind_id in nodes.WORDS else ""
            if name and word:
                self.declare_local(word, name.start_byte, Role.PARAMETER, terms.parameter(word))
            packed.append(terms.template_parameter(word, self.short(default), pack="variadic" in child.type))
        return packed
