"""Which files exist, in which language, and how they include one another and define macros."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

from msgspec import Struct
from pyroaring import BitMap, FrozenBitMap

from xrefd_indexer.languages import CPP, LANGUAGES, TEXT, language_of
from xrefd_indexer.workspace.jobs import WITH_DIRECTIVES
from xrefd_indexer.workspace.packed import Defines, Packed
from xrefd_indexer.workspace.tasks import Outcome

if TYPE_CHECKING:
    from xrefd_indexer.languages.cpp.includes import IncludeGraph, Resolver

ABSENT = 0
NAMES = ("", *LANGUAGES)  # by code
CODES = {name: code for code, name in enumerate(NAMES)}
_SOURCE_SUFFIXES = (".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".cu")
_MOST_ALIASES = 20_000


class Paths:
    """Gives each path a number for the life of the process."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.ids: dict[str, int] = {}
        self._lock = threading.Lock()

    def add(self, paths: Iterable[str]) -> None:
        with self._lock:
            new = sorted([path for path in paths if path not in self.ids] if self.ids else paths)
            self.names += new
            self.ids.update(zip(new, range(len(self.ids), len(self.names)), strict=True))


class Surroundings(Struct, frozen=True, array_like=True):
    """What bears on includes and macros besides the files."""

    include_roots: tuple[str, ...] = ()
    defines: str = ""
    links: dict[str, str] = {}  # symbolic links, and where they lead


class Layout:
    """Never changed. `codes` holds each file's language, and `includes` and `defines` are by path."""

    def __init__(
        self, paths: Paths, codes: bytes, includes: Packed, defines: Defines, surroundings: Surroundings
    ) -> None:
        self.paths = paths
        self.codes = codes
        self.includes = includes
        self.defines = defines
        self.surroundings = surroundings
        self._files: dict[str | None, FrozenBitMap] = {}

    def has(self, file: int) -> bool:
        return file < len(self.codes) and self.codes[file] != ABSENT

    def language(self, file: int) -> str:
        return NAMES[self.codes[file]] if file < len(self.codes) else ""

    def files(self, language: str | None = None) -> FrozenBitMap:
        if (found := self._files.get(language)) is None:
            wanted = CODES.get(language or "", -1)
            mask = self.codes if language is None else self.codes.translate(bytes(c == wanted for c in range(256)))
            found = self._files[language] = FrozenBitMap(compress(range(len(mask)), mask))
        return found

    def through_links(self, path: str) -> str:
        """The path by which a file is indexed, if the given one goes through a symbolic link."""
        links, head = self.surroundings.links, path
        while links and head:
            if head in links:
                return (links[head] + path[len(head) :]).removeprefix("./")
            head = head.rpartition("/")[0]
        return path

    @cached_property
    def by_basename(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for file in self.files():
            path = self.paths.names[file]
            found.setdefault(path[path.rfind("/") + 1 :], []).append(file)
        return found

    @cached_property
    def graph(self) -> IncludeGraph:
        from xrefd_indexer.languages.cpp.includes import IncludeGraph

        return IncludeGraph(self._resolver, self.includes.mapping, self.paths.names, self.paths.ids.__getitem__)

    @cached_property
    def _resolver(self) -> Resolver:
        from xrefd_indexer.languages.cpp.includes import Resolver

        return Resolver(self._spellable(), self.surroundings.include_roots)

    def _spellable(self) -> dict[str, int]:
        names = self.paths.names
        files = {names[file]: file for file in self.files()}
        return files | _aliases(files, self.surroundings.links) if self.surroundings.links else files

    def derive(
        self,
        added: Collection[int],
        removed: Collection[int],
        surveyed: Mapping[int, Outcome],
        surroundings: Surroundings,
        survey_as_cpp: Callable[[list[int]], Iterable[Outcome]],
    ) -> Layout:
        """The layout after some changes, which is this one if they do not bear on it."""
        names = self.paths.names
        codes = bytearray(self.codes).ljust(max(added, default=0) + 1, b"\0")
        for file in added:
            codes[file] = CODES[language_of(names[file])]
        edit = _Edit(self, codes)
        for file in removed:
            edit.record(Outcome(file))
            codes[file] = ABSENT
        for outcome in surveyed.values():
            edit.record(outcome)
        if surroundings.defines != self.surroundings.defines:
            edit.defines[""] = surroundings.defines
        moved = bool(added or removed) or surroundings != self.surroundings
        if not moved and not edit.includes and not edit.defines:
            return self

        draft = Layout(self.paths, bytes(codes), self.includes, self.defines, surroundings)
        rebound = self._hand_on_resolver(draft, moved)
        text_moved = any(language_of(names[file]) == TEXT for file in (*added, *removed)) or surroundings.links
        if rebound is None or (rebound and text_moved) or edit.may_include_text(draft):
            edit.adopt(draft, survey_as_cpp)
        includes = Packed(_updated(self.includes, edit.includes)) if edit.includes else self.includes
        defines = Defines(_updated(self.defines, edit.defines)) if edit.defines else self.defines
        layout = Layout(self.paths, bytes(codes), includes, defines, surroundings)
        if "_resolver" in vars(draft):
            layout._resolver = draft._resolver
        if layout.codes == self.codes:
            layout._files = self._files
        if rebound is not None and "graph" in vars(self):
            edited = BitMap(self.paths.ids[path] for path in (*edit.includes, *rebound))
            same = not moved and not edited
            layout.graph = self.graph if same else self.graph.after_edits(layout._resolver, includes.mapping, edited)
        return layout

    def _hand_on_resolver(self, draft: Layout, moved: bool) -> set[str] | None:
        """Returns the paths whose includes may now mean other files, or None if any may."""
        if not moved:
            if "_resolver" in vars(self):
                draft._resolver = self._resolver
            return set()
        if draft.surroundings != self.surroundings or "_resolver" not in vars(self):
            return None
        from xrefd_indexer.languages.cpp.includes import mentioning_stems

        if (handed := self._resolver.after_moves(draft._spellable())) is None:
            return None
        draft._resolver, stems = handed
        return mentioning_stems(self.includes.mapping, stems)


class _Edit:
    """The directives that differ from a layout's; an empty one is gone."""

    def __init__(self, base: Layout, codes: bytearray) -> None:
        self._base = base
        self._codes = codes
        self.includes: dict[str, str] = {}
        self.defines: dict[str, str] = {}

    def record(self, outcome: Outcome) -> None:
        if NAMES[self._codes[outcome.file]] not in WITH_DIRECTIVES:
            return
        path = self._base.paths.names[outcome.file]
        _note(self.includes, self._base.includes, path, outcome.includes)
        if not path.lower().endswith(_SOURCE_SUFFIXES):
            _note(self.defines, self._base.defines, path, outcome.defines)

    def may_include_text(self, draft: Layout) -> bool:
        """Whether an include that came or went could mean a file of no language."""
        before = self._base.includes.mapping
        return any(
            _text_spellings(set(lines.split("\n")) ^ set(before.get(path, "").split("\n")), draft._resolver)
            for path, lines in self.includes.items()
        )

    def adopt(self, draft: Layout, survey_as_cpp: Callable[[list[int]], Iterable[Outcome]]) -> None:
        """Make C++ of each file of no language that C++ includes, at any depth, and of no other."""
        names = draft.paths.names
        family = {names[file] for file in draft.files(CPP)}
        before = {draft.paths.ids[path] for path in family if language_of(path) == TEXT}
        adopted: set[int] = set()
        frontier = family.difference(names[file] for file in before)
        while frontier:
            found = self._included_text(frontier, draft._resolver) - adopted
            adopted |= found
            for outcome in survey_as_cpp(sorted(found - before)):
                self._codes[outcome.file] = CODES[CPP]
                self.record(outcome)
            frontier = {names[file] for file in found}
        for file in before - adopted:
            self.record(Outcome(file))
            self._codes[file] = CODES[TEXT]

    def _included_text(self, includers: Iterable[str], resolver: Resolver) -> set[int]:
        edited, before, names = self.includes, self._base.includes.mapping, self._base.paths.names
        includes = {path: edited[path] if path in edited else before.get(path, "") for path in includers}
        suspects = _text_spellings(set("\n".join(includes.values()).split("\n")), resolver)
        targets = {
            resolver.resolve(path, spelling)
            for path, lines in (includes.items() if suspects else ())
            for spelling in suspects.intersection(lines.split("\n"))
        }
        return {file for file in targets if file is not None and language_of(names[file]) == TEXT}


def _text_spellings(spellings: Iterable[str], resolver: Resolver) -> set[str]:
    return {spelling for spelling in spellings if language_of(spelling) == TEXT and resolver.may_resolve(spelling)}


def _note(edits: dict[str, str], base: Packed, path: str, lines: str) -> None:
    if lines == base.mapping.get(path, ""):
        edits.pop(path, None)
    else:
        edits[path] = lines


def _updated(base: Packed, edits: dict[str, str]) -> dict[str, str]:
    mapping = base.mapping | edits
    for path, lines in edits.items():
        if not lines:
            del mapping[path]
    return mapping


def _aliases(files: Mapping[str, int], links: Mapping[str, str]) -> dict[str, int]:
    """The other paths by which symbolic links lead to files."""
    aliases = {link: files[target] for link, target in links.items() if target in files}
    folders: dict[str, list[str]] = {}
    for link, target in sorted(links.items()):
        if link not in aliases:
            folders.setdefault(target, []).append(link)
    prefixes = tuple(target + "/" for target in folders)
    for path in sorted(path for path in files if path.startswith(prefixes)) if folders else ():
        folder = path
        while (folder := folder.rpartition("/")[0]) and len(aliases) < _MOST_ALIASES:
            aliases.update({link + path[len(folder) :]: files[path] for link in folders.get(folder, ())})
    return aliases
