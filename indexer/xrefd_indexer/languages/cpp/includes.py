"""Which file each `#include` means, and what each file sees, with no build to say."""

from __future__ import annotations

import platform
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple, cast

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from xrefd_indexer.languages.paths import shared_folders

_STANDARD = re.compile(
    r"""(?:sys|net|netinet|arpa|bits)/.* | [^./]+ | (?:
        aio|alloca|assert|byteswap|complex|ctype|dirent|dlfcn|elf|endian|err|errno|error|execinfo|fcntl|features|fenv
        |float|fnmatch|getopt|glob|grp|iconv|ifaddrs|inttypes|io|iso646|langinfo|libgen|limits|link|locale|malloc|math
        |memory|netdb|paths|poll|process|pthread|pwd|regex|sched|search|semaphore|setjmp|signal|spawn|stdalign|stdarg
        |stdatomic|stdbool|stddef|stdint|stdio|stdlib|stdnoreturn|string|strings|syscall|syslog|termios|tgmath|threads
        |time|uchar|ucontext|unistd|utime|wchar|wctype|windows
    )\.h""",
    re.VERBOSE,
)
_GENERATED_FROM_PROTO = re.compile(r"(?:\.grpc)?\.(?:pb|proto)\.h$")
_INCLUDE_FOLDER = re.compile(r"(?:^|(?<=/))(?:include|inc)/$")
_SEARCHES_WORTH_A_TABLE = 8  # finding the includers of so many files costs a fraction of finding those of all
_FEW_MOVES = 30
_FEW_EDITS = 200
_MACHINE = platform.machine().lower()
_HOST = {"x86_64": "x86", "amd64": "x86", "aarch64": "arm64"}.get(_MACHINE, _MACHINE)  # as folders are named


class _FromAfar(NamedTuple):
    """What a spelling means outside the top folders in which its candidates lie."""

    tops: set[str]
    file: int | None


class Resolver:
    """Finds the file for a spelling, which is `"` or `<` and then the path as written.

    It depends on the paths alone. `roots` are the configured include folders, each empty or ending in a slash.
    """

    def __init__(self, files: Mapping[str, int], roots: Sequence[str] = ()) -> None:
        self._files = files
        self._roots = roots
        self._by_basename: dict[str, list[str]] = defaultdict(list)
        for path in files:
            self._by_basename[path[path.rfind("/") + 1 :]].append(path)
        self._anywhere: dict[str, int | None] = {}  # spellings that mean the same in every file
        self._from_afar: dict[tuple[str, bool], _FromAfar] = {}  # by spelling, and whether a header asks
        self._suffix_roots: dict[str, list[str]] = {}

    def may_resolve(self, spelling: str) -> bool:
        return posixpath.basename(spelling[1:].replace("\\", "/")) in self._by_basename

    def after_moves(self, files: Mapping[str, int]) -> tuple[Resolver, set[str]] | None:
        """The resolver once a few paths have come or gone, and their stems. None if it is best to start afresh."""
        moved = self._files.keys() ^ files.keys()
        if len(moved) > _FEW_MOVES or any(f"{_HOST}/" in path for path in moved):
            return None
        resolver, stems = Resolver({}, self._roots), set(map(_stem, moved))
        resolver._files, resolver._by_basename = files, self._by_basename.copy()
        for path in moved:
            namesakes = {path}.symmetric_difference(resolver._by_basename.pop(posixpath.basename(path), ()))
            if namesakes:
                resolver._by_basename[posixpath.basename(path)] = sorted(namesakes)
        resolver._anywhere = self._anywhere.copy()
        for spelling in [spelling for stem in stems for spelling in resolver._anywhere if stem in spelling]:
            resolver._anywhere.pop(spelling, None)
        return resolver, stems

    def stems(self, file: int) -> set[str]:
        return {_stem(path) for path in compress(self._files, map(file.__eq__, self._files.values()))}

    def resolve_all(self, includer: str, spellings: list[str]) -> list[int | None]:
        known = self._anywhere
        return [known[spelling] if spelling in known else self.resolve(includer, spelling) for spelling in spellings]

    def resolve(self, includer: str, spelling: str) -> int | None:
        if spelling in self._anywhere:
            return self._anywhere[spelling]
        top = _top(includer)
        if (afar := self._from_afar.get((spelling, includer.endswith(".h")))) and top not in afar.tops:
            return afar.file

        quoted, path = spelling[0] == '"', posixpath.normpath(spelling[1:].replace("\\", "/"))
        standard, roots = _STANDARD.fullmatch(path), self._above(path)
        if len(roots) == 1 and not standard:
            self._anywhere[spelling] = self._files[roots[0] + path]
            return self._anywhere[spelling]
        found = self._find(includer, path, quoted)
        if found is None and (proto := _GENERATED_FROM_PROTO.sub(".proto", path)) != path:
            found, roots = self._find(includer, proto, quoted), roots + self._above(proto)
        file = None if found is None else self._files[found]
        if not path.startswith("."):
            if not roots:
                self._anywhere[spelling] = file
            elif top not in (tops := {_top(start) for root in roots for start in (root, root + path)}):
                self._from_afar[spelling, includer.endswith(".h")] = _FromAfar(tops, file)
        return file

    def _find(self, includer: str, path: str, quoted: bool) -> str | None:
        folder = includer[: includer.rfind("/") + 1]
        for root in (folder, *self._roots) if quoted else self._roots:
            if (exact := posixpath.normpath(posixpath.join(root, path))) in self._files and exact != includer:
                return exact
        while path.startswith("../"):
            path = path[3:]
        roots = self._above(path)
        if _STANDARD.fullmatch(path) and not (quoted and "." in path):
            roots = [root for root in roots if (not root or _project(root) != root) and _serves(root, folder)]
        elif not roots:
            return self._without_leading_folders(path)
        if len(roots) < 2:
            return roots[0] + path if roots else None
        nearest = min(roots, key=lambda root: (root + path == includer, _distance(root, folder), root))
        if includer.endswith(".h") and not _serves(nearest, folder) and self._for_another_processor(nearest, path):
            return None  # or all that includes this header would see a second processor's declarations
        return nearest + path

    def _for_another_processor(self, root: str, path: str) -> bool:
        """Whether a root such as `arch/mips/include/` has a counterpart for the host, which lacks the file."""
        parts, written = root.split("/"), posixpath.dirname(path)
        twins = ("/".join([*parts[:at], _HOST, *parts[at + 1 :]]) + written for at in range(len(parts) - 1))
        return bool(written) and _HOST not in parts and not self._host_folders.isdisjoint(twins)

    @cached_property
    def _host_folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._files if f"{_HOST}/" in path}

    def _above(self, path: str) -> list[str]:
        """The folders from which a relative path leads to a file."""
        if (roots := self._suffix_roots.get(path)) is None:
            namesakes, tail = self._by_basename.get(path[path.rfind("/") + 1 :], ()), "/" + path
            roots = [full[: -len(path)] for full in namesakes if full == path or full.endswith(tail)]
            self._suffix_roots[path] = roots
        return roots

    def _without_leading_folders(self, path: str) -> str | None:
        """`project/a/b.h`, in a checkout of that project. A bare name is weak evidence, so it may lose one folder."""
        parts = path.split("/")
        if _STANDARD.fullmatch(path) or parts[-1] not in self._by_basename:
            return None
        for dropped in range(1, max(2, len(parts) - 1)):
            for root in (*self._roots, "", "include/", "src/"):
                if (rest := root + "/".join(parts[dropped:])) in self._files:
                    return rest
        return None


def mentioning_stems(includes: Mapping[str, str], stems: Iterable[str]) -> set[str]:
    """The paths whose includes could mean a file with one of some stems."""
    return {path for stem in stems for path, lines in includes.items() if stem in lines}


def _stem(path: str) -> str:
    """Any spelling that means the path holds this."""
    return posixpath.basename(path).removesuffix("proto")


def _top(path: str) -> str:
    return path[: path.find("/") + 1]


@cache
def _project(root: str) -> str:
    """The parent of an `include` folder; any other root itself."""
    return _INCLUDE_FOLDER.sub("", root)


def _serves(root: str, folder: str) -> bool:
    return folder.startswith(_project(root))


def _distance(root: str, folder: str) -> tuple[bool, int, int, bool]:
    """Orders the include roots that could serve a file in a folder, nearest first."""
    shared = shared_folders(root, folder)
    return not _serves(root, folder), -shared, root.count("/"), f"/{_HOST}/" not in f"/{root}"


class IncludeGraph:
    """Everything is worked out when first asked, and remembered. Any thread may use it.

    `includes` maps a path to its `Directives.includes`.
    """

    def __init__(
        self, resolver: Resolver, includes: Mapping[str, str], paths: Sequence[str], file: Callable[[str], int]
    ) -> None:
        self._resolver = resolver
        self._includes = includes
        self._paths = paths
        self._file = file
        self._direct: dict[int, Sequence[int]] = {}
        self._closures: dict[int, FrozenBitMap] = {}
        self._dependents: dict[int, FrozenBitMap] = {}
        self._searches = 0

    def after_edits(self, resolver: Resolver, includes: Mapping[str, str], edited: AbstractBitMap) -> IncludeGraph:
        """The graph once some files' includes, or what those mean, have changed. It keeps what still holds."""
        graph = IncludeGraph(resolver, includes, self._paths, self._file)
        graph._direct = self._direct.copy()
        for file in edited:
            graph._direct.pop(file, None)
        if "_includers" in vars(self) and len(edited) <= _FEW_EDITS:
            graph._includers = self._includers.copy()
            for file in edited:
                for target in set(self.direct(file)).symmetric_difference(graph.direct(file)):
                    graph._includers[target] = sorted({file}.symmetric_difference(graph._includers.get(target, ())))
        graph._closures = {file: seen for file, seen in self._closures.copy().items() if not seen.intersect(edited)}
        return graph

    def resolve(self, file: int, spelling: str) -> int | None:
        """The file that a spelling (`"` or `<`, then the path) means in a file."""
        return self._resolver.resolve(self._paths[file], spelling)

    def direct(self, file: int) -> Sequence[int]:
        """The files that a file includes, in order."""
        if (found := self._direct.get(file)) is None:
            lines = self._includes.get(path := self._paths[file])
            targets = dict.fromkeys(self._resolver.resolve_all(path, lines.split("\n")) if lines else ())
            targets.pop(None, None)
            targets.pop(file, None)
            found = self._direct[file] = cast("tuple[int, ...]", tuple(targets))
        return found

    def closure(self, file: int) -> FrozenBitMap:
        """A file, and all that it includes at any depth."""
        if (found := self._closures.get(file)) is None:
            for cycle in self._open_cycles(file):
                below = [self._closures.get(target) for member in cycle for target in self.direct(member)]
                seen = FrozenBitMap(BitMap.union(BitMap(cycle), *filter(None, below)))
                self._closures.update(dict.fromkeys(cycle, seen))
            found = self._closures[file]
        return found

    def includers(self, file: int) -> Sequence[int]:
        """The files that include a file directly."""
        if "_includers" in vars(self) or self._searches >= _SEARCHES_WORTH_A_TABLE:
            return self._includers.get(file, ())
        self._searches += 1
        likely = map(self._file, mentioning_stems(self._includes, self._resolver.stems(file)))
        return [includer for includer in sorted(likely) if file in self.direct(includer)]

    def dependents(self, file: int) -> FrozenBitMap:
        """The files whose closure holds a file, itself too."""
        if (found := self._dependents.get(file)) is None:
            seen, frontier = {file}, {file}
            while frontier:
                wide = len(frontier) + self._searches > _SEARCHES_WORTH_A_TABLE
                above = [self._includers.get(member, ()) if wide else self.includers(member) for member in frontier]
                frontier = set().union(*above) - seen
                seen |= frontier
            found = self._dependents[file] = FrozenBitMap(seen)
        return found

    def warm(self) -> Iterator[None]:
        """Work ahead of requests, pausing after each small step."""
        for path in self._includes:
            self.direct(self._file(path))
            yield
        for file in self._includers:
            self.closure(file)
            yield

    @cached_property
    def _includers(self) -> dict[int, list[int]]:
        includers = defaultdict(list)
        for file in sorted(map(self._file, self._includes)):
            for target in self.direct(file):
                includers[target].append(file)
        return dict(includers)

    def _open_cycles(self, start: int) -> Iterable[list[int]]:
        """Tarjan's strongly connected components among the files with no closure yet, the deepest first."""
        low, pending, finished = {start: 0}, [start], set[int]()
        stack = [(start, 0, iter(self.direct(start)))]
        while stack:
            file, position, targets = stack[-1]
            for target in targets:
                if target not in low:
                    if target not in self._closures:
                        low[target] = len(pending)
                        stack.append((target, len(pending), iter(self.direct(target))))
                        pending.append(target)
                        break
                elif target not in finished:
                    low[file] = min(low[file], low[target])
            else:
                stack.pop()
                if low[file] == position:
                    yield pending[position:]
                    finished.update(pending[position:])
                    del pending[position:]
                else:
                    low[stack[-1][0]] = min(low[stack[-1][0]], low[file])
