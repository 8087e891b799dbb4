"""Finds the file behind a module's name, with no search path given."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname, join

from xrefd_indexer.languages import PROTO
from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.paths import distance
from xrefd_indexer.languages.python.model import PYTHON
from xrefd_indexer.languages.python.values import Module

_SOURCE_FOLDERS = ("src", "lib", "python")  # conventional import roots inside a project


class Modules:
    """A module is known by its *stem*: its path without a suffix, or its package's folder."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._files: dict[str, list[int]] = defaultdict(list)  # the implementation before its stub
        self._packages: set[str] = set()  # the folders with an `__init__`
        self._folders: set[str] = set()
        self._protos = {index.path(file)[: -len(".proto")] + "_pb2": file for file in index.files(PROTO)}
        paths = {index.path(file): file for file in index.files(PYTHON)}
        for path in sorted(paths, key=lambda path: (path.lower().endswith(".pyi"), "/__init__." not in path, path)):
            stem = stem_of(path)
            self._files[stem].append(paths[path])
            if stem == dirname(path):
                self._packages.add(stem)
        for path in (*paths, *self._protos):
            while (path := dirname(path)) not in self._folders:
                self._folders.add(path)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for stem in self._files:
            self._by_name[basename(stem)].append(stem)
        self._tops: dict[tuple[str, str], Module | None] = {}

    def of_file(self, file: int) -> Module:
        stem = stem_of(self._index.path(file))
        return Module((stem,), tuple(self._files.get(stem, [file])))

    def named(self, name: str) -> list[Module]:
        """The modules whose dotted names end in a name."""
        return [Module((stem,), tuple(self._files[stem])) for stem in self._by_name.get(name, ())]

    def dotted_name(self, file: int) -> str:
        stem = stem_of(self._index.path(file))
        outermost = min((folder for folder in _upward(stem) if folder and folder in self._packages), default=stem)
        return stem[len(dirname(outermost)) :].lstrip("/").replace("/", ".")

    def resolve(self, name: str, importer: int) -> Module | None:
        """`name` is as written in an import, leading dots included."""
        path, parts = self._index.path(importer), name.lstrip(".").split(".")
        if dots := len(name) - len(name.lstrip(".")):
            folders = list(_upward(path))
            module = self._at([folders[dots - 1]], packages_only=True) if dots <= len(folders) else None
        else:
            module = self._top(parts.pop(0), path)
        for part in filter(None, parts):
            module = module and self.child(module, part)
        return module

    def child(self, package: Module, name: str) -> Module | None:
        return self._at([join(stem, name) for stem in package.stems])

    def _at(self, stems: list[str], *, packages_only: bool = False) -> Module | None:
        """The first module among some stems, or else the namespace package that their folders make."""
        for stem in stems:
            if stem in self._protos:
                return Module((stem,), (), self._protos[stem])
            if stem in (self._packages if packages_only else self._files):
                return Module((stem,), tuple(self._files[stem]))
        folders = tuple(stem for stem in stems if stem in self._folders)
        return Module(folders, ()) if folders else None

    def _top(self, name: str, importer: str) -> Module | None:
        key = name, importer
        if key not in self._tops:
            self._tops[key] = self._search(name, importer)
        return self._tops[key]

    def _search(self, name: str, importer: str) -> Module | None:
        """In the folders above the importer that lie outside packages; then in any project; then in its own package."""
        above = list(_upward(importer))
        roots = [folder for folder in above if not self._in_package(folder)]
        stems = [join(root, inner, name) for root in roots for inner in ("", *_SOURCE_FOLDERS)]
        stems = [stem for stem in stems if stem != stem_of(importer) or stem in self._packages]
        stems = [stem for stem in stems if not self._in_package(dirname(stem))]
        if name in sys.stdlib_module_names:
            return self._at([stem for stem in stems if stem in self._files and dirname(stem) in ("", above[0])])
        distant = [it for it in self._by_name.get(name, ()) if it in self._packages or basename(dirname(it)) == "src"]
        distant = [stem for stem in distant if not self._in_package(dirname(stem))]
        stems += sorted(distant, key=lambda stem: distance(stem, importer))
        if found := self._at(list(dict.fromkeys(stems))):
            return found
        inside = [join(folder, name) for folder in above if folder == above[0] or folder not in self._packages]
        return self._at([stem for stem in inside if stem != stem_of(importer)])

    def _in_package(self, folder: str) -> bool:
        return any(outer in self._packages for outer in (folder, *_upward(folder)) if outer)


def stem_of(path: str) -> str:
    stem = path.rpartition(".")[0]
    return dirname(stem) if basename(stem) == "__init__" else stem


def _upward(path: str) -> Iterator[str]:
    """The folders that hold a path, the innermost first."""
    while (folder := dirname(path)) != path:
        yield folder
        path = folder
