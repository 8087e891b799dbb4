"""The standard requests: each asks one query, and puts its answer in the protocol's shape."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol.types import DocumentHighlightKind, SymbolKind

from xrefd_indexer.model import DECLARING, Declaration, Description, Kind, Role, Symbol
from xrefd_indexer.queries import hierarchy, navigation, references
from xrefd_indexer.queries.counterpart import counterpart
from xrefd_indexer.queries.cursor import Cursor, links
from xrefd_indexer.queries.names import label, source_files
from xrefd_indexer.queries.outline import Entry, Outline
from xrefd_indexer.queries.symbols import find_symbols
from xrefd_server.lsp import messages
from xrefd_server.lsp.documents import well_formed
from xrefd_server.lsp.messages import Location
from xrefd_server.lsp.session import Session
from xrefd_server.lsp.view import FILE_START, View

Json = dict[str, Any]

_SYMBOLS = 100  # fuzzy matches in one answer
_HOVERED = 3  # symbols described, where a name has several
_SYMBOL_KINDS = {
    Kind.NAMESPACE: SymbolKind.Namespace,
    Kind.MODULE: SymbolKind.Module,
    Kind.CLASS: SymbolKind.Class,
    Kind.STRUCT: SymbolKind.Struct,
    Kind.UNION: SymbolKind.Struct,
    Kind.ENUM: SymbolKind.Enum,
    Kind.ENUMERATOR: SymbolKind.EnumMember,
    Kind.TYPEDEF: SymbolKind.Class,
    Kind.CONCEPT: SymbolKind.Interface,
    Kind.FUNCTION: SymbolKind.Function,
    Kind.METHOD: SymbolKind.Method,
    Kind.CONSTRUCTOR: SymbolKind.Constructor,
    Kind.DESTRUCTOR: SymbolKind.Method,
    Kind.FIELD: SymbolKind.Field,
    Kind.MACRO: SymbolKind.Constant,
    Kind.MESSAGE: SymbolKind.Struct,
    Kind.SERVICE: SymbolKind.Interface,
    Kind.RECORD: SymbolKind.Object,
}


def register(session: Session) -> None:
    on = partial(session.connection.on, slow=True)

    def at_position(method: str, answer: Callable[[View, Cursor], object]) -> None:
        on(f"textDocument/{method}", messages.AtPosition, lambda p: session.at(p.text_document.uri, p.position, answer))

    def going(method: str, query: Callable[[Cursor], list[navigation.Destination]]) -> None:
        at_position(method, lambda view, cursor: view.destinations(query(cursor)))

    def about_item(method: str, answer: Callable[[View, Cursor], object]) -> None:
        on(method, messages.AboutItem, lambda p: session.at(p.item.uri, p.item.selection_range.start, answer))

    def in_document(method: str, answer: Callable[[View, int], object]) -> None:
        on(f"textDocument/{method}", messages.InDocument, lambda p: session.in_file(p.text_document.uri, answer))

    going("definition", navigation.definition)
    going("declaration", navigation.declaration)
    going("typeDefinition", navigation.type_definition)
    going("implementation", navigation.implementation)
    at_position("documentHighlight", _highlights)
    at_position("hover", partial(_hover, session))
    at_position("prepareCallHierarchy", partial(_prepare, hierarchy.CALLEES))
    at_position("prepareTypeHierarchy", partial(_prepare, hierarchy.TYPES))
    about_item("callHierarchy/incomingCalls", _incoming)
    about_item("callHierarchy/outgoingCalls", _outgoing)
    about_item("typeHierarchy/supertypes", lambda view, at: [_item(view, node) for node in hierarchy.supertypes(at)])
    about_item("typeHierarchy/subtypes", lambda view, at: [_item(view, node) for node in hierarchy.subtypes(at)])
    in_document("documentSymbol", partial(_outline, session))
    in_document("documentLink", _links)
    on("textDocument/references", messages.References, partial(_references, session))
    on("textDocument/switchSourceHeader", messages.DocumentId, lambda p: session.in_file(p.uri, _counterpart))
    on("workspace/symbol", messages.SymbolQuery, partial(_workspace_symbols, session))


def _references(session: Session, params: messages.References) -> list[Location] | None:
    def answer(view: View, cursor: Cursor) -> list[Location]:
        found = references.references(cursor)
        if not params.context.include_declaration:
            found = [reference for reference in found if reference.role not in DECLARING]
        return view.references(found, containers=bool(session.client.capability("textDocument.references.container")))

    return session.at(params.text_document.uri, params.position, answer)


def _highlights(view: View, cursor: Cursor) -> list[Json]:
    def kind(role: Role) -> DocumentHighlightKind:
        if role is Role.WRITE:
            return DocumentHighlightKind.Write
        return DocumentHighlightKind.Text if cursor.in_prose or role in DECLARING else DocumentHighlightKind.Read

    lines = view.lines(cursor.file)
    return [{"range": lines.word(found.offset), "kind": kind(found.role)} for found in references.highlights(cursor)]


def _hover(session: Session, view: View, cursor: Cursor) -> Json | None:
    if not (symbols := cursor.meaning.symbols[:_HOVERED]):
        return None
    markdown = "markdown" in (session.client.capability("textDocument.hover.contentFormat") or ())
    lead = "" if cursor.meaning.certain else "possibly "
    parts = [_described(lead, s, view.state.binder(s.language).describe(s), markdown=markdown) for s in symbols]
    contents = {"kind": "markdown" if markdown else "plaintext", "value": "\n\n---\n\n".join(parts)}
    return {"contents": contents, "range": view.lines(cursor.file).word(cursor.start)}


def _described(lead: str, symbol: Symbol, description: Description, *, markdown: bool) -> str:
    code = description.declaration
    prose = [lead + label(symbol), description.type and f"Type: {description.type}", description.documentation]
    if markdown:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        code = code and f"{fence}{symbol.language}\n{code}\n{fence}"
        prose = [re.sub(r"[\\`*_{}\[\]<>#|~&$!=+-]", r"\\\g<0>", text) for text in prose]
        prose = [re.sub(r"(?m)^[ \t]+", lambda indent: "\xa0" * len(indent[0]), text) for text in prose]
        prose = [re.sub(r"(?<=\S)\n(?=.)", "  \n", text) for text in prose]
    return well_formed("\n\n".join(filter(None, [code, *prose])))


def _outline(session: Session, view: View, file: int) -> list[Json]:
    def nested(entry: Entry) -> Json:
        declaration = entry.declaration
        return {
            "name": declaration.name or "(anonymous)",
            "kind": _symbol_kind(declaration.kind),
            "detail": declaration.container,
            **view.extent(file, declaration),
            "children": [nested(child) for child in entry.children],
        }

    outline = Outline(view.state, file)
    if session.client.capability("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"):
        return [nested(entry) for entry in outline.tree()]
    return [_information(view, file, declaration) for declaration in outline.declarations]


def _workspace_symbols(session: Session, params: messages.SymbolQuery) -> list[Json]:
    def answer(view: View) -> list[Json]:
        matches = find_symbols(view.state, params.query, _SYMBOLS, source_files(view.state, session.turned_off))
        return [_information(view, match.file, match.declaration) for match in matches.found]

    by_folder = [session.in_folder(folder, answer) for folder in session.searched_folders()]
    by_rank = sorted((pair for found in by_folder for pair in enumerate(found)), key=lambda pair: pair[0])
    return list({(s["location"].uri, s["location"].range, s["name"]): s for _, s in by_rank}.values())


def _information(view: View, file: int, declaration: Declaration) -> Json:
    return {
        "name": declaration.name or "(anonymous)",
        "kind": _symbol_kind(declaration.kind),
        "containerName": declaration.container,
        "location": Location(view.uri(file), view.lines(file).word(declaration.offset)),
    }


def _links(view: View, file: int) -> list[Json]:
    lines = view.lines(file)
    return [{"range": lines.between(x.start, x.end), "target": view.uri(x.target)} for x in links(view.state, file)]


def _counterpart(view: View, file: int) -> str | None:
    other = counterpart(view.state, file)
    return None if other is None else view.uri(other)


def _prepare(kinds: frozenset[Kind], view: View, cursor: Cursor) -> list[Json] | None:
    return [
        _item(view, node) for node in hierarchy.nodes(view.state, cursor.meaning.symbols, cursor.file, kinds)
    ] or None


def _incoming(view: View, cursor: Cursor) -> list[Json]:
    return [
        {"from": _item(view, caller), "fromRanges": [view.lines(caller.file).word(offset) for offset in offsets]}
        for caller, offsets in hierarchy.incoming_calls(cursor).items()
    ]


def _outgoing(view: View, cursor: Cursor) -> list[Json]:
    lines = view.lines(cursor.file)
    return [
        {"to": _item(view, callee), "fromRanges": [lines.word(offset) for offset in offsets]}
        for callee, offsets in hierarchy.outgoing_calls(cursor).items()
    ]


def _item(view: View, node: hierarchy.Node) -> Json:
    uri = view.uri(node.file)
    if (declaration := node.declaration) is None:
        name = well_formed(posixpath.basename(view.state.path(node.file)))
        return {"name": name, "kind": SymbolKind.File, "uri": uri, "range": FILE_START, "selectionRange": FILE_START}
    return {
        "name": declaration.name,
        "kind": _symbol_kind(declaration.kind),
        "detail": declaration.container,
        "uri": uri,
        **view.extent(node.file, declaration),
    }


def _symbol_kind(kind: Kind) -> SymbolKind:
    return _SYMBOL_KINDS.get(kind, SymbolKind.Variable)
