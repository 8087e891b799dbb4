"""xrefd's own requests, which answer with annotated lines. docs/protocol.md describes them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.model import Role
from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.filters import FileFilter
from xrefd_indexer.queries.names import label
from xrefd_indexer.queries.positions import Range
from xrefd_indexer.queries.references import references
from xrefd_indexer.queries.rows import Row, annotated, reference_rows
from xrefd_indexer.queries.search import search
from xrefd_indexer.queries.terms import Search
from xrefd_server.lsp import messages
from xrefd_server.lsp.documents import well_formed
from xrefd_server.lsp.session import Session
from xrefd_server.lsp.view import View

_LONGEST_TEXT = 1000
_ROLES = {"writes": Role.WRITE, "calls": Role.CALL}


class Line(Struct, rename="camel", gc=False):
    uri: str
    path: str
    range: Range
    text: str
    scope: str
    kind: str
    container: str
    annotation: str
    role: str
    possible: bool
    symbol: str
    symbol_id: str


class Listing(Struct):
    name: str
    lines: list[Line]
    truncated: bool


def register(session: Session) -> None:
    session.connection.on("xrefd/search", messages.SearchRequest, partial(_search, session), slow=True)
    session.connection.on("xrefd/references", messages.ReferenceRowsRequest, partial(_references, session), slow=True)


def _search(session: Session, params: messages.SearchRequest) -> Listing:
    query = Search(files=_filter(params), only=params.only, ignore_case=params.ignore_case)
    query.add(params.query)

    def answer(view: View) -> list[Line]:
        return _lines(view, search(view.state, query, bind=params.symbols, limit=params.limit))

    found = [line for folder in session.searched_folders() for line in session.in_folder(folder, answer)]
    return _limited(params.query, list({(line.uri, line.range): line for line in found}.values()), params)


def _references(session: Session, params: messages.ReferenceRowsRequest) -> Listing:
    def answer(view: View, cursor: Cursor) -> Listing:
        found = references(cursor, _filter(params).apply(view.state))
        found = [reference for reference in found if not params.only or reference.role is _ROLES[params.only]]
        symbol = next(iter(cursor.meaning.symbols), None)
        rows = reference_rows(found[: params.limit and params.limit + 1], symbol, prose=cursor.in_prose)
        return _limited(cursor.word, _lines(view, annotated(view.state, rows)), params)

    return session.at(params.text_document.uri, params.position, answer, always=True) or Listing("", [], False)


def _filter(params: messages.Filtered) -> FileFilter:
    return FileFilter(params.paths, params.exclude, params.languages)


def _limited(name: str, lines: list[Line], params: messages.Filtered) -> Listing:
    kept = lines[: params.limit]
    return Listing(name, kept, truncated=len(kept) < len(lines))


def _lines(view: View, rows: Iterable[Row]) -> list[Line]:
    found = []
    for row in rows:
        checkpoint()
        lines = view.lines(row.file)
        found.append(
            Line(
                uri=view.uri(row.file),
                path=well_formed(view.state.path(row.file)),
                range=lines.word(row.offset) if row.end is None else lines.between(row.offset, row.end),
                text=lines.line(row.offset)[:_LONGEST_TEXT],
                scope=row.scope,
                kind=row.kind,
                container=row.container,
                annotation=row.annotation,
                role=row.role_word,
                possible=not row.certain,
                symbol=label(row.symbol) if row.symbol else "",
                symbol_id=f"{hash((view.folder.root, row.symbol)):x}" if row.symbol else "",
            )
        )
    return found
