"""Declarations and symbols by their exact, perhaps qualified, name. The answers are complete at any time."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct
from pyroaring import BitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages import LANGUAGES, TEXT, load
from xrefd_indexer.languages.base import Files, Index
from xrefd_indexer.model import Declaration, Kind, Role, Symbol
from xrefd_indexer.queries.cursor import distinct
from xrefd_indexer.text import WORD

_SEPARATOR = re.compile(r"::|\.")


class Name(Struct, frozen=True):
    """`dnn::BatchDescriptor` or `dnn.DNNClassifier`. A leading separator says that nothing lies around it."""

    last: str
    qualifiers: tuple[str, ...] = ()
    absolute: bool = False

    @classmethod
    def parse(cls, text: str) -> Name:
        *qualifiers, last = (part.strip() for part in _SEPARATOR.split(text))
        return cls(last, tuple(filter(None, qualifiers)), absolute=qualifiers[:1] == [""])

    @property
    def qualified(self) -> bool:
        return self.absolute or bool(self.qualifiers)

    def fits(self, container: str) -> bool:
        """Whether a container ends with the qualifiers."""
        if not self.qualified:
            return True
        parts = scopes_of(container)
        return self.qualifiers == (parts if self.absolute else parts[-len(self.qualifiers) :])


class Declared(Struct, frozen=True, gc=False):
    file: int
    declaration: Declaration


def scopes_of(container: str) -> tuple[str, ...]:
    """The names in a container, without template arguments or anonymous scopes."""
    return tuple(word[0] for part in _SEPARATOR.split(container) if (word := WORD.match(part)))


def qualified_name(language: str, container: str, name: str) -> str:
    return f"{container}{load(language).separator}{name}" if container else name


def label(symbol: Symbol) -> str:
    """`member leveldb::Cache::size_`"""
    return f"{symbol.kind} {qualified_name(symbol.language, symbol.container, symbol.name)}"


def source_files(index: Index, without: frozenset[str] = frozenset()) -> Files:
    """The files that have facts, but for those of some languages."""
    return BitMap.union(BitMap(), *(index.files(name) for name in LANGUAGES if name != TEXT and name not in without))


def declarations_named(index: Index, name: Name, within: Files) -> list[Declared]:
    def collect(files: Files) -> Iterator[Declared]:
        for file in files:
            checkpoint()
            for declaration in index.declarations(file).named(name.last):
                if declaration.kind is not Kind.IMPORT and name.fits(declaration.container):
                    yield Declared(file, declaration)

    if not name.last:
        return []
    top = index.declaring(name.last, within)
    if name.qualifiers:  # a member is all but always declared in a file that names its class
        beside_class = index.declaring(name.last, index.mentioning(name.qualifiers[-1], within), members=True)
        if found := list(collect(top | beside_class)):
            return found
    return list(collect(top | index.declaring(name.last, within, members=True)))


def symbols_named(index: Index, name: Name, *, locals_too: bool = False) -> list[Symbol]:
    """In order of path and offset, locals last."""
    sources = source_files(index)
    places = [(found.file, found.declaration.offset) for found in declarations_named(index, name, sources)]
    places.sort(key=lambda place: (index.path(place[0]), place[1]))
    if locals_too and not name.qualified and WORD.fullmatch(name.last):
        files = index.mentioning(name.last, sources)
        index.prepare(files)
        for file in sorted(files, key=index.path):
            occurrences = index.occurrences(file).named(name.last)
            places += sorted((file, o.offset) for o in occurrences if o.role in (Role.LOCAL, Role.PARAMETER))
    return list(distinct(symbols_declared(index, file, offset, name.last) for file, offset in places))


def symbols_declared(index: Index, file: int, offset: int, name: str) -> list[Symbol]:
    """What a declaration of a name declares, leaving out whatever else a macro puts at its offset."""
    checkpoint()
    symbols = index.binder(index.language(file)).declared_at(file, offset)
    return [symbol for symbol in symbols if symbol.name == name] or symbols
