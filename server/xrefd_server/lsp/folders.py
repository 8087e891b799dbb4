"""The editor's folders and open documents, and how their URIs map to each workspace's paths."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pygls import IS_WIN
from pygls.uris import to_fs_path

from xrefd_indexer.text import normalise
from xrefd_indexer.workspace import Progress, Workspace
from xrefd_server.lsp.documents import Document
from xrefd_server.lsp.messages import DocumentItem, Initialize
from xrefd_server.lsp.progress import Reporter

_SUFFIXES = {"c": "c", "cpp": "cc", "cuda-cpp": "cu", "cuda": "cu", "python": "py", "tablegen": "td", "proto3": "proto"}


def path_of(uri: str) -> str | None:
    """The absolute path that a `file:` URI names."""
    if not uri.startswith("file:"):
        return None
    path = to_fs_path(uri) if IS_WIN else unquote(urlsplit(uri).path, errors="surrogateescape")
    return os.path.abspath(path) if path and "\0" not in path else None


class Folder:
    """One workspace. The one with no root holds the documents that are in no other."""

    def __init__(self, uri: str | None, root: str | None) -> None:
        self.uri = uri.removesuffix("/") if uri else None
        self.root = root
        self.workspace = Workspace(Path(root) if root else None)
        self.documents: dict[str, Document] = {}  # by the workspace's path
        self._outside: set[str] = set()  # files beyond the root that answers have led to

    def relative(self, path: str) -> str | None:
        """The workspace's path for a file, however links spell it or the root; None if it is not this folder's."""
        if self.root is None or path in self._outside:
            return path
        for file, root in (os.path.realpath(path), os.path.realpath(self.root)), (path, self.root):
            if Path(file).is_relative_to(root):
                return Path(file).relative_to(root).as_posix()
        return None

    def uri_of(self, path: str) -> str:
        """In the client's own spelling."""
        if os.path.isabs(path) and self.root:
            self._outside.add(path)
        if document := self.documents.get(path):
            return document.uri
        return Path(path).as_uri() if os.path.isabs(path) else f"{self.uri}/{quote(os.fsencode(path))}"

    def show(self, path: str, document: Document | None) -> None:
        if document:
            self.documents[path] = document
        elif self.documents.pop(path, None) is None:
            return
        self.workspace.set_buffer(path, normalise(document.text) if document else None)


class Folders:
    """Only the reading thread changes it; request threads read it."""

    def __init__(self) -> None:
        self.reporter = Reporter()
        self.rooted: list[Folder] = []  # replaced whole; the deepest first
        self.loose = Folder(None, None)
        self.documents: dict[str, Document] = {}  # by URI
        self._closing: list[threading.Thread] = []

    def begin(self, params: Initialize) -> None:
        uris = [folder.uri for folder in params.workspace_folders or ()]
        if not uris and (params.root_uri or params.root_path):
            uris = [params.root_uri or Path(params.root_path or "").absolute().as_uri()]
        for uri in uris:
            self.add(uri)

    def add(self, uri: str) -> None:
        root = path_of(uri)
        if root is None or any(folder.root == root for folder in self.rooted):
            return
        folder = Folder(uri, root)
        self.rooted = sorted([*self.rooted, folder], key=lambda each: -len(each.root or ""))
        self.reporter.expect(folder)
        on_progress: Callable[[Progress], None] = partial(self.reporter.update, folder)
        folder.workspace.start(on_progress, self.reporter.complain)
        self._share_all()

    def remove(self, uri: str) -> None:
        for folder in [folder for folder in self.rooted if folder.root == path_of(uri)]:
            self.rooted = [other for other in self.rooted if other is not folder]
            self.reporter.forget(folder)
            self._closing = [*filter(threading.Thread.is_alive, self._closing), _in_thread(folder.workspace.close)]
        self._share_all()

    def close(self, seconds: float) -> None:
        """Close every workspace, waiting only so long for each."""
        closing = self._closing + [_in_thread(folder.workspace.close) for folder in (*self.rooted, self.loose)]
        for thread in closing:
            thread.join(seconds)

    def locate(self, uri: str) -> tuple[Folder, str] | None:
        """The folder that answers for a document, and its path there."""
        document = self.documents.get(uri)
        if path := document.path if document else path_of(uri):
            return next(iter(self.holding(path)), (self.loose, path))
        return None

    def holding(self, path: str) -> list[tuple[Folder, str]]:
        return [(folder, relative) for folder in self.rooted if (relative := folder.relative(path))]

    def open(self, item: DocumentItem) -> None:
        made_up = f"{os.sep}{quote(item.uri, safe='')}.{_SUFFIXES.get(item.language_id, item.language_id)}"
        document = self.documents[item.uri] = Document(item.uri, path_of(item.uri) or made_up, item.text)
        self.share(document)

    def share(self, document: Document) -> None:
        """Give the workspaces a document's present text."""
        is_open = self.documents.get(document.uri) is document
        holders = self.holding(document.path)
        for folder, path in holders:
            folder.show(path, document if is_open else None)
        self.loose.show(document.path, document if is_open and not holders else None)

    def shut(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            self.share(document)
            for other in self.documents.values():
                if other.real_path == document.real_path:  # the same file, open through a link
                    self.share(other)

    def touch(self, uri: str) -> None:
        if path := path_of(uri):
            for folder, relative in self.holding(path):
                folder.workspace.touch(relative)

    def _share_all(self) -> None:
        for document in self.documents.values():
            self.share(document)


def _in_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
