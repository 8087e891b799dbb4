"""The parts of the protocol's messages that xrefd reads and writes.

They are msgspec's rather than lsprotocol's, so that scanning can start before that is imported, and so that a long
answer is encoded straight to bytes.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from xrefd_indexer.queries.positions import Position, Range
from xrefd_indexer.queries.terms import Only

Token = int | str


class Message(Struct, rename="camel", omit_defaults=True):
    pass


class WorkspaceFolder(Message):
    uri: str


class Settings(Message):
    languages: dict[str, bool] | None = None


class Initialize(Message):
    process_id: int | None = None
    root_uri: str | None = None
    root_path: str | None = None
    workspace_folders: list[WorkspaceFolder] | None = None
    capabilities: Any = None
    initialization_options: Any = None

    def capability(self, path: str) -> Any:
        """The client's capability at a dotted path, or None."""
        found = self.capabilities
        for key in path.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found


class FoldersEvent(Message):
    added: list[WorkspaceFolder] = field(default_factory=list)
    removed: list[WorkspaceFolder] = field(default_factory=list)


class FoldersChanged(Message):
    event: FoldersEvent


class ConfigurationChanged(Message):
    settings: Any = None


class DocumentId(Message):
    uri: str


class DocumentItem(DocumentId):
    text: str
    language_id: str = ""


class Opened(Message):
    text_document: DocumentItem


class InDocument(Message):
    text_document: DocumentId


class Edit(Message):
    text: str
    range: Range | None = None


class Changed(InDocument):
    content_changes: list[Edit]


class FilesChanged(Message):
    changes: list[DocumentId]


class Cancel(Message):
    id: Token


class AtPosition(InDocument):
    position: Position


class ReferenceContext(Message):
    include_declaration: bool = True


class References(AtPosition):
    context: ReferenceContext = field(default_factory=ReferenceContext)


class SymbolQuery(Message):
    query: str


class ItemPlace(DocumentId):
    selection_range: Range


class AboutItem(Message):
    item: ItemPlace


class Filtered(Message, kw_only=True):
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    limit: Annotated[int, Meta(ge=1)] | None = None


class SearchRequest(Filtered):
    query: str
    only: Only | None = None
    ignore_case: bool | None = None
    symbols: bool = False


class ReferenceRowsRequest(Filtered):
    text_document: DocumentId
    position: Position
    only: Literal["writes", "calls"] | None = None


class Location(Struct, rename="camel", omit_defaults=True, gc=False):
    uri: str
    range: Range
    container_name: str | None = None
