"""Declarations and symbols by their exact, perhaps qualified, name. The answers are complete at any time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from pyroaring import BitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages import LANGUAGES, TEXT, load
from xrefd_indexer.languages.base import Files, Index
from xrefd_indexer.model import Declaration, Kind, Role, Symbol
from xrefd_indexer.queries.cursor import distinct
from xrefd_indexer.text import WORD

_SEPARATOR = re.compile(r"::|\.")
_MODULAR, _PACKAGE = "python", "__init__"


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

    def fits(self, index: Index, found: Declared) -> bool:
        """Whether the scopes around a declaration end with the qualifiers."""
        if not self.qualified:
            return True
        scopes = scopes_around(index, found)
        return self.qualifiers == (scopes if self.absolute else scopes[-len(self.qualifiers) :])


class Declared(Struct, frozen=True, gc=False):
    file: int
    declaration: Declaration


def scopes_around(index: Index, found: Declared) -> tuple[str, ...]:
    """The names in a declaration's container, without template arguments or anonymous scopes.

    Where a file is a module, its path comes first: facts depend on content alone, so no container holds it.
    """
    parts = _SEPARATOR.split(found.declaration.container)
    if index.language(found.file) == _MODULAR:
        parts[:0] = index.path(found.file).rpartition(".")[0].removesuffix(f"/{_PACKAGE}").split("/")
    return tuple(word[0] for part in parts if (word := WORD.match(part)))


def module_files(index: Index, name: str) -> Files:
    """The files that are a module or a package of that name."""
    suffixes = LANGUAGES[_MODULAR].split()
    modules = [file for suffix in suffixes for file in index.files_named(f"{name}.{suffix}")]
    packages = [file for suffix in suffixes for file in index.files_named(f"{_PACKAGE}.{suffix}")]
    return BitMap(modules + [file for file in packages if index.path(file).split("/")[-2:-1] == [name]])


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
                if declaration.kind is not Kind.IMPORT and name.fits(index, found := Declared(file, declaration)):
                    yield found

    if not name.last:
        return []
    top = index.declaring(name.last, within)
    if name.qualifiers:  # a member is all but always declared in a file that names its class
        beside_class = index.declaring(name.last, index.mentioning(name.qualifiers[-1], within), members=True)
        if found := list(collect(top | beside_class)):
            return found
    return list(collect(top | index.declaring(name.last, within, members=True)))


def symbols_named(index: Index, name: Name) -> list[Symbol]:
    """Those that are not local, in order of path and offset."""
    declared = declarations_named(index, name, source_files(index))
    declared.sort(key=lambda found: (index.path(found.file), found.declaration.offset))
    return list(distinct(symbols_declared(index, d.file, d.declaration.offset, name.last) for d in declared))


def symbols_meant(index: Index, name: Name) -> list[Symbol]:
    """The same, and for an unqualified name the locals after them.

    A name that nothing seems to declare, as a pasted one or a generated accessor, means what its uses are bound to.
    """
    declared = symbols_named(index, name)
    if name.qualified:
        return declared
    files = index.mentioning(name.last, source_files(index))
    index.prepare(files)
    groups: list[Iterable[Symbol]] = [declared]
    for file in sorted(files, key=index.path):
        checkpoint()
        for occurrence in sorted(index.occurrences(file).named(name.last), key=lambda each: each.offset):
            if not declared or occurrence.role in (Role.LOCAL, Role.PARAMETER):
                groups.append(index.binder(index.language(file)).bind(file, occurrence).symbols)
    return list(distinct(groups))


def symbols_declared(index: Index, file: int, offset: int, name: str) -> list[Symbol]:
    checkpoint()
    return index.binder(index.language(file)).declared(file, offset, name)
