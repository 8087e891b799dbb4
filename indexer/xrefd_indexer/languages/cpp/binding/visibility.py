"""Which files a file sees, and what they declare at namespace level."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache, cached_property, lru_cache, partial
from importlib.resources import files

from pyroaring import BitMap, FrozenBitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.facts import Declarations
from xrefd_indexer.languages import CPP, PROTO
from xrefd_indexer.languages.base import Files, Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding import platforms
from xrefd_indexer.languages.cpp.binding.listed import included_file
from xrefd_indexer.languages.cpp.binding.units import SOURCE_SUFFIXES, Entity, Scope, Unit, is_fragment
from xrefd_indexer.model import Kind
from xrefd_indexer.text import WORD

LIBRARY = -1  # the file number of library.h
_MOST_INCLUDERS = 8


class Range(IntEnum):
    """How far a lookup goes. Each is tried only if the one before finds nothing."""

    INCLUDED = 0
    INCLUDERS = 1  # what the files that include this one see
    WORKSPACE = 2  # every header


class Table:
    """The declarations of one name in some files."""

    __slots__ = ("macros", "namespaces")

    def __init__(self, entities: Iterable[Entity]) -> None:
        self.macros: list[Entity] = []
        self.namespaces: dict[str, list[Entity]] = {}
        for entity in entities:
            if entity.kind is Kind.MACRO:
                self.macros.append(entity)
            elif entity.namespace is None or (entity.kind is Kind.NAMESPACE and entity.detail.inner >= 0):
                continue
            elif entity.unit.file != LIBRARY or not self._vendors(entity.namespace):
                self.namespaces.setdefault(entity.namespace, []).append(entity)

    def _vendors(self, path: str) -> bool:
        """Whether the workspace has its own copy of what the library declares, perhaps in an inline namespace."""
        near = [own for own in self.namespaces if path in (own, own.rpartition("::")[0]) and path not in ("", "std")]
        found = (each for own in near for each in self.namespaces[own] if each.unit.file != LIBRARY)
        return any(e.detail.specialises is None and (e.declaration.defines or e.kind is Kind.FUNCTION) for e in found)


@cache
def _library() -> tuple[Declarations, frozenset[str]]:
    from xrefd_indexer.languages.cpp.extraction.extractor import extract

    facts = extract(files(__package__).joinpath("library.h").read_text(encoding="utf-8"), {}, "c++")
    return Declarations(facts.build().packed_declarations), frozenset(facts.top_names)


class Visibility:
    NEAR = (Range.INCLUDED,)

    def __init__(self, index: Index) -> None:
        self.index = index
        self.library = Unit(LIBRARY, "<library>", lambda: _library()[0])
        self._library_names = _library()[1]
        self._units: dict[int, Unit] = {LIBRARY: self.library}
        self._namespace_names: dict[str, bool] = {}
        self._packaged: dict[str, dict[int, str]] = {}
        self._wider: dict[int, Files] = {}
        self._tables: dict[tuple[str, tuple[int, ...]], Table] = {}

    def unit(self, file: int) -> Unit:
        if (unit := self._units.get(file)) is None:
            checkpoint()
            section: Callable[[], Declarations] = partial(self.index.declarations, file)
            if self.index.language(file) == PROTO:
                from xrefd_indexer.languages.cpp.binding.protobuf import generated

                section = cache(lambda: generated(self.index, file))
            unit = Unit(file, self.index.path(file), section)
            if is_fragment(unit.path):
                unit.host = partial(self._host, unit)
            unit = self._units.setdefault(file, unit)
        return unit

    @property
    def files_read(self) -> int:
        return len(self._units)

    def inclusions(self, fragment: Unit, name: str = terms.INCLUSION) -> list[Entity]:
        """The places within a scope, in its nearest includers, that include a file."""
        found = (each for file in self.includers(fragment) for each in self.unit(file).entities(name))
        return [each for each in found if included_file(self.index, each) == fragment.file]

    def _host(self, fragment: Unit) -> Scope | None:
        """The scope that all its includers put a fragment in."""
        includers = [self.unit(file) for file in self.includers(fragment)]
        if any(
            is_fragment(each.path) and each.file in self.index.includes.closure(fragment.file) for each in includers
        ):
            return None
        inclusions = self.inclusions(fragment)
        agreed = (
            len({each.unit for each in inclusions}) == len(includers) and len({e.scope.key for e in inclusions}) == 1
        )
        return inclusions[0].scope if agreed else None

    @cached_property
    def everything(self) -> Files:
        return self.index.files(CPP) | self.index.files(PROTO)

    @cached_property
    def headers(self) -> Files:
        path = self.index.path
        return FrozenBitMap([file for file in self.everything if not path(file).lower().endswith(SOURCE_SUFFIXES)])

    @cached_property
    def fragments(self) -> Files:
        """The files that are likely to rely on what their includers see."""
        path = self.index.path
        return FrozenBitMap([file for file in self.headers if is_fragment(path(file)) or "inl" in path(file)[-8:]])

    @cached_property
    def c_files(self) -> Files:
        return FrozenBitMap([file for file in self.everything - self.headers if self.index.path(file).endswith(".c")])

    def seen_by(self, unit: Unit, reach: Range) -> Files:
        if unit.file == LIBRARY:
            return FrozenBitMap()
        if reach is Range.INCLUDED:
            return self.index.includes.closure(unit.file)
        if reach is Range.WORKSPACE:
            return self.headers
        if (seen := self._wider.get(unit.file)) is None:
            graph = self.index.includes
            seen = self._wider[unit.file] = BitMap.union(BitMap(), *map(graph.closure, self._outer_files(unit)))
        return seen

    def includers(self, unit: Unit) -> list[int]:
        """The few nearest."""
        path = self.index.path
        found = self.index.includes.includers(unit.file)
        return sorted(found, key=lambda file: platforms.distance(path(file), unit.path))[:_MOST_INCLUDERS]

    def _outer_files(self, unit: Unit) -> list[int]:
        """Its includers, and one line of theirs, which ends at a source file."""
        outer = nearest = self.includers(unit)
        while nearest and len(outer) < 3 * _MOST_INCLUDERS and not (first := self.unit(nearest[0])).is_source:
            nearest = [file for file in self.includers(first) if file not in outer][:1]
            outer = [*outer, *nearest]
        return outer

    def declaring(self, name: str, within: Files, *, members: bool = False) -> Files:
        return self.index.declaring(name, within, members=members, shape=_shape(name))

    def defining_elsewhere(self, name: str, within: Files) -> list[Entity]:
        """The declarations of a member's name that could be outside its class: qualified, or made by a macro."""
        shape = rf"::\s*(?:template\s+)?~?\s*{_first_word(name)}\b|\n[A-Z_]+\s*\([^;{{}}]*\b{_first_word(name)}\b"
        return self.entities(name, self.index.declaring(name, within, members=True, shape=shape))

    def table(self, name: str, unit: Unit, reach: Range = Range.INCLUDED) -> Table:
        key = name, self.suited(name, self._declarers(name, unit, reach), unit)
        if (table := self._tables.get(key)) is None:
            table = self._tables[key] = Table(
                self.entities(name, (*key[1], LIBRARY) if name in self._library_names else key[1])
            )
        return table

    def _declarers(self, name: str, unit: Unit, reach: Range) -> Files:
        if reach is Range.INCLUDERS and self.index.complete and not (found := self.declaring(name, self.everything)):
            return found  # most names that come this far are from outside, and finding includers takes time
        return self.declaring(name, self.seen_by(unit, reach))

    def suited(self, name: str, files: Iterable[int], unit: Unit) -> tuple[int, ...]:
        """Leave out the headers for another system, which a file sees only through some other file's `#if`."""
        if unit.file == LIBRARY or (name not in platforms.SYSTEM_TAGS and not unit.is_specific):
            return tuple(files)
        path, direct = self.index.path, self.index.includes.direct(unit.file)
        return tuple(file for file in files if file in direct or not platforms.excludes(unit.path, path(file), name))

    def entities(self, name: str, files: Iterable[int]) -> list[Entity]:
        return [entity for file in files for entity in self.unit(file).entities(name)]

    def everywhere(self, name: str, within: Files | None = None) -> list[Entity]:
        """Every declaration of a name, members too."""
        within = self.everything if within is None else within
        return self.entities(name, self.declaring(name, within) | self.declaring(name, within, members=True))

    def namespace_files(self, path: str, within: Files) -> Files:
        return self.declaring(terms.namespace_keys(path)[1], within)

    def may_be_namespace(self, name: str, unit: Unit, reach: Range) -> bool:
        if (known := self._namespace_names.get(name)) is not None:
            return known
        key = terms.namespace_keys(name)[0]
        seen = self.everything if (final := self.index.complete) else self.seen_by(unit, reach)
        found = key in self._library_names or bool(self.declaring(key, seen) or self._packages(name, seen))
        if final:
            self._namespace_names[name] = found
        return found

    def has_namespace(self, path: str, unit: Unit, reach: Range) -> bool:
        key, (outer, _, name) = terms.namespace_keys(path)[1], path.rpartition("::")
        if key in self._library_names or self._declarers(key, unit, reach):
            return True
        seen = self.seen_by(unit, Range.INCLUDED if reach is Range.INCLUDERS else reach)
        return outer.replace("::", ".") in self._packages(name, seen)

    def _packages(self, name: str, within: Files) -> set[str]:
        """The packages, in the .proto files among some, that hold a package of a name."""
        if (packages := self._packaged.get(name)) is None:
            files = self.index.declaring(name, self._protos)
            found = ((file, each) for file in files for each in self.index.declarations(file).named(name))
            packages = self._packaged[name] = {
                file: each.container for file, each in found if each.kind is Kind.NAMESPACE
            }
        return {packages[file] for file in within & self._protos if file in packages} if packages else set()

    @cached_property
    def _protos(self) -> Files:
        return self.index.files(PROTO)

    @staticmethod
    def nearest_first(entities: Iterable[Entity], asker: Unit) -> list[Entity]:
        return sorted(entities, key=lambda entity: remoteness(entity, asker.path))


def _first_word(name: str) -> str:
    return next(iter(WORD.findall(name)), "")


@lru_cache(maxsize=4096)
def _shape(name: str) -> str:
    """What the text of a file that declares a name must match. This only spares parsing those that cannot."""
    if name == terms.DIRECTIVE:
        return r"using\s+(?:namespace|enum)\b|inline\s+(?:\w+\s+)?namespace\b|::\s*inline\b"
    if name == terms.LISTING:
        return r"\A(?>(?s:.*?)#\s*define\s+\w+\()(?s:.*?)#\s*include"
    if name.startswith("#"):
        word = name.rpartition(":")[2].lstrip("#")
        return rf"namespace\b[^;{{}}=]*\b{word}\b|\n[A-Z_]+\s*\([^;{{}}]*\b{word}\b"
    word = _first_word(name)
    return rf"{word}(?<![\w.]{word})(?<!->{word})\b(?:(?!\s*::)|[\w\s:]*\{{)"


def remoteness(entity: Entity, asker: str) -> tuple[object, ...]:
    """A sort key: the declaration that a file most likely means comes first."""
    elsewhere, misfit, for_tests, *rest = platforms.distance(entity.unit.path, asker)
    return entity.unit.file == LIBRARY, misfit, for_tests, entity.flags >> terms.DOUBT, elsewhere, *rest
