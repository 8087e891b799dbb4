"""The nouns that every layer shares.

A *file* is a small integer that the index gives to a path. An *offset* counts code points from the start of the file's
text, as `text.decode` returns it. Lines and columns exist only in answers.
"""

from __future__ import annotations

from collections.abc import Hashable
from enum import StrEnum

from msgspec import Raw, Struct


class Kind(StrEnum):
    """What a declaration declares. The value is the word that users see."""

    NAMESPACE = "namespace"
    MODULE = "module"
    CLASS = "class"
    STRUCT = "struct"
    UNION = "union"
    ENUM = "enum"
    ENUMERATOR = "enumerator"
    TYPEDEF = "typedef"
    CONCEPT = "concept"
    FUNCTION = "function"
    METHOD = "method"
    CONSTRUCTOR = "constructor"
    DESTRUCTOR = "destructor"
    FIELD = "member"
    VARIABLE = "variable"
    MACRO = "macro"
    LOCAL = "local"
    PARAMETER = "argument"
    IMPORT = "import"  # brings a name declared elsewhere into a scope; outlines and symbol search leave it out
    MESSAGE = "message"
    SERVICE = "service"
    RECORD = "record"


CALLABLES = frozenset({Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.DESTRUCTOR})
CLASSES = frozenset({Kind.CLASS, Kind.STRUCT, Kind.UNION, Kind.MESSAGE})


class Role(StrEnum):
    """What an occurrence does with its name. The value is the stored form."""

    DEFINITION = "D"  # has a `Declaration` at the same offset
    DECLARATION = "d"  # likewise
    LOCAL = "l"  # declares a local, which has no `Declaration`
    PARAMETER = "p"  # likewise
    READ = "r"
    WRITE = "w"
    CALL = "c"
    BASE = "b"  # names a base of the enclosing class


DECLARING = frozenset({Role.DEFINITION, Role.DECLARATION, Role.LOCAL, Role.PARAMETER})


class Occurrence(Struct, frozen=True, gc=False):
    """One name in code. Comments and strings hold none."""

    name: str
    offset: int
    role: Role
    context: str  # what the language needs to bind it; two that are equal in one file, name and role bind alike


class Declaration(Struct, frozen=True, array_like=True, gc=False):
    """A declaration that is not local to a function.

    int Cache::Size() const { return n; }
    ^start     ^offset                   ^end
    """

    name: str
    kind: Kind
    offset: int
    start: int
    end: int
    container: str  # qualified, as users write it: `leveldb::Cache`
    defines: bool
    detail: Raw = Raw(b"null")  # the language's own JSON


class Site(Struct, frozen=True, gc=False):
    """A place that declares a symbol."""

    file: int
    offset: int
    defines: bool = True


class Symbol:
    """A declared thing. Its `key` alone says which, and is unique across languages."""

    __slots__ = ("container", "key", "kind", "language", "name", "site")

    def __init__(self, key: Hashable, language: str, name: str, kind: Kind, container: str, site: Site) -> None:
        self.key = key
        self.language = language
        self.name = name
        self.kind = kind
        self.container = container
        self.site = site  # any one of its declarations

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbol) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} in {self.container!r}>"


class Binding(Struct, frozen=True):
    """What an occurrence means. It has several symbols where, say, two platforms each declare the name."""

    symbols: tuple[Symbol, ...]
    certain: bool = True  # if not, it means one of `symbols`; with none, it could mean any namesake


OUTSIDE = Binding(())
UNKNOWN = Binding((), certain=False)


class Reference(Struct, frozen=True, gc=False):
    """An occurrence of a symbol. It covers the word at its offset."""

    file: int
    offset: int
    role: Role
    certain: bool = True


class Description(Struct, frozen=True):
    """What hover shows, as plain text."""

    declaration: str
    type: str = ""
    documentation: str = ""


class Link(Struct, frozen=True):
    """A span that names another file, such as the path of an `#include`."""

    start: int
    end: int
    target: int
