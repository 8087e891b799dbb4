"""Extracts the facts of a Python file, in one walk of its tree."""

from __future__ import annotations

import re

from msgspec import Struct
from tree_sitter import Node

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.python.expressions import (
    BASE,
    CALL,
    IDENTIFIER,
    READ,
    STRING,
    UNKNOWN,
    WRITE,
    ExpressionWalker,
    either,
    kinds,
    parts,
)
from xrefd_indexer.languages.python.model import Form, Op, ScopeKind, Trait, Use, last_name
from xrefd_indexer.languages.python.recorder import Frame, Receiver, Versions
from xrefd_indexer.languages.python.syntax import kind, parse

_AS, _BLOCK, _ELSE = kind("as_pattern"), kind("block"), kind("else_clause")
_ALIASED, _DOTTED = kind("aliased_import"), kind("dotted_name")
_DEFINITIONS = kinds("function_definition class_definition")
_JUMPS = kinds("return_statement raise_statement")
_DISPLAYS = kinds("list tuple expression_list")
_ISINSTANCE = re.compile(r"(not )?isinstance\((\w+), *(?:([\w.]+)|\(([\w., \n]+)\))\)(?:$|\s+(and|or)\b)")
_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})


class _Parameter(Struct):
    name: str
    offset: int
    form: str
    value: str
    variadic: bool


def extract(text: str) -> FactsBuilder:
    walker = _StatementWalker(text)
    walker.children(parse(walker.source))
    return walker.finish()


class _StatementWalker(ExpressionWalker):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._decorators: list[str] = []
        self._decorated_from: int | None = None
        self._exports_are_plain = True
        self.handle("assignment", self._assignment)
        self.handle("augmented_assignment", self._augmented_assignment)
        self.handle("decorated_definition", self._decorated)
        self.handle("function_definition lambda", self._function)
        self.handle("class_definition", self._class)
        self.handle("type_alias_statement", self._type_alias)
        self.handle("return_statement", self._return)
        self.handle("delete_statement", self._delete)
        self.handle("global_statement nonlocal_statement", self._global)
        self.handle("import_statement", self._import)
        self.handle("import_from_statement future_import_statement", self._import_from)
        self.handle("if_statement", self._if)
        self.handle("assert_statement", self._assert)
        self.handle("for_statement while_statement", self._loop)
        self.handle("try_statement", self._try)
        self.handle("with_item", self._with_item)
        self.handle("case_clause", self._case)
        self.handle("case_pattern", self._wrapped)
        self.handle("dotted_name", self._pattern_name)
        self.handle("class_pattern", self._class_pattern)
        self.handle("as_pattern splat_pattern", self._capture)

    def finish(self) -> FactsBuilder:
        exports = self.frames[0].live.get("__all__")
        if not self._exports_are_plain or (exports and re.search(r"^__all__\.", self.text, re.MULTILINE)):
            self.frames[0].scope.exports = None
        self.handlers.clear()  # they refer back to the walker, which would wait for the cycle collector
        return super().finish()

    # Assignments

    def _assignment(self, node: Node, role: str) -> str:
        left, right = node.named_children[0], node.child_by_field_name("right")
        value = self.visit(right) if right else UNKNOWN
        if (annotation := node.child_by_field_name("type")) is not None:
            promised = self.annotation(annotation)
            value = value if last_name(promised[:-2]) in ("Final", "TypeAlias", "ClassVar") else promised
        if self.frame.scope.kind == ScopeKind.FUNCTION:
            self.target(left, value)
        else:
            self.target(left, value, range(node.start_byte, node.end_byte))
            self._note_exports(left, right)
        return value

    def _augmented_assignment(self, node: Node, role: str) -> str:
        children = node.named_children
        value = self.visit(children[-1])
        if children[0].kind_id == IDENTIFIER and self.frame.live.get(name := self.spelling(children[0])):
            self.target(children[0], name + self.frame.live[name] if value != UNKNOWN else UNKNOWN)
        else:
            self.visit(children[0], WRITE)
        self._note_exports(children[0], children[-1])
        return UNKNOWN

    def _note_exports(self, left: Node, right: Node | None) -> None:
        if self.frame.number == 0 and right and self.spelling(left) == "__all__":
            items = parts(right)
            if right.kind_id in _DISPLAYS and all(item.kind_id == STRING for item in items):
                scope = self.frame.scope
                scope.exports = [*(scope.exports or []), *(self.spelling(item).strip("\"'") for item in items)]
            else:
                self._exports_are_plain = False

    def _delete(self, node: Node, role: str) -> str:
        for child in parts(node):
            for target in parts(child) if child.kind_id in _DISPLAYS else [child]:
                self.visit(target, WRITE)
        return UNKNOWN

    def _global(self, node: Node, role: str) -> str:
        frame, is_global = self.frame, node.type == "global_statement"
        for child in parts(node):
            if frame.number and (name := self.spelling(child)):
                frame.owners[name] = self.frames[0] if is_global else None
                if is_global:
                    frame.scope.globals.append(name)
            self.visit(child)
        return UNKNOWN

    # Definitions

    def _decorated(self, node: Node, role: str) -> str:
        *decorators, definition = parts(node)
        names = [last_name(self.visit(child, CALL)) for decorator in decorators for child in parts(decorator)]
        if definition.kind_id in _DEFINITIONS:
            self._decorators, self._decorated_from = names, node.start_byte
        return self.visit(definition)

    def _extent(self, node: Node) -> range:
        start, self._decorated_from = self._decorated_from, None
        return range(node.start_byte if start is None else start, node.end_byte)

    def _function(self, node: Node, role: str) -> str:
        outer, extent, field = self.frame, self._extent(node), node.child_by_field_name
        decorators, self._decorators = self._decorators, []
        name_node, body, returns = field("name"), field("body"), field("return_type")
        name = self.spelling(name_node) if name_node else ""
        header = self._type_parameters(field("type_parameters"))
        parameters = self._parameters(field("parameters"))
        result = f"{Op.WITHIN}{header.number} {self.annotation(returns)}" if returns else ""
        frame = self.enter(ScopeKind.FUNCTION, name)
        if frame.receiver and any(frame.receiver.name == parameter.name for parameter in parameters):
            frame.receiver = None
        is_method = outer.scope.kind == ScopeKind.CLASS and "staticmethod" not in decorators
        if is_method and parameters and not parameters[0].variadic:
            frame.receiver = Receiver(parameters[0].name, outer)
            of_class = "classmethod" in decorators or name in _CLASS_METHODS
            parameters[0].form = Form.POSITIONAL
            parameters[0].value = f"{Op.SELF}{outer.number}" + (f" {Op.CLASS}" if of_class else "")
        for parameter in parameters:
            self.assign(parameter.name, parameter.offset, parameter.form, parameter.value)
        if any(decorator.endswith("property") or decorator in ("setter", "deleter") for decorator in decorators):
            frame.scope.traits = Trait.PROPERTY
        if result:
            frame.annotated = True
            frame.scope.results.append(result)
        if body and name_node:
            self.children(body)
        elif body:
            frame.scope.results.append(self.visit(body))
        return self._close(outer, frame, name_node, Form.FUNCTION, extent)

    def _parameters(self, node: Node | None) -> list[_Parameter]:
        found: list[_Parameter] = []
        for child in parts(node) if node else ():
            value, name = UNKNOWN, child
            if child.kind_id != IDENTIFIER:
                if child.type == "positional_separator":
                    for parameter in found:
                        parameter.form = Form.POSITIONAL
                if default := child.child_by_field_name("value"):
                    value = either([self.visit(default), UNKNOWN])
                if annotation := child.child_by_field_name("type"):
                    value = self.annotation(annotation)
                while name.kind_id != IDENTIFIER and name.named_child_count:
                    name = name.named_children[0]
                if name.kind_id != IDENTIFIER or name.start_byte == name.end_byte:
                    continue
                stars = self.text.count("*", child.start_byte, name.start_byte)
                value = (value, f"{value} {Op.LIST}", f"{Op.LITERAL} {value} {Op.DICT}")[min(stars, 2)]
                if value.strip("?!-|+{ "):
                    value = f"{Op.WITHIN}{self.frame.number} {value}"
            variadic = self.text[child.start_byte] == "*"
            form = Form.POSITIONAL if variadic else Form.PARAMETER
            found.append(_Parameter(self.spelling(name), name.start_byte, form, value, variadic))
        return found

    def _class(self, node: Node, role: str) -> str:
        outer, extent, field = self.frame, self._extent(node), node.child_by_field_name
        self._decorators = []
        name_node, superclasses, body = field("name"), field("superclasses"), field("body")
        self._type_parameters(field("type_parameters"))
        bases = self.arguments(superclasses, Op.LITERAL, BASE) if superclasses else []
        frame = self.enter(ScopeKind.CLASS, self.spelling(name_node) if name_node else "")
        frame.scope.results = bases
        if body:
            self.children(body)
        return self._close(outer, frame, name_node, Form.CLASS, extent)

    def _close(self, outer: Frame, frame: Frame, name: Node | None, form: str, extent: range) -> str:
        self.frame, value = outer, f"{Op.SCOPE}{frame.number}"
        if name and frame.scope.name:
            self.assign(frame.scope.name, name.start_byte, form, value, extent)
        return value

    def _type_parameters(self, node: Node | None) -> Frame:
        """Enters the scope that they open, if there are any."""
        if node:
            self.enter(ScopeKind.TYPE_PARAMETERS)
            for parameter in parts(node):
                bounds: list[Node] = []
                while parameter.kind_id != IDENTIFIER and (children := parts(parameter)):
                    parameter = children[0]
                    bounds += children[1:]
                self.target(parameter, either([self.visit(bound) for bound in bounds]))
        return self.frame

    def _type_alias(self, node: Node, role: str) -> str:
        outer, children = self.frame, parts(node)
        name = parts(children[0])[0]
        if name.type == "generic_type":
            name, *parameters = parts(name)
            self._type_parameters(parameters[0])
        value = f"{Op.WITHIN}{self.frame.number} {self.annotation(children[-1]).removesuffix(' ' + Op.INSTANCE)}"
        self.frame = outer
        self.target(name, value, range(node.start_byte, node.end_byte))
        return UNKNOWN

    def _return(self, node: Node, role: str) -> str:
        frame, value = self.frame, self._wrapped(node, READ)
        scope = frame.scope
        tells = scope.kind == ScopeKind.FUNCTION and not frame.annotated and Trait.GENERATOR not in scope.traits
        if tells and node.named_child_count and value not in scope.results[-8:]:
            scope.results.append(value)
        return UNKNOWN

    # Imports

    def _module(self, node: Node) -> str:
        """Records the parts of a module's name, and returns the whole."""
        module = ""
        for part in parts(node) if node.type == "relative_import" else [node]:
            if part.kind_id != _DOTTED:
                module = "." * self.spelling(part).count(".")
                continue
            for position, word in enumerate(parts(part)):
                module += ("." if position else "") + self.spelling(word)
                self.use(word, READ, Use.MODULE, module)
        return module

    def _import(self, node: Node, role: str) -> str:
        for child in parts(node):
            words = parts(child)
            if child.kind_id == _ALIASED:
                self._alias(words[-1], Op.MODULE + self._module(words[0]))
            elif child.kind_id == _DOTTED:
                top = self._module(child).partition(".")[0]
                self.introduce(top, child.start_byte, Form.IMPORT, Op.MODULE + top)
        return UNKNOWN

    def _import_from(self, node: Node, role: str) -> str:
        source = node.child_by_field_name("module_name")
        module = Op.MODULE + (self._module(source) if source else "__future__")
        for child in parts(node)[1 if source else 0 :]:
            words = parts(child)
            if child.kind_id in (_ALIASED, _DOTTED):
                word = words[0] if child.kind_id == _DOTTED else parts(words[0])[0]
                name = self.use(word, READ, Use.IMPORTED, module)
                if child.kind_id == _ALIASED:
                    self._alias(words[-1], f"{module} {Op.IMPORTED}{name}")
                elif source:
                    self.introduce(name, word.start_byte, Form.IMPORT, f"{module} {Op.IMPORTED}{name}")
            elif child.type == "wildcard_import":
                self.frames[0].scope.results.append(module)
        return UNKNOWN

    def _alias(self, node: Node, value: str) -> None:
        self.introduce(self.spelling(node), node.start_byte, Form.IMPORT, value)
        self.visit(node)

    # Control flow

    def _if(self, node: Node, role: str) -> str:
        frame, branches = self.frame, list[Versions]()
        clauses = [node, *node.children_by_field_name("alternative")]
        otherwise: Versions = {}
        for clause in clauses:
            condition = clause.child_by_field_name("condition")
            body = clause.child_by_field_name("consequence" if condition else "body")
            if condition:
                self.visit(condition)
            outer = frame.begin_branch()
            if condition:
                self._narrow(condition, holds=True)
            self._branch(body, outer, branches)
            if condition and len(clauses) == 1:
                outer = frame.begin_branch()
                self._narrow(condition, holds=False)
                otherwise = frame.end_branch(outer)
        frame.join(branches if clauses[-1].kind_id == _ELSE else [*branches, otherwise])
        return UNKNOWN

    def _branch(self, body: Node | None, outer: Versions, branches: list[Versions]) -> None:
        """Walks a branch that has begun, and keeps its versions unless it leaves the function."""
        statements = parts(body) if body else []
        for statement in statements:
            self.visit(statement)
        changed = self.frame.end_branch(outer)
        if not statements or statements[-1].kind_id not in _JUMPS:
            branches.append(changed)

    def _assert(self, node: Node, role: str) -> str:
        self.children(node)
        for condition in parts(node)[:1]:
            self._narrow(condition, holds=True)
        return UNKNOWN

    def _narrow(self, condition: Node, *, holds: bool) -> None:
        match = _ISINSTANCE.match(self.text, condition.start_byte, condition.end_byte)
        if not match or bool(match[1]) == holds:
            return
        if match[5] and (match[5] != ("and" if holds else "or") or (" or " in self.spelling(condition) and holds)):
            return
        classes = (match[3] or match[4]).replace(",", " ").split()
        if all(word.isidentifier() for name in classes for word in name.split(".")):
            self.frame.narrow(match[2], either([name.replace(".", " .") for name in classes]))

    def _loop(self, node: Node, role: str) -> str:
        field = node.child_by_field_name
        source, target = field("right") or field("condition"), field("left")
        value = self.visit(source) if source else UNKNOWN
        outer = self.frame.begin_branch()
        if target:
            self.target(target, f"{value} {Op.ITERATE}")
        if body := field("body"):
            self.children(body)
        self.frame.join([{}, self.frame.end_branch(outer)])
        if alternative := field("alternative"):
            outer = self.frame.begin_branch()
            self.children(alternative)
            self.frame.join([{}, self.frame.end_branch(outer)])
        return UNKNOWN

    def _try(self, node: Node, role: str) -> str:
        frame, branches = self.frame, [Versions()]
        for clause in parts(node):
            if clause.type != "except_clause":
                frame.join(branches)
                branches = [Versions()]
                self.children(clause)
                continue
            outer, children = frame.begin_branch(), parts(clause)
            caught = [child for child in children if child.kind_id != _BLOCK]
            if len(caught) == 1 and caught[0].kind_id == _AS:
                caught = parts(caught[0])
                self.target(caught[-1], f"{self.visit(caught[0])} {Op.INSTANCE}")
            else:
                for child in caught:
                    self.visit(child)
            self._branch(children[-1] if children and children[-1].kind_id == _BLOCK else None, outer, branches)
        frame.join(branches)
        return UNKNOWN

    def _with_item(self, node: Node, role: str) -> str:
        for child in parts(node):
            while child.type == "parenthesized_expression" and len(inner := parts(child)) == 1:
                child = inner[0]
            if child.kind_id == _AS:
                children = parts(child)
                self.target(children[-1], f"{self.visit(children[0])} {Op.ENTER}")
            else:
                self.visit(child)
        return UNKNOWN

    # Patterns

    def _case(self, node: Node, role: str) -> str:
        outer = self.frame.begin_branch()
        self.children(node)
        self.frame.join([{}, self.frame.end_branch(outer)])
        return UNKNOWN

    def _dotted(self, node: Node) -> str:
        first, *others = parts(node)
        value = self.visit(first)
        for word in others:
            value = f"{value} {Op.ATTRIBUTE}{self.use(word, READ, Use.MEMBER, value)}"
        return value

    def _pattern_name(self, node: Node, role: str) -> str:
        return self._capture(node, role) if node.named_child_count == 1 else self._dotted(node)

    def _class_pattern(self, node: Node, role: str) -> str:
        name, *arguments = parts(node)
        instance = f"{self._dotted(name)} {Op.INSTANCE}"
        for argument in arguments:
            for pattern in parts(argument):
                if pattern.type == "keyword_pattern":
                    keyword, *values = parts(pattern)
                    self.use(keyword, READ, Use.MEMBER, instance)
                    for value in values:
                        self.visit(value)
                else:
                    self.visit(pattern)
        return instance

    def _capture(self, node: Node, role: str) -> str:
        children = parts(node)
        values = [self.visit(child) for child in children[:-1]]
        for name in children[-1:]:
            self.target(name, either(values))
        return UNKNOWN
