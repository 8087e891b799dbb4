"""What the scanned languages' binders share: symbols that are declarations or locals, and included files."""

from __future__ import annotations

import posixpath
import re

import msgspec
from pyroaring import FrozenBitMap

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.base import Binder, Files, Index
from xrefd_indexer.languages.comments import comment_above
from xrefd_indexer.languages.paths import distance
from xrefd_indexer.languages.scanning import quoted
from xrefd_indexer.model import UNKNOWN, Binding, Declaration, Description, Kind, Link, Occurrence, Role, Site, Symbol

_LOCAL_KINDS = {Role.LOCAL: Kind.LOCAL, Role.PARAMETER: Kind.PARAMETER}
_HEADER = re.compile(r"(?:{}|\[\{{|\{{(?![ \t]*(?:\n|//))|[^{{\"])*+".format(quoted('"')))
_MAX_HEADER = 1000


class Include(msgspec.Struct, array_like=True):
    """A line of the builder's `scopes`."""

    path: str
    offset: int
    public: bool  # whoever includes this file sees that one too


def record_include(facts: FactsBuilder, literal: str, offset: int, *, public: bool) -> None:
    facts.scopes.append(msgspec.json.encode(Include(literal.strip("\"'"), offset + 1, public)).decode())


class DeclarationBinder(Binder):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._included: dict[int, list[tuple[Include, int]]] = {}
        self._visible: dict[int, list[int]] = {}

    def symbol(self, file: int, declaration: Declaration) -> Symbol:
        key = self.language, file, declaration.offset
        site = Site(file, declaration.offset, declaration.defines)
        return Symbol(key, self.language, declaration.name, declaration.kind, declaration.container, site)

    def declaration(self, symbol: Symbol) -> Declaration | None:
        return self.declaration_at(symbol.site.file, symbol.name, symbol.site.offset)

    def declared_by(self, file: int, occurrence: Occurrence) -> Binding:
        """The symbol whose first declaration in a file has the name and the context of an occurrence."""
        for other in self.index.occurrences(file).named(occurrence.name):
            if other.context == occurrence.context:
                if kind := _LOCAL_KINDS.get(other.role):
                    key = self.language, file, other.offset
                    return Binding((Symbol(key, self.language, other.name, kind, "", Site(file, other.offset)),))
                if other.role is Role.DEFINITION and (found := self.declaration_at(file, other.name, other.offset)):
                    return Binding((self.symbol(file, found),))
        return UNKNOWN

    def declaration_at(self, file: int, name: str, offset: int) -> Declaration | None:
        return next((found for found in self.index.declarations(file).named(name) if found.offset == offset), None)

    def namesakes(self, name: str, asker: int, *, members: bool) -> list[Symbol]:
        """What the whole workspace declares by a name in this language, nearest first."""
        index, origin = self.index, self.index.path(asker)
        files = index.declaring(name, index.files(self.language), members=members)
        nearest = sorted(files, key=lambda file: distance(index.path(file), origin))
        return [self.symbol(file, found) for file in nearest for found in index.declarations(file).named(name)]

    def reach(self, symbol: Symbol) -> Files:
        files = self.index.files(self.language)
        return FrozenBitMap([symbol.site.file]) if symbol.kind in _LOCAL_KINDS.values() else files

    def describe(self, symbol: Symbol) -> Description:
        text, offset = self.index.text(symbol.site.file), symbol.site.offset
        if declaration := self.declaration(symbol):
            written = text[declaration.start : min(declaration.end, declaration.start + _MAX_HEADER)]
            return Description(_HEADER.findall(written)[0].strip(), "", comment_above(text, declaration.start, "//"))
        start = max(text.rfind("\n", 0, offset) + 1, offset - _MAX_HEADER)
        return Description(text[start : offset + _MAX_HEADER].partition("\n")[0].strip())

    def links(self, file: int) -> list[Link]:
        return [Link(it.offset, it.offset + len(it.path), target) for it, target in self.included(file)]

    def included(self, file: int) -> list[tuple[Include, int]]:
        """The includes of a file that name one in the workspace."""
        if (found := self._included.get(file)) is None:
            lines = self.index.declarations(file).strings
            includes = [msgspec.json.decode(line, type=Include) for line in lines if line]
            targets = [(include, self._resolve(include.path, file)) for include in includes]
            found = self._included[file] = [(include, target) for include, target in targets if target is not None]
        return found

    def _resolve(self, written: str, file: int) -> int | None:
        """By path suffix, nearest first."""
        index, origin = self.index, self.index.path(file)
        beside = index.file(posixpath.normpath(posixpath.join(posixpath.dirname(origin), written)))
        if beside is not None and beside != file:
            return beside
        paths = {index.path(other): other for other in index.files_named(posixpath.basename(written)) if other != file}
        matching = [path for path in paths if f"/{path}".endswith(f"/{written}")]
        return paths[min(matching, key=lambda path: distance(path, origin))] if matching else None

    def visible(self, file: int) -> list[int]:
        """A file, and those of this language whose declarations it sees, nearest first."""
        if (found := self._visible.get(file)) is None:
            found, seen = [file], {file}
            for current in found:
                for include, target in self.included(current):
                    usable = (current == file or include.public) and self.index.language(target) == self.language
                    if usable and target not in seen:
                        seen.add(target)
                        found.append(target)
            self._visible[file] = found
        return found
