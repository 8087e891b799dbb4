"""Variables, functions and aliases."""

from __future__ import annotations

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.declarators import AUTO, Declarator, Declarators
from xrefd_indexer.languages.cpp.extraction.nodes import INIT_DECLARATOR, INITIALIZER_LIST, NAMES, SPECIFIERS, WORDS
from xrefd_indexer.languages.cpp.extraction.walker import CALL, READ, WRITE, Place, Where
from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.neighbours import following
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag, ScopeKind
from xrefd_indexer.model import Kind, Role
from xrefd_indexer.text import WORD

STATIC, EXTERN, CONST, FRIEND = Flag.STATIC, Flag.EXTERN, Flag.CONST, Flag.FRIEND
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


class Declarations(Declarators):
    friend = False  # whether the next declaration is a friend
    specialising = False  # whether it follows `template <>`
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
            if found.function is not None and (_has_body(node, after) or not self._constructs(found)):
                self.use(word, position, READ, plain)
                self.function(node, found, flags, template, after, typed=specifier is not None)
                if _has_body(node, after):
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
        """Whether, in a block, `T a(b);` is a variable. Only a parameter with a name or a keyword says that it is not."""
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

    def deduced(self, type_: str, value: str) -> str:
        """A type that holds `auto`, given the value that it starts with."""
        value = self.short(value)
        if "*" in type_:
            return self.short(type_.replace(AUTO, terms.type_of(terms.operation("*", value), decays=False)))
        return self.short(type_.replace(AUTO, terms.type_of(value, decays="&" not in type_)))

    def bindings(self, node: Node, type_: str) -> None:
        for number, name in enumerate(node.named_children):
            part = terms.operation("get", terms.value_of(type_), terms.literal(str(number)))
            self.declare_local(self.word(name), name.start_byte, Role.LOCAL, part)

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
        defines = _has_body(node, rest)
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


def _has_body(node: Node, after: list[Node]) -> bool:
    return node.kind_id == nodes.FUNCTION_DEFINITION or (bool(after) and after[0].kind_id == INITIALIZER_LIST)


_CONST_TYPES = (terms.derived("const", "")[:-1], terms.derived("[]", terms.derived("const", ""))[:-2])
