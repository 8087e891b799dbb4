"""Types and expressions as facts keep them, and the records that hold them. No other module knows their packed form.

The extractor writes JSON text, which is cheap to join; the binder decodes the few terms that it needs. Locals are
already replaced by their types. Types and expressions share one form, since a parser that knows no names cannot always
tell them apart. A bare string is an unqualified name, an integer is one of the file's notes, and null is unknown.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import Union

import msgspec
from msgspec import Raw, Struct


class Node(Struct, tag_field="tag", array_like=True, frozen=True, gc=False):
    pass


class TypeName(Node, tag="y", frozen=True):
    """An unqualified name where only a type or a namespace can stand."""

    name: str


class TagName(Node, tag="g", frozen=True):
    """`struct stat`."""

    name: str


class FixtureName(Node, tag="x", frozen=True):
    """The first argument of a macro that heads a function's body, which may name the class that the body is in."""

    name: str


class MacroName(Node, tag="m", frozen=True):
    """A name that can only be a macro; `define` is the offset of this file's definition if one is in force."""

    name: str
    define: int = -1


class Qualified(Node, tag="q", frozen=True):
    qualifier: Term  # "" for the global namespace
    name: str


class Member(Node, tag=".", frozen=True):
    receiver: Term
    name: str
    arrow: int = 0


class Applied(Node, tag="t", frozen=True):
    template: Term
    arguments: tuple[Term, ...]


class Call(Node, tag="c", frozen=True):
    callee: Term
    arguments: tuple[Term, ...]


class Construction(Node, tag="C", frozen=True):
    type: Term
    arguments: tuple[Term, ...]


class ValueOf(Node, tag="v", frozen=True):
    """A variable of a type."""

    type: Term


class Temporary(Node, tag="r", frozen=True):
    """A literal or a cast."""

    type: Term


class Builtin(Node, tag="b", frozen=True):
    name: str


class Literal(Node, tag="n", frozen=True):
    """An integer or a truth value."""

    text: str


class Derived(Node, tag="d", frozen=True):
    """A type made from another: `how` is `*`, `&`, `&&`, `[]`, `const` or `...`."""

    how: str
    type: Term


class Signature(Node, tag="f", frozen=True):
    result: Term
    parameters: tuple[Term, ...]


class Parameter(Node, tag="T", frozen=True):
    """Of a template or a macro."""

    name: str


class TypeOf(Node, tag="a", frozen=True):
    """`auto` (which decays), `auto&` or `decltype` (which do not)."""

    value: Term
    decays: int


class Operation(Node, tag="o", frozen=True):
    """An operator, by its spelling; or `?:`, `[]`, `each` (range-for), `get` (structured binding) or `unwrap`."""

    operator: str
    operands: tuple[Term, ...]


class Braces(Node, tag="i", frozen=True):
    items: tuple[Term, ...]


class InPlace(Node, tag="S", frozen=True):
    """The class or enumeration whose body is a scope of this file."""

    scope: int


class Argument(Node, tag="A", frozen=True):
    """The type that a call expects at a position."""

    callee: Term
    position: int
    count: int


class This(Node, tag="h", frozen=True):
    pass


Term = Union[  # noqa: UP007
    str, int, None, TypeName, TagName, FixtureName, MacroName, Qualified, Member, Applied, Call, Construction, ValueOf,
    Temporary, Builtin, Literal, Derived, Signature, Parameter, TypeOf, Operation, Braces, InPlace, Argument, This,
]  # fmt: skip


class ScopeKind(IntEnum):
    NAMESPACE = 0  # without a name: the global one, or an anonymous one
    CLASS = 1
    ENUM = 2
    METHOD = 3  # the body of a member function, or all that follows a qualified name being declared
    BLOCK = 4  # only where a block declares more than variables and aliases
    MACRO = 5


class Flag:
    """Plain integers, since the operators of `IntFlag` are slow."""

    STATIC = 1
    EXTERN = 2
    CONST = 4
    VIRTUAL = 8
    VARIADIC = 16
    C = 32  # in a file that is plain C
    TRANSPARENT = 64  # of a scope: its names belong to the one around it too
    FRIEND = 128
    UNNAMED = 256  # for outlines only: no lookup finds it
    WEAK = 512  # a guess from the shape of an unknown macro
    CONDITIONAL = 1024
    UNDONE = 2048  # a macro that its file undefines again
    PASTED = 4096
    RVALUE = 8192  # a method qualified by `&&`
    EXPLICIT = 16384
    DELETED = 32768
    CALLABLE = 65536  # a macro with parameters
    MUTABLE = 131072
    LATE = 262144  # of a name that its file uses before declaring it, and of the scope that starts there


DOUBT = 20  # flags from this bit up hold `Preprocessed.doubt` for the place of a declaration


class TemplateParameter(Struct, array_like=True, frozen=True, gc=False):
    name: str
    default: Term = None
    pack: int = 0


class ScopeRecord(Struct, array_like=True, frozen=True, gc=False):
    kind: ScopeKind
    parent: int
    name: str
    flags: int
    qualifier: Term = None  # `A` in `class A::B {` and in `void A::f() {`
    bases: tuple[Term, ...] = ()
    template: tuple[TemplateParameter, ...] = ()
    specialises: tuple[Term, ...] | None = None


class Detail(Struct, array_like=True, frozen=True, gc=False):
    """The language's part of a `Declaration`."""

    scope: int  # where it is written
    inner: int  # the scope that it opens, or in which its parameters are looked up
    flags: int
    type: Term  # a function's result; an alias's or a using-declaration's target; a macro's value
    parameters: tuple[Term, ...] = ()
    required: int = 0
    template: tuple[TemplateParameter, ...] = ()
    specialises: tuple[Term, ...] | None = None
    macro: str = ""  # the macro that made it
    first: int = -1  # for a macro, the definition that stands for it


DIRECTIVE = "#using"  # the name under which a using-directive is declared
INCLUSION = "#include"  # likewise for an `#include` within a class, an enumeration or a namespace
LISTING = "#define"  # likewise for an `#include` of calls to a macro that declares its argument


def namespace_keys(path: str) -> tuple[str, str]:
    """The top names of a file that opens a namespace: for its last word, and for the whole path.

    Thousands of files open the same one. These tell whether any is visible without reading their declarations.
    """
    return f"#{path.rpartition(':')[2]}", f"#::{path}"


def may_be_dependent(term: Term) -> bool:
    """Whether it holds a template's parameter, or a note, which might."""
    return bool(_DEPENDENT.search(msgspec.json.encode(term)))


_DEPENDENT = re.compile(rb'\["T",|^\d|[\[,]\d+[,\]]')
decode_term = msgspec.json.Decoder(Term).decode
decode_scope = msgspec.json.Decoder(ScopeRecord).decode
decode_detail = msgspec.json.Decoder(Detail).decode

# The packed forms, in the order of the classes above.

UNKNOWN = "null"
GLOBAL = '""'
THIS = '["h"]'


def name(word: str) -> str:
    return f'"{word}"'


def type_name(word: str) -> str:
    return f'["y","{word}"]'


def tag_name(word: str) -> str:
    return f'["g","{word}"]'


def fixture_name(word: str) -> str:
    return f'["x","{word}"]'


def macro_name(word: str, define: int = -1) -> str:
    return f'["m","{word}",{define}]'


def qualified(qualifier: str, word: str) -> str:
    return f'["q",{qualifier},"{word}"]'


def member(receiver: str, word: str, arrow: bool = False) -> str:
    return f'[".",{receiver},"{word}",1]' if arrow else f'[".",{receiver},"{word}"]'


def applied(template: str, arguments: Iterable[str]) -> str:
    return f'["t",{template},[{",".join(arguments)}]]'


def call(callee: str, arguments: Iterable[str]) -> str:
    return f'["c",{callee},[{",".join(arguments)}]]'


def is_call_of(term: str, word: str) -> bool:
    return term.startswith(f'["c","{word}",')


def construction(type_: str, arguments: Iterable[str]) -> str:
    return f'["C",{type_},[{",".join(arguments)}]]'


def value_of(type_: str) -> str:
    return f'["v",{type_}]'


def is_value(term: str) -> bool:
    return term.startswith('["v"')


def temporary(type_: str) -> str:
    return f'["r",{type_}]'


def builtin(word: str) -> str:
    return f'["b","{word}"]'


def literal(text: str) -> str:
    return f'["n","{text}"]'


def derived(how: str, type_: str) -> str:
    return f'["d","{how}",{type_}]'


def signature(result: str, parameters: Iterable[str]) -> str:
    return f'["f",{result},[{",".join(parameters)}]]'


def parameter(word: str) -> str:
    return f'["T","{word}"]'


def type_of(value: str, *, decays: bool) -> str:
    return f'["a",{value},{decays:d}]'


def operation(operator: str, *operands: str) -> str:
    return f'["o","{operator}",[{",".join(operands)}]]'


def braces(items: Iterable[str]) -> str:
    return f'["i",[{",".join(items)}]]'


def in_place(scope: int) -> str:
    return f'["S",{scope}]'


def argument(callee: str, position: int, count: int) -> str:
    return f'["A",{callee},{position},{count}]'


def template_parameter(word: str, default: str, *, pack: bool) -> str:
    return f'["{word}",{default},{pack:d}]'


def _list(items: Iterable[str] | None) -> str:
    return "null" if items is None else f"[{','.join(items)}]"


def scope(
    kind: ScopeKind,
    parent: int,
    word: str = "",
    flags: int = 0,
    qualifier: str = UNKNOWN,
    bases: Iterable[str] = (),
    template: Iterable[str] = (),
    specialises: Iterable[str] | None = None,
) -> str:
    return f'[{kind:d},{parent},"{word}",{flags:d},{qualifier},{_list(bases)},{_list(template)},{_list(specialises)}]'


def detail(
    scope_: int,
    inner: int,
    flags: int,
    type_: str,
    parameters: Iterable[str] = (),
    required: int = 0,
    template: Iterable[str] = (),
    specialises: Iterable[str] | None = None,
    macro: str = "",
    first: int = -1,
) -> Raw:
    head = f"[{scope_},{inner},{flags:d},{type_}"
    if template or specialises is not None or macro or first >= 0:
        return Raw(f'{head},{_list(parameters)},{required},{_list(template)},{_list(specialises)},"{macro}",{first}]')
    return Raw(f"{head},{_list(parameters)},{required}]" if parameters else f"{head}]")


# An occurrence's context is one of these.

LOCAL = "L"  # then the offset of the local's declaration; on that declaration, also a space and a use's context
ARGUMENT = "A"  # likewise for a parameter
SHARED = "G"  # likewise for a name declared in a macro's body, which code elsewhere may see once the macro is used
PASTED = "P"  # then a space and a use's context: the name is made from the word at its offset
DECLARED = "D"  # then the offset of the `Declaration`
LOCALS = (LOCAL, ARGUMENT, SHARED)


def context(scope_: int, term: str) -> str:
    """Of a use."""
    return f"{scope_} {term}"
