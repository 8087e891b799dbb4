"""What a Python expression can evaluate to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from msgspec import Struct

from xrefd_indexer.model import Symbol

_MAX_ALTERNATIVES = 12
_MAX_CONTAINMENT = 4


class Value(Struct, frozen=True, cache_hash=True):
    @property
    def containment(self) -> int:
        """How many values deep it holds others."""
        return 0


Values: TypeAlias = tuple[Value, ...]  # any one of them; none for `None`


class Unknown(Value, frozen=True):
    pass


class Outside(Value, frozen=True):
    """Something from outside the workspace."""

    name: str = ""  # the last part of its dotted name, if it has one


class Place(Struct, frozen=True):
    """A scope of a file."""

    file: int
    scope: int


class Module(Value, frozen=True):
    stems: tuple[str, ...]  # several for a namespace package
    files: tuple[int, ...]  # the implementation, then its stub
    proto: int | None = None  # what it is generated from


class Class(Value, frozen=True):
    place: Place
    own: bool = False  # it is `cls`, and stands for whichever class the method was reached through


class Instance(Value, frozen=True):
    place: Place
    own: bool = False  # it is `self`


class Super(Value, frozen=True):
    place: Place


class Function(Value, frozen=True):
    place: Place
    receiver: Instance | None = None


class Generated(Value, frozen=True):
    """A message or an enum of a .proto file, or an instance of one."""

    symbol: Symbol


class Container(Value, frozen=True):
    """A collection, an iterator or a generator. Its own members are outside the workspace."""

    items: Values  # a mapping's values
    keys: Values | None = None  # of a mapping
    positions: tuple[Values, ...] = ()  # of a tuple

    @property
    def containment(self) -> int:
        return 1 + max((value.containment for value in (*self.items, *(self.keys or ()))), default=0)


class Producer(Value, frozen=True):
    """What gives known values when it is called, such as a container's method."""

    results: Values

    @property
    def containment(self) -> int:
        return 1 + max((value.containment for value in self.results), default=0)


class Hint(Producer, frozen=True):
    """A subscripted annotation such as `list[Node]`. Its results are the values that it describes."""


ANYTHING: Values = (Unknown(),)
EXTERNAL: Values = (Outside(),)


def union(alternatives: Iterable[Values]) -> Values:
    """Bounded in breadth and in depth: what lies beyond is unknown."""
    distinct = tuple({value: None for values in alternatives for value in values})
    kept = tuple(value for value in distinct[:_MAX_ALTERNATIVES] if value.containment <= _MAX_CONTAINMENT)
    return kept if len(kept) == len(distinct) or ANYTHING[0] in kept else kept + ANYTHING


def tuple_of(positions: Iterable[Values]) -> Values:
    parts = tuple(union([values]) for values in positions)
    return (Container(union(parts), None, parts),)
