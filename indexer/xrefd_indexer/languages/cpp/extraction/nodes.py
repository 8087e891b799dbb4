"""tree-sitter's C++ grammar: the numbers of its node kinds and fields, and a parser for parts of a buffer."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Range

_GRAMMAR = Language(tree_sitter_cpp.language())
_local = threading.local()


def kind(name: str) -> int:
    number = _GRAMMAR.id_for_node_kind(name, True)
    assert number is not None, name
    return number


@cache
def kinds(names: str) -> frozenset[int]:
    return frozenset(map(kind, names.split()))


def _field(name: str) -> int:
    number = _GRAMMAR.field_id_for_name(name)
    assert number is not None, name
    return number


def parse(buffer: bytes, spans: Iterable[tuple[int, int]]) -> Node:
    """Parse some spans of a buffer as if they were one text. Nodes keep the buffer's offsets."""
    if not hasattr(_local, "parser"):
        _local.parser = Parser(_GRAMMAR)
    parser: Parser = _local.parser
    parser.included_ranges = [Range((0, start), (0, end), start, end) for start, end in spans]
    return parser.parse(buffer).root_node


ERROR = kind("ERROR")
IDENTIFIER = kind("identifier")
TYPE_IDENTIFIER = kind("type_identifier")
FIELD_IDENTIFIER = kind("field_identifier")
QUALIFIED = kind("qualified_identifier")
DEPENDENT_NAME = kind("dependent_name")
DESTRUCTOR = kind("destructor_name")
OPERATOR = kind("operator_name")
OPERATOR_CAST = kind("operator_cast")
FIELD_EXPRESSION = kind("field_expression")
CALL = kind("call_expression")
PARENTHESIZED = kind("parenthesized_expression")
ARGUMENTS = kind("argument_list")
INITIALIZER_LIST = kind("initializer_list")
INITIALIZER_PAIR = kind("initializer_pair")
FIELD_DESIGNATOR = kind("field_designator")
NUMBER = kind("number_literal")
INIT_DECLARATOR = kind("init_declarator")
BINDINGS = kind("structured_binding_declarator")
QUALIFIER = kind("type_qualifier")
PRIMITIVE = kind("primitive_type")
TYPE_DESCRIPTOR = kind("type_descriptor")
TRAILING_RETURN = kind("trailing_return_type")
COMPOUND = kind("compound_statement")
BASES = kind("base_class_clause")
ENUM = kind("enum_specifier")
PARAMETER = kind("parameter_declaration")
PARAMETER_LIST = kind("parameter_list")
VARIADIC_DECLARATOR = kind("variadic_declarator")
FUNCTION_DEFINITION = kind("function_definition")

WORDS = kinds("identifier type_identifier field_identifier namespace_identifier primitive_type")
TEMPLATED = kinds("template_type template_function template_method")
NAMES = WORDS | TEMPLATED | {QUALIFIED, DEPENDENT_NAME, DESTRUCTOR, OPERATOR, OPERATOR_CAST}
TAGGED = kinds("class_specifier struct_specifier union_specifier enum_specifier")
POINTERS = kinds("pointer_declarator abstract_pointer_declarator pointer_type_declarator")
REFERENCES = kinds("reference_declarator abstract_reference_declarator")
ARRAYS = kinds("array_declarator abstract_array_declarator")
FUNCTIONS = kinds("function_declarator abstract_function_declarator")
WRAPPERS = kinds("parenthesized_declarator abstract_parenthesized_declarator attributed_declarator")
DECLARATORS = POINTERS | REFERENCES | ARRAYS | FUNCTIONS | WRAPPERS | NAMES | {BINDINGS, VARIADIC_DECLARATOR}
SPECIFIERS = kinds("storage_class_specifier type_qualifier explicit_function_specifier")

ARGUMENT = _field("argument")
ARGUMENTS_FIELD = _field("arguments")
BODY = _field("body")
CONDITION = _field("condition")
CONSEQUENCE = _field("consequence")
CAPTURES = _field("captures")
DECLARATOR = _field("declarator")
DEFAULT_TYPE = _field("default_type")
DEFAULT_VALUE = _field("default_value")
INITIALIZER = _field("initializer")
NAME = _field("name")
PARAMETERS = _field("parameters")
PLACEMENT = _field("placement")
RIGHT = _field("right")
SCOPE = _field("scope")
TYPE = _field("type")
VALUE = _field("value")
BASE = _field("base")
