"""What the facts of a .td file hold.

An occurrence's context is a `Context` mark and what it calls for. A *record* is given by the offset at which its
statement starts, and the builder's `notes` hold a `Parents` for each that has any.
"""

from __future__ import annotations

from typing import Final

from msgspec import Struct

TABLEGEN = "tablegen"


class Context:
    DECLARED: Final = "d"  # and a number that the declaration and its uses in the same file share
    GLOBAL: Final = "g"  # a class or a multiclass
    VALUE: Final = "v"  # and the enclosing record, if any: one of its fields, or else a def
    FIELD: Final = "f"  # and the record whose field a `let` sets
    LET: Final = "l"  # and where a `let` statement starts: a field of the records in it
    MEMBER: Final = "m"  # and, joined by dots, the enclosing record, a class, def or field, and fields of that
    ARGUMENT: Final = "a"  # and the class to which a named argument is passed


class Parents(Struct, array_like=True):
    record: int
    names: list[str]
    lets: list[int]  # where the `let` statements around it start


class FieldDetail(Struct, array_like=True):
    """A `$name` operand is a field too, but has none."""

    record: int
    type: str  # its class, if it has one
