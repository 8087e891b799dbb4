"""One state of one folder, in the editor's terms: URIs, and positions in its encoding."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.model import Declaration, Reference
from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.names import qualified_name
from xrefd_indexer.queries.navigation import Destination
from xrefd_indexer.queries.outline import Outline
from xrefd_indexer.queries.positions import Encoding, Lines, Position, Range, offset_of
from xrefd_server.lsp.folders import Folder
from xrefd_server.lsp.messages import Location

if TYPE_CHECKING:
    from xrefd_indexer.workspace import State

FILE_START = Range(Position(0, 0), Position(0, 0))


class View:
    def __init__(self, folder: Folder, state: State, encoding: Encoding) -> None:
        self.folder = folder
        self.state = state
        self.encoding = encoding
        self._latest: tuple[int, Lines] | None = None

    def uri(self, file: int) -> str:
        return self.folder.uri_of(self.state.path(file))

    def lines(self, file: int) -> Lines:
        if self._latest is None or self._latest[0] != file:
            self._latest = file, Lines(self.state.text(file), self.encoding, self._margin(file))
        return self._latest[1]

    def cursor(self, file: int, position: Position) -> Cursor:
        if position.line == 0:
            position = Position(0, position.character - self._margin(file))
        return Cursor(self.state, file, offset_of(self.state.text(file), position, self.encoding))

    def destinations(self, found: Iterable[Destination]) -> list[Location]:
        return [
            Location(self.uri(to.file), FILE_START if to.offset is None else self.lines(to.file).word(to.offset))
            for to in found
        ]

    def references(self, found: Iterable[Reference], *, containers: bool) -> list[Location]:
        locations: list[Location] = []
        for file, in_file in groupby(found, attrgetter("file")):
            checkpoint()
            uri, word = self.uri(file), self.lines(file).word
            if containers:
                outline = Outline(self.state, file)
                locations += [
                    Location(uri, word(r.offset), self._name(file, outline.around(r.offset))) for r in in_file
                ]
            else:
                locations += [Location(uri, word(r.offset)) for r in in_file]
        return locations

    def extent(self, file: int, declaration: Declaration) -> dict[str, Range]:
        """`range` and `selectionRange`. Editors refuse a name that lies outside its range."""
        lines = self.lines(file)
        start = lines.position(min(declaration.start, declaration.offset))
        name = lines.word(declaration.offset)
        end = max(lines.position(declaration.end), name.end, key=attrgetter("line", "character"))
        return {"range": Range(start, end), "selectionRange": name}

    def _name(self, file: int, declaration: Declaration | None) -> str | None:
        if declaration is None:
            return None
        return qualified_name(self.state.language(file), declaration.container, declaration.name)

    def _margin(self, file: int) -> int:
        document = self.folder.documents.get(self.state.path(file))
        return document.margin(self.encoding) if document else 0
