"""Narrows a question to some of the files."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import translate

from msgspec import Struct
from pyroaring import BitMap

from xrefd_indexer.languages import LANGUAGES, TEXT, language_of
from xrefd_indexer.languages.base import Files, Index
from xrefd_indexer.queries import QueryError


class FileFilter(Struct, frozen=True):
    """A path pattern is a glob for the end of a path or for a folder in it; with no `*`, `?` or `[`, any part of it."""

    paths: tuple[str, ...] = ()  # one of these must match, if there are any
    exclude: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    exclude_languages: tuple[str, ...] = ()

    def __or__(self, other: FileFilter) -> FileFilter:
        return FileFilter(
            self.paths + other.paths,
            self.exclude + other.exclude,
            self.languages + other.languages,
            self.exclude_languages + other.exclude_languages,
        )

    def apply(self, index: Index, files: Files | None = None) -> Files:
        files = index.files() if files is None else files
        if self.languages:
            files = files & _in_languages(index, self.languages)
        if self.exclude_languages:
            files = files - _in_languages(index, self.exclude_languages)
        for patterns, wanted in (self.paths, True), (self.exclude, False):
            if patterns:
                matches = _matcher(patterns)
                files = BitMap(file for file in files if bool(matches(f"/{index.path(file)}")) == wanted)
        return files


def _in_languages(index: Index, names: tuple[str, ...]) -> Files:
    return BitMap.union(BitMap(), *(index.files(_language(name.lower())) for name in names))


def _language(name: str) -> str:
    """A language by its name, or by one of its suffixes."""
    if name in LANGUAGES:
        return name
    if (language := language_of(f".{name}")) == TEXT:
        raise QueryError(f"no language is called {name!r}; there are {', '.join(LANGUAGES)}")
    return language


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    globs = []
    for pattern in patterns:
        pattern = pattern.removeprefix(".") if pattern.startswith("./") else pattern
        if re.search(r"[*?\[]", pattern):
            globs += [f"*/{pattern.strip('/')}", f"*/{pattern.strip('/')}/*"]
        else:
            globs.append(f"*{pattern}*")
    return re.compile("|".join(map(translate, globs))).match
