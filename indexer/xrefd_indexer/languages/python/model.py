"""What the facts of a Python file hold: scopes, and expressions that are evaluated when a name is bound.

Scopes are numbered from the module, which is 0. Each is a line of JSON at its number, among the builder's `scopes` if
it is the module or a class, and among its `notes` if not.

An *expression* is tokens in postfix order, joined by spaces. A token is an `Op` and its operand, or a name:

    cache.open(path)[0]      cache'1 .open ( [0

A name that is already assigned in its own scope carries a *version*, which numbers the assignments that reach it.

An occurrence's context is its scope's number, then a `Use` and an expression, or else the version of a plain name.
"""

from __future__ import annotations

from typing import Final

from msgspec import Struct

from xrefd_indexer.model import Kind, Occurrence
from xrefd_indexer.text import words

PYTHON = "python"
VERSION = "'"  # before each number of a version
EVERY_ASSIGNMENT = VERSION + "*"

# The functions whose result depends on their arguments. No other call keeps any.
KEEPS_ARGUMENTS = words(
    "super type cast copy deepcopy replace partial with_metaclass closing proxy list tuple set frozenset sorted "
    "reversed iter next enumerate zip"
)


class Op:
    UNKNOWN: Final = "?"
    LITERAL: Final = "!"  # a number, a string or the like
    NONE: Final = "-"
    MODULE: Final = ">"  # and a module's name as imported, leading dots included
    SCOPE: Final = "#"  # and the number of a function or a class
    SELF: Final = "$"  # and the number of a class: its methods' first parameter
    WITHIN: Final = "@"  # and the number of the scope in which the tokens after it stand
    ATTRIBUTE: Final = "."  # and a name
    IMPORTED: Final = "<"  # and a name taken from a module by `from`
    CALL: Final = "("  # and how many arguments are kept, if any
    ITEM: Final = "["  # and the index, if it is a constant
    SPECIALISE: Final = "]"  # and how many type arguments
    ITERATE: Final = "*"  # and the position, in unpacking
    ENTER: Final = "&"
    INSTANCE: Final = ":"  # of an annotation
    CLASS: Final = "^"  # of an instance
    NARROW: Final = "~"  # a value, by `isinstance`
    EITHER: Final = "|"
    LIST: Final = "+"  # of one item
    TUPLE: Final = ","  # and how many items
    DICT: Final = "{"  # of one key and one value


class Use:
    NAME: Final = ""
    MEMBER: Final = "."  # of the expression
    IMPORTED: Final = "<"  # from the expression
    KEYWORD: Final = "="  # in a call of the expression
    MODULE: Final = ">"  # the last part of a module's name, which follows in place of an expression


class Context(Struct, frozen=True):
    scope: int
    use: str
    subject: str

    @staticmethod
    def of(occurrence: Occurrence) -> Context:
        rest = occurrence.context.lstrip("0123456789")
        use = Use.NAME if rest[:1] in ("", " ", VERSION) else rest[0]
        return Context(int(occurrence.context.removesuffix(rest)), use, rest[len(use) :])


def last_name(expression: str) -> str:
    """The name that an expression ends in, if it ends in one."""
    return expression.rpartition(" ")[2].removeprefix(Op.ATTRIBUTE).partition(VERSION)[0]


class Form:
    """How an assignment gives a name its value."""

    VARIABLE: Final = "v"
    ATTRIBUTE: Final = "a"  # through `self`
    PARAMETER: Final = "p"
    POSITIONAL: Final = "q"  # a parameter that no keyword can name
    FUNCTION: Final = "f"
    CLASS: Final = "c"
    IMPORT: Final = "i"


class ScopeKind:
    MODULE: Final = "m"
    CLASS: Final = "c"
    FUNCTION: Final = "f"
    COMPREHENSION: Final = "g"
    TYPE_PARAMETERS: Final = "t"


DEFINING = frozenset({Form.FUNCTION, Form.CLASS})
SHARED = frozenset({ScopeKind.MODULE, ScopeKind.CLASS})  # their names can be reached from other files


class Trait:
    """What a function's decorators and body make of it."""

    PROPERTY: Final = "p"
    GENERATOR: Final = "g"


class Assignment(Struct, array_like=True, gc=False):
    offset: int
    form: str
    value: str


class Scope(Struct, array_like=True, gc=False):
    kind: str
    parent: int
    name: str
    names: dict[str, list[Assignment]]
    results: list[str] = []  # what a function returns or yields; a class's bases; the modules imported with `*`
    traits: str = ""
    globals: list[str] = []
    exports: list[str] | None = None  # `__all__`, if it is plain to read

    def kind_of(self, name: str, form: str) -> Kind:
        """What an assignment in this scope declares."""
        if form == Form.CLASS:
            return Kind.CLASS
        if form in (Form.PARAMETER, Form.POSITIONAL):
            return Kind.PARAMETER
        if self.kind == ScopeKind.CLASS:
            return Kind.FIELD if form != Form.FUNCTION else Kind.CONSTRUCTOR if name == "__init__" else Kind.METHOD
        if form == Form.FUNCTION:
            return Kind.FUNCTION
        return Kind.VARIABLE if self.kind == ScopeKind.MODULE else Kind.LOCAL
