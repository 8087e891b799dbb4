"""What a term can mean: a type, a value, a namespace, or some declarations."""

from __future__ import annotations

from msgspec import Struct

from xrefd_indexer.languages.cpp.binding.units import Entity, Scope, Unit


class Meaning(Struct, frozen=True):
    pass


Bindings = tuple[tuple[str, Meaning], ...]
"""Template parameters with their arguments. Of two with one name, the first counts."""


class Unknown(Meaning, frozen=True):
    """A type or value that cannot be worked out, such as a template's parameter. `hint` is a likely one."""

    name: str = ""
    hint: Meaning | None = None


class Foreign(Meaning, frozen=True):
    """A type or value from outside the workspace."""

    name: str = ""
    arguments: tuple[Meaning, ...] = ()


class Builtin(Meaning, frozen=True):
    name: str


class Class(Meaning, frozen=True):
    """A class or an enumeration."""

    scope: Scope
    bindings: Bindings = ()


class Incomplete(Meaning, frozen=True):
    """A class of which only a declaration, or just `struct name`, has been seen. Each file may know it better."""

    name: str
    owner: str | Scope  # a namespace's path, or a class
    unit: Unit
    arguments: tuple[Meaning, ...] | None = None
    bindings: Bindings = ()


class Pointer(Meaning, frozen=True):
    target: Meaning
    array: bool = False


class Const(Meaning, frozen=True):
    target: Meaning


class Reference(Meaning, frozen=True):
    target: Meaning
    rvalue: bool = False


class Function(Meaning, frozen=True):
    result: Meaning
    parameters: tuple[Meaning, ...]


class Constant(Meaning, frozen=True):
    """A template argument that is no type."""

    text: str


class Pack(Meaning, frozen=True):
    items: tuple[Meaning, ...]


class Slot(Meaning, frozen=True):
    """A template parameter that is being deduced."""

    name: str


class Value(Meaning, frozen=True):
    type: Meaning
    lvalue: bool = True
    constant: str = ""  # a literal's text or an enumerator's name


class Listed(Meaning, frozen=True):
    """`{a, b}`."""

    items: tuple[Meaning, ...]


class Namespace(Meaning, frozen=True):
    path: str


class Hit(Struct, frozen=True):
    entity: Entity
    bindings: Bindings = ()


class Found(Meaning, frozen=True):
    """The declarations that a name finds."""

    hits: tuple[Hit, ...]
    receiver: Value | None = None
    explicit: tuple[Meaning, ...] | None = None  # template arguments
    certain: bool = True


class Env(Struct, frozen=True):
    """Where a term is read. Its notes are `unit`'s, which is the scope's file unless the term is a macro's body."""

    scope: Scope
    unit: Unit
    bindings: Bindings = ()


UNKNOWN = Unknown()
FOREIGN = Foreign()
INT, BOOL, VOID, NULLPTR = Builtin("int"), Builtin("bool"), Builtin("void"), Builtin("nullptr")


def bare(type_: Meaning) -> Meaning:
    """Without reference and const."""
    while type(type_) is Const or type(type_) is Reference:
        type_ = type_.target
    return type_


def is_const(type_: Meaning) -> bool:
    return type(type_.target if type(type_) is Reference else type_) is Const


def made_const(type_: Meaning) -> Meaning:
    if isinstance(type_, Pointer) and type_.array:
        return Pointer(made_const(type_.target), array=True)
    return type_ if isinstance(type_, (Const, Reference, Unknown)) else Const(type_)


def value_of(type_: Meaning, *, lvalue: bool = True) -> Value:
    if type(type_) is Reference:
        return Value(type_.target, lvalue or not type_.rvalue)
    return Value(type_, lvalue)


def bound(bindings: Bindings, name: str) -> Meaning | None:
    for parameter, meaning in bindings:
        if parameter == name:
            return meaning
    return None


def parts(meaning: Meaning) -> tuple[Meaning, ...]:
    """The types that a type, or a value's type, is made from."""
    if type(meaning) is Class:
        return tuple([argument for _, argument in meaning.bindings]) if meaning.bindings else ()
    if type(meaning) is Pointer or type(meaning) is Const or type(meaning) is Reference:
        return (meaning.target,)
    if type(meaning) is Value:
        return (meaning.type,)
    if type(meaning) is Foreign or type(meaning) is Incomplete:
        return meaning.arguments or ()
    if type(meaning) is Pack or type(meaning) is Listed:
        return meaning.items
    return (meaning.result, *meaning.parameters) if type(meaning) is Function else ()


def holds(meaning: Meaning, kind: type[Meaning]) -> bool:
    pending = [meaning]
    for each in pending:
        if type(each) is kind:
            return True
        pending += parts(each)
    return False


def mentions(meaning: Meaning, part: Meaning) -> bool:
    return meaning == part or any(mentions(each, part) for each in parts(meaning))


def template_arguments(type_: Meaning) -> tuple[Meaning, ...]:
    if isinstance(type_, Class):
        listed = [bound(type_.bindings, parameter.name) or UNKNOWN for parameter in type_.scope.record.template]
        return tuple(
            item for argument in listed for item in (argument.items if isinstance(argument, Pack) else (argument,))
        )
    return parts(type_) if isinstance(type_, (Foreign, Incomplete)) else ()


def class_name(type_: Meaning) -> str:
    """The same for a class, and for a declaration of it in any file."""
    if isinstance(type_, Class):
        scope = type_.scope
        if not scope.name:
            return f"{scope.unit.path}:{scope.number}"
        return scope.name if scope.parent and scope.parent.kind else f"{scope.path}::{scope.name}".lstrip(":")
    if isinstance(type_, Incomplete):
        return f"{type_.owner}::{type_.name}".lstrip(":") if isinstance(type_.owner, str) else type_.name
    return type_.name if isinstance(type_, (Foreign, Unknown, Builtin, Slot)) else ""


def spelling(type_: Meaning) -> str:
    """Text that is equal for equal types, and that users can read."""
    match type_:
        case Pointer(target):
            return f"{spelling(target)}*"
        case Const(target):
            return f"{spelling(target)} const" if isinstance(target, Pointer) else f"const {spelling(target)}"
        case Reference(target, rvalue):
            return spelling(target) + ("&&" if rvalue else "&")
        case Function(result, parameters):
            return f"{spelling(result)}({', '.join(map(spelling, parameters))})"
        case Constant(text):
            return text
        case Pack(items):
            return ", ".join(map(spelling, items))
    arguments = template_arguments(type_)
    return (class_name(type_) or "?") + (f"<{', '.join(map(spelling, arguments))}>" if arguments else "")
