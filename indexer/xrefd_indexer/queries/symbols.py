"""Fuzzy search among declared names. Exact names are complete; the rest come from what is indexed so far."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages.base import Files, Index
from xrefd_indexer.model import CALLABLES, CLASSES, Kind
from xrefd_indexer.queries.names import Declared, Name, declarations_named, module_files, scopes_around, source_files

if TYPE_CHECKING:
    from xrefd_indexer.workspace import State

_RANKED = 3000  # names of one tier that are compared with each other
_SCANNED = 10 * _RANKED
_ENOUGH = 10  # names that spell the query out, after which looser ones are only noise
_CLASS_FILES = 40  # if no more files than this declare a qualifier, its members are read from them
_KIND_RANK = dict.fromkeys(CLASSES | {Kind.ENUM}, 0) | dict.fromkeys({Kind.FUNCTION, Kind.TYPEDEF, Kind.NAMESPACE}, 1)


class Matches(Struct):
    found: list[Declared]  # best first
    complete: bool  # False: there are more


class _Catalogue:
    """Names joined into one string, so that a tier of matches is one scan."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._exact = "\n".join(["", *names, ""]).encode()
        self._folded = self._exact.lower()

    def matching(self, query: str) -> Iterator[str]:
        """Equal but for case, then by prefix, by substring, and by letters in order from the start of a word."""
        folded = query.encode(errors="replace").lower()
        seen: set[str] = set()
        holding = self._holding(folded)
        for lead, trail in (b"\n", b"\n"), (b"\n", b""), (b"", b""):
            if lead and len(holding) >= _SCANNED:  # the one scan stopped early, so a narrower tier needs its own
                tier = self._holding(lead + folded + trail)
            else:
                tier = [name for name in holding if lead + folded + trail in b"\n%s\n" % name.lower()]
            yield from self._ranked([name.decode() for name in tier], query, seen)
        if len(folded) > 1 and len(seen) < _ENOUGH and query not in seen:
            letters = [re.escape(bytes([letter])) for letter in folded]
            rest = b"".join(b"[^\n%s]*+%s" % (letter, letter) for letter in letters[1:])
            yield from self._ranked(self._names(b"\n" + letters[0] + rest, self._folded), query, seen)
            if len(seen) < _ENOUGH:
                inner = [
                    (b"_" + letters[0] + rest, self._folded),
                    (letters[0].upper() + b"(?i:%s)" % rest, self._exact),
                ]
                yield from self._ranked([name for scan in inner for name in self._names(*scan)], query, seen)

    def _holding(self, text: bytes) -> list[bytes]:
        """The first names that hold some folded text. It may start or end with their line's end."""
        exact, find, names, start = self._exact, self._folded.find, list[bytes](), 0
        while len(names) < _SCANNED and 0 <= (hit := find(text, start)) < len(exact) - 1:
            start = exact.find(b"\n", hit + 1)
            names.append(exact[exact.rfind(b"\n", 0, hit + 1) + 1 : start])
            start += not text.startswith(b"\n")
        return names

    def _names(self, pattern: bytes, text: bytes) -> list[str]:
        exact = self._exact
        ends = [match.start() + 1 for match in islice(re.finditer(pattern, text), _SCANNED)]
        return [exact[exact.rfind(b"\n", 0, end) + 1 : exact.find(b"\n", end)].decode() for end in ends]

    @staticmethod
    def _ranked(names: list[str], query: str, seen: set[str]) -> list[str]:
        fresh = sorted(set(names) - seen, key=len)
        seen.update(fresh)
        return sorted(fresh[:_RANKED], key=lambda name: (query not in name, len(name), name)) + fresh[_RANKED:]


_catalogues: list[_Catalogue] = []  # the latest few, one for each open folder


def find_symbols(state: State, query: str, limit: int, within: Files | None = None) -> Matches:
    """All declarations of exactly that name, and the best others up to a limit."""
    name = Name.parse(query.strip())
    sources = source_files(state) if within is None else within & source_files(state)
    exact = _best(state, declarations_named(state, name, sources))
    inexact = islice(_inexact(state, name, sources & state.indexed(), bool(exact)), max(limit - len(exact), 0) + 1)
    found = exact + list(inexact)
    kept = [match for match in found[: max(limit, len(exact))] if match]
    return Matches(kept, complete=len(kept) == len(found))


def _inexact(state: State, name: Name, sources: Files, found_any: bool) -> Iterator[Declared | None]:
    """Qualifiers are taken loosely only if they find nothing as written. A last None says that the search gave up."""
    for loose in False, True:
        if loose and (found_any or not name.qualifiers):
            return
        files = sources
        if name.qualifiers:
            owner = name.qualifiers[-1]
            narrow = state.mentioning_pattern if loose else state.mentioning
            files = narrow(owner, sources) | (sources & module_files(state, owner))
        for tried, spelling in enumerate(_spellings(state, name, files) if files else ()):
            checkpoint()
            if tried > _RANKED:
                yield None
                return
            if loose or spelling != name.last:
                namesakes = declarations_named(state, Name(spelling), files)
                for match in _best(state, [d for d in namesakes if _fits(state, name, d, loose=loose)]):
                    found_any = True
                    yield match


def _spellings(state: State, name: Name, sources: Files) -> Iterator[str]:
    """The declared names that resemble the query's last part: from the qualifier's own files, if those are few."""
    if name.qualifiers:
        owner = name.qualifiers[-1]
        files = state.declaring(owner, sources) | state.declaring(owner, sources, members=True)
        defining = (file for file in files if any(d.defines for d in state.declarations(file).named(owner)))
        if 0 < len(homes := list(islice(defining, _CLASS_FILES + 1))) <= _CLASS_FILES:
            inside = {d.name for file in homes for d in state.declarations(file) if d.container.endswith(owner)}
            if inside:
                return _Catalogue(list(inside)).matching(name.last)
    names = state.declared_names()
    catalogue = next((catalogue for catalogue in _catalogues if catalogue.names is names), None)
    if catalogue is None:
        catalogue = _Catalogue(names)
        _catalogues[:] = [catalogue, *_catalogues[:1]]
    return catalogue.matching(name.last)


def _fits(index: Index, name: Name, found: Declared, *, loose: bool) -> bool:
    """Loosely, each qualifier need only begin one of the container's names, in order and in any case."""
    if not loose:
        return name.fits(index, found)
    scopes = (scope.lower() for scope in scopes_around(index, found))
    return all(any(scope.startswith(qualifier.lower()) for scope in scopes) for qualifier in name.qualifiers)


def _best(index: Index, namesakes: list[Declared]) -> list[Declared]:
    """Types first. A namespace comes once, and a declaration only if its definition is not among them."""

    def identity(found: Declared) -> tuple[str, Kind]:
        kind = found.declaration.kind
        return found.declaration.container, Kind.FUNCTION if kind in CALLABLES else kind

    def rank(found: Declared) -> tuple[bool, int, int, str, int]:
        declaration, path = found.declaration, index.path(found.file)
        return not declaration.defines, _KIND_RANK.get(declaration.kind, 2), path.count("/"), path, declaration.offset

    kept: list[Declared] = []
    listed: set[tuple[str, Kind]] = set()
    defined = {identity(found) for found in namesakes if found.declaration.defines}
    for found in sorted(namesakes, key=rank):
        declaration = found.declaration
        once = declaration.kind is Kind.NAMESPACE or (declaration.kind in CLASSES and not declaration.defines)
        if (declaration.defines or identity(found) not in defined) and not (once and identity(found) in listed):
            listed.add(identity(found))
            kept.append(found)
    return kept
