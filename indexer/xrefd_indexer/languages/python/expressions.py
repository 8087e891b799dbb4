"""Walks expressions and assignment targets: records their names, and returns them in the form of `model`."""

from __future__ import annotations

import re
from collections.abc import Callable

from tree_sitter import Node

from xrefd_indexer.languages.python.model import KEEPS_ARGUMENTS, Assignment, Form, Op, ScopeKind, Trait, Use, last_name
from xrefd_indexer.languages.python.recorder import Recorder
from xrefd_indexer.languages.python.syntax import kind, parse_span
from xrefd_indexer.languages.scanning import TOO_DEEP
from xrefd_indexer.limits import MAX_NESTING
from xrefd_indexer.model import Role
from xrefd_indexer.text import as_ascii

READ, WRITE, CALL, BASE = Role.READ.value, Role.WRITE.value, Role.CALL.value, Role.BASE.value
UNKNOWN = Op.UNKNOWN
_NUMBERS = re.compile(r"[][(),\s\d.+-]*+")  # a display with no name in it, which need not be walked
_MAX_LENGTH = 600  # of an expression that is kept
_MAX_ITEMS = 6  # of a display that say what it holds


def kinds(names: str) -> frozenset[int]:
    return frozenset(map(kind, names.split()))


IDENTIFIER, ATTRIBUTE, STRING, INTEGER = kind("identifier"), kind("attribute"), kind("string"), kind("integer")
KEYWORD_ARGUMENT = kind("keyword_argument")
_ARGUMENTS, _PAIR, _SLICE = kind("argument_list"), kind("pair"), kind("slice")
_FOR, _INTERPOLATION, _TYPE_ARGUMENTS = kind("for_in_clause"), kind("interpolation"), kind("type_parameter")
_STATEMENT = kind("expression_statement")
EXTRAS = kinds("comment line_continuation")
_LEAVES = dict.fromkeys(kinds("integer float true false ellipsis") | EXTRAS, Op.LITERAL) | {kind("none"): Op.NONE}
_SEQUENCES = kinds("pattern_list tuple_pattern list_pattern tuple list expression_list")
_SPLATS = kinds("list_splat_pattern list_splat")
_WRAPPERS = kinds("parenthesized_expression as_pattern_target")


def parts(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.kind_id not in EXTRAS]


def either(values: list[str]) -> str:
    first, *others = dict.fromkeys(values or [UNKNOWN])
    return first + "".join(f" {value} {Op.EITHER}" for value in others)


class ExpressionWalker(Recorder):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text
        self.source = as_ascii(text).encode()
        self.depth = 0
        self.annotating = False
        self.handlers: dict[int, Callable[[Node, str], str]] = {}
        self.handle("attribute member_type", self._attribute)
        self.handle("call", self._call)
        self.handle("string", self._string)
        self.handle("concatenated_string", self._strings)
        self.handle("subscript generic_type", self._subscript)
        self.handle("parenthesized_expression await type", self._wrapped)
        self.handle("binary_operator", self._binary)
        self.handle("boolean_operator union_type", self._alternatives)
        self.handle("conditional_expression", self._conditional)
        self.handle("list set", self._list)
        self.handle("tuple expression_list", self._tuple)
        self.handle("dictionary", self._dictionary)
        self.handle("pair", self._pair)
        self.handle("named_expression", self._walrus)
        self.handle("yield", self._yield)
        self.handle(
            "list_comprehension set_comprehension dictionary_comprehension generator_expression", self._comprehension
        )

    def handle(self, names: str, handler: Callable[[Node, str], str]) -> None:
        self.handlers.update(dict.fromkeys(kinds(names), handler))

    def spelling(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def visit(self, node: Node, role: str = READ) -> str:
        node_kind = node.kind_id
        if node_kind == IDENTIFIER:
            start = node.start_byte
            if not (name := self.text[start : node.end_byte]):
                return UNKNOWN
            frame = self.frame
            version = frame.live.get(name, "")
            self.occur(name, start, role, frame.prefix + version)
            return name + version
        if node_kind in _LEAVES:
            return _LEAVES[node_kind]
        if self.depth >= MAX_NESTING:
            return self.too_deep()
        self.depth += 1
        value = self.handlers.get(node_kind, self.children)(node, role)
        self.depth -= 1
        return value if len(value) < _MAX_LENGTH else UNKNOWN

    def too_deep(self) -> str:
        self.facts.problem = TOO_DEEP
        return UNKNOWN

    def children(self, node: Node, role: str = READ) -> str:
        visit = self.visit
        for child in node.named_children:
            if child.kind_id == _STATEMENT:  # the commonest wrapper, spared a visit of its own
                for expression in child.named_children:
                    visit(expression)
            else:
                visit(child)
        return UNKNOWN

    def annotation(self, node: Node) -> str:
        """The value that an annotation promises."""
        outer, self.annotating = self.annotating, True
        value = self.visit(node)
        self.annotating = outer
        return f"{value} {Op.INSTANCE}"

    def use(self, node: Node, role: str, use: str, subject: str) -> str:
        """Records a name that is looked up in another expression, and returns it."""
        start = node.start_byte
        if name := self.text[start : node.end_byte]:
            self.occur(name, start, role, f"{self.frame.prefix}{use}{subject}")
        return name

    def _attribute(self, node: Node, role: str) -> str:
        children = node.named_children
        receiver = self.visit(children[0])
        return f"{receiver} .{self.use(children[-1], role, Use.MEMBER, receiver)}"

    def _call(self, node: Node, role: str) -> str:
        children = node.named_children
        callee, arguments = self.visit(children[0], CALL), children[-1]
        annotating, self.annotating = self.annotating, False
        values = self.arguments(arguments, callee) if arguments.kind_id == _ARGUMENTS else [self.visit(arguments)]
        self.annotating = annotating
        if values and last_name(callee) in KEEPS_ARGUMENTS:
            return f"{callee} {' '.join(values)} {Op.CALL}{len(values)}"
        return f"{callee} {Op.CALL}"

    def arguments(self, node: Node, callee: str, role: str = READ) -> list[str]:
        """Returns the positional ones."""
        values = []
        for argument in node.named_children:
            argument_kind = argument.kind_id
            if argument_kind == KEYWORD_ARGUMENT:
                children = argument.named_children
                self.use(children[0], READ, Use.KEYWORD, callee)
                self.visit(children[-1])
            elif argument_kind not in EXTRAS:
                values.append(self.visit(argument, role))
        return values

    def _string(self, node: Node, role: str) -> str:
        if self.text[node.start_byte] not in "\"'":
            for child in node.named_children:
                if child.kind_id == _INTERPOLATION:
                    self.visit(child)
        elif self.annotating and node.named_child_count == 3:
            content = node.named_children[1]
            root = parse_span(self.source, content.start_byte, content.end_byte)
            if not root.has_error and [child.type for child in root.children] == ["expression_statement"]:
                return self.visit(root.children[0].children[0])
        return Op.LITERAL

    def _strings(self, node: Node, role: str) -> str:
        self.children(node)
        return Op.LITERAL

    def _subscript(self, node: Node, role: str) -> str:
        first, *indices = parts(node)
        value = self.visit(first, role if role == BASE else READ)
        if not indices:
            return UNKNOWN
        if indices[0].kind_id == _TYPE_ARGUMENTS:
            indices = parts(indices[0])
        annotating = self.annotating
        types = {"Literal": 0, "Annotated": 1}.get(last_name(value), len(indices)) if annotating else 0
        arguments = []
        for position, index in enumerate(indices):
            self.annotating = position < types
            arguments.append(self.visit(index))
        self.annotating = annotating
        if len(indices) == 1 and indices[0].kind_id == _SLICE:
            return value
        if len(indices) == 1 and indices[0].kind_id == INTEGER:
            return f"{value} {Op.ITEM}{self.spelling(indices[0])}"
        if arguments and (annotating or self.frame.number == 0):
            return f"{value} {' '.join(arguments)} {Op.SPECIALISE}{len(arguments)}"
        return f"{value} {Op.ITEM}"

    def _wrapped(self, node: Node, role: str) -> str:
        value = UNKNOWN
        for child in parts(node):
            value = self.visit(child, role)
        return value

    def _operands(self, node: Node) -> list[Node]:
        """Those of a chain of one kind of operator, which may be far longer than anything is nested."""
        operands, chained = [], node.kind_id
        while node.kind_id == chained:
            children = node.named_children
            operands += children[:0:-1]
            node = children[0]
        return [node, *(operand for operand in reversed(operands) if operand.kind_id not in EXTRAS)]

    def _binary(self, node: Node, role: str) -> str:
        values = [self.visit(operand) for operand in self._operands(node)]
        if (self.annotating or self.frame.number == 0) and node.children[1].type == "|":
            return either(values)
        return Op.LITERAL if values[0] == Op.LITERAL and node.children[1].type == "%" else UNKNOWN

    def _alternatives(self, node: Node, role: str) -> str:
        return either([self.visit(operand) for operand in self._operands(node)])

    def _conditional(self, node: Node, role: str) -> str:
        values = [self.visit(child, role if i != 1 else READ) for i, child in enumerate(parts(node))]
        return either(values[::2])

    def _items(self, node: Node) -> list[str]:
        if _NUMBERS.fullmatch(self.text, node.start_byte, node.end_byte):
            return [Op.LITERAL] * node.named_child_count
        visit = self.visit
        return [visit(child) for child in node.named_children if child.kind_id not in EXTRAS]

    def _list(self, node: Node, role: str) -> str:
        return f"{_any_of(self._items(node))} {Op.LIST}"

    def _tuple(self, node: Node, role: str) -> str:
        items = self._items(node)
        if 0 < len(items) <= _MAX_ITEMS and not any(child.kind_id in _SPLATS for child in node.named_children):
            return f"{' '.join(items)} {Op.TUPLE}{len(items)}"
        return f"{_any_of(items)} {Op.LIST}"

    def _dictionary(self, node: Node, role: str) -> str:
        return _any_of(self._items(node) or [f"{UNKNOWN} {UNKNOWN} {Op.DICT}"])

    def _pair(self, node: Node, role: str) -> str:
        children = node.named_children
        return f"{self.visit(children[0])} {self.visit(children[-1])} {Op.DICT}"

    def _comprehension(self, node: Node, role: str) -> str:
        outer = self.frame
        body, *clauses = parts(node)
        for clause in clauses:
            if clause.kind_id != _FOR:
                self.visit(clause)
                continue
            target, *sources = parts(clause)
            source = either([self.visit(source) for source in sources])
            if self.frame is outer:
                self.enter(ScopeKind.COMPREHENSION)
                source = f"{Op.WITHIN}{outer.number} {source}"
            self.target(target, f"{source} {Op.ITERATE}")
        value = f"{Op.WITHIN}{self.frame.number} {self.visit(body)} {Op.WITHIN}{outer.number}"
        self.frame = outer
        return value if body.kind_id == _PAIR else f"{value} {Op.LIST}"

    def _walrus(self, node: Node, role: str) -> str:
        children, inner = node.named_children, self.frame
        value = self.visit(children[-1])
        while self.frame.scope.kind == ScopeKind.COMPREHENSION and self.frame.parent:
            self.frame = self.frame.parent
        self.target(children[0], f"{Op.WITHIN}{inner.number} {value}")
        self.frame = inner
        return value

    def _yield(self, node: Node, role: str) -> str:
        value, frame = self._wrapped(node, READ), self.frame
        if frame.scope.kind == ScopeKind.FUNCTION and not frame.annotated:
            if Trait.GENERATOR not in frame.scope.traits:
                frame.scope.traits += Trait.GENERATOR
                frame.scope.results.clear()
            delegates = node.child_count > 1 and node.children[1].type == "from"
            frame.scope.results.append(f"{value} {Op.ITERATE}" if delegates else value)
        return UNKNOWN

    def target(self, node: Node, value: str, extent: range | None = None) -> None:
        """Walks what is assigned to."""
        node_kind = node.kind_id
        if node_kind == IDENTIFIER:
            if name := self.spelling(node):
                self.assign(name, node.start_byte, Form.VARIABLE, value, extent)
        elif node_kind == ATTRIBUTE:
            self._attribute_target(node, value)
        elif self.depth >= MAX_NESTING:
            self.too_deep()
        elif node_kind in _SEQUENCES or node_kind in _SPLATS or node_kind in _WRAPPERS:
            self.depth += 1
            items, known = parts(node), True
            for position, item in enumerate(items):
                known = known and item.kind_id not in _SPLATS
                unpacked = f"{value} {Op.ITERATE}{position if known else ''}"
                self.target(item, unpacked if node_kind in _SEQUENCES else self._packed(node, value))
            self.depth -= 1
        else:
            self.visit(node, WRITE)

    def _packed(self, node: Node, value: str) -> str:
        return f"{value} {Op.LIST}" if node.kind_id in _SPLATS else value

    def _attribute_target(self, node: Node, value: str) -> None:
        children, method = node.named_children, self.frame.receiver
        receiver, name = self.visit(children[0]), self.spelling(children[-1])
        if method and name and children[0].kind_id == IDENTIFIER and self.spelling(children[0]) == method.name:
            assignment = Assignment(children[-1].start_byte, Form.ATTRIBUTE, value)
            self.assign_in(method.owner, name, assignment, f"{self.frame.prefix}{Use.MEMBER}{receiver}")
        else:
            self.use(children[-1], WRITE, Use.MEMBER, receiver)


def _any_of(items: list[str]) -> str:
    distinct = list(dict.fromkeys(items))
    if len(distinct) == 1:
        return distinct[0]
    return either(distinct if len(distinct) <= _MAX_ITEMS else [*distinct[:_MAX_ITEMS], UNKNOWN])
