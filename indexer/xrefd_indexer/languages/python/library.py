"""What is known of the built-in containers and of the standard library, `typing` above all."""

from __future__ import annotations

from xrefd_indexer.languages.python.values import (
    ANYTHING,
    EXTERNAL,
    Class,
    Container,
    Generated,
    Hint,
    Instance,
    Outside,
    Producer,
    Super,
    Value,
    Values,
    tuple_of,
    union,
)
from xrefd_indexer.text import words

_COLLECTIONS = words(
    "list set frozenset deque sequence mutablesequence abstractset mutableset collection iterable iterator generator "
    "asynciterable asynciterator asyncgenerator contextmanager abstractcontextmanager asynccontextmanager"
)
_MAPPINGS = frozenset({"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict", "weakvaluedictionary"})
_TRANSPARENT = frozenset({"optional", "annotated", "final", "classvar", "required", "notrequired", "awaitable"})
_VAGUE_HINTS = frozenset({"Any", "object", "Callable", "Type", "type", "Hashable"})
_SAME = frozenset({"copy", "deepcopy", "replace", "partial", "closing", "proxy"})
_COLLECTING = frozenset({"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"})
# Their results come from outside, but are often objects of the workspace.
_PASSING = words(
    "getattr eval max min sum reduce choice import_module __import__ load loads TypeVar NewType get pop popleft "
    "setdefault result"
)
# They give a class no members to speak of.
EMPTY_BASES = frozenset({"object", "ABC", "Generic", "Protocol"})


def instances(hints: Values) -> Values:
    """The values that annotations describe."""
    return union(_instances(hint) for hint in hints)


def _instances(hint: Value) -> Values:
    match hint:
        case Class(place, own):
            return (Instance(place, own),)
        case Hint(results):
            return results
        case Container(items):  # as `except` and `isinstance` take
            return instances(items)
        case Generated():
            return (hint,)
        case Outside(name) if name.lower() in _MAPPINGS:
            return (Container(ANYTHING, ANYTHING),)
        case Outside(name) if name not in _VAGUE_HINTS:
            return EXTERNAL
    return ANYTHING


def classes(values: Values) -> Values:
    return union((Class(value.place, value.own),) if isinstance(value, Instance) else ANYTHING for value in values)


def specialise(generic: Value, arguments: list[Values]) -> Values:
    """`generic[arguments]`, which may also be a plain subscript."""
    if not isinstance(generic, Outside):
        return (generic,) if isinstance(generic, Class | Hint) else item(generic, None)
    name = generic.name.lower()
    if name == "union":
        return union(arguments)
    if name in _TRANSPARENT:
        return arguments[0]
    if name == "type":
        return (Hint(classes(instances(arguments[0]))),)
    if name == "callable":
        return (Hint((Producer(instances(arguments[-1])),)),)
    if name == "tuple" and arguments[-1] != EXTERNAL:
        return (Hint(tuple_of(map(instances, arguments))),)
    if name == "tuple" or name in _COLLECTIONS:
        return (Hint((Container(instances(arguments[0])),)),)
    if name in _MAPPINGS:
        return (Hint((Container(instances(arguments[-1]), instances(arguments[0])),)),)
    return (generic,) if generic.name[:1].isupper() else ANYTHING


def item(container: Value, position: int | None) -> Values:
    if isinstance(container, Container):
        known = position is not None and position < len(container.positions)
        return container.positions[position or 0] if known else container.items
    return (container,) if isinstance(container, Class) else ANYTHING


def iterate(container: Value, position: int | None) -> Values:
    if isinstance(container, Container):
        return item(container, position) if container.keys is None else container.keys
    return (Instance(container.place),) if isinstance(container, Class) else ANYTHING  # an enumeration


def method(container: Container, name: str) -> Values:
    if name in ("get", "pop", "popleft", "setdefault", "__next__", "add"):  # `add` of a repeated field
        return (Producer(container.items),)
    if name == "copy":
        return (Producer((container,)),)
    if container.keys is not None and name in ("keys", "values", "items"):
        views = {"keys": container.keys, "values": container.items}
        return (Producer((Container(views.get(name) or tuple_of([container.keys, container.items])),)),)
    return EXTERNAL


def call(name: str, arguments: list[Values], items: list[Values]) -> Values:
    """The result of a function from outside. `items` is what iterating over each argument gives."""
    if name in _PASSING:
        return ANYTHING
    if name.lower() in _MAPPINGS:
        return (Container(ANYTHING, ANYTHING),)
    if not arguments:
        return EXTERNAL
    if name in _SAME:
        return arguments[0]
    if name in _COLLECTING:
        return (Container(items[0]),)
    match name:
        case "super":
            return union((Super(value.place),) if isinstance(value, Class) else ANYTHING for value in arguments[0])
        case "type":
            return classes(arguments[0]) if len(arguments) == 1 else ANYTHING
        case "cast" if len(arguments) == 2:
            return instances(arguments[0])
        case "with_metaclass":
            return union(arguments[1:]) or (Outside("object"),)
        case "next":
            return items[0]
        case "enumerate":
            return (Container(tuple_of([EXTERNAL, items[0]])),)
        case "zip":
            return (Container(tuple_of(items)),)
    return ANYTHING
