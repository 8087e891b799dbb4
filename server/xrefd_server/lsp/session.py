"""One editor's session: its life cycle, settings, folders and documents."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, TypeVar

import msgspec

from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.positions import Encoding, Position
from xrefd_indexer.workspace import Progress, State
from xrefd_server.lsp import messages
from xrefd_server.lsp.connection import Connection
from xrefd_server.lsp.folders import Folder, Folders
from xrefd_server.lsp.view import View

T = TypeVar("T")

_INCREMENTAL = 2
_PROVIDERS = (
    "callHierarchy declaration definition documentHighlight documentSymbol hover implementation references "
    "typeDefinition typeHierarchy workspaceSymbol"
)


class Session:
    def __init__(self, connection: Connection, folders: Folders, leave: Callable[[], None]) -> None:
        """`leave` ends the process, from any thread."""
        self.connection = connection
        self.folders = folders
        self.client = messages.Initialize()
        self.encoding = Encoding.UTF16
        self.turned_off: frozenset[str] = frozenset()  # languages
        self._leave = leave
        on = connection.on
        on("initialize", messages.Initialize, self._initialize)
        on("initialized", None, self._initialized)
        on("shutdown", None, self._shutdown)
        on("exit", None, lambda _: sys.exit())
        on("textDocument/didOpen", messages.Opened, lambda params: folders.open(params.text_document))
        on("textDocument/didChange", messages.Changed, self._changed)
        on("textDocument/didSave", messages.InDocument, lambda params: folders.touch(params.text_document.uri))
        on("textDocument/didClose", messages.InDocument, lambda params: folders.shut(params.text_document.uri))
        on("workspace/didChangeWatchedFiles", messages.FilesChanged, self._files_changed)
        on("workspace/didChangeWorkspaceFolders", messages.FoldersChanged, self._folders_changed)
        on("workspace/didChangeConfiguration", messages.ConfigurationChanged, self._configuration_changed)
        on("xrefd/rebuild", None, self._rebuild, slow=True)

    def in_folder(self, folder: Folder, query: Callable[[View], T]) -> T:
        def ask(state: State) -> T:
            return query(View(folder, state, self.encoding))

        return folder.workspace.run(ask)

    def in_file(self, uri: str, query: Callable[[View, int], T], *, always: bool = False) -> T | None:
        """None for a file that is not indexed, or, unless `always`, one whose language is turned off."""
        if (located := self.folders.locate(uri)) is None:
            return None
        folder, path = located

        def ask(view: View) -> T | None:
            file = view.state.file(path)
            if file is None or (not always and view.state.language(file) in self.turned_off):
                return None
            return query(view, file)

        return self.in_folder(folder, ask)

    def at(self, uri: str, position: Position, query: Callable[[View, Cursor], T], *, always: bool = False) -> T | None:
        return self.in_file(uri, lambda view, file: query(view, view.cursor(file, position)), always=always)

    def searched_folders(self) -> list[Folder]:
        """Those that a question about no particular document goes to."""
        return self.folders.rooted or [self.folders.loose]

    def _initialize(self, params: messages.Initialize) -> dict[str, Any]:
        self.client = params
        self.folders.begin(params)
        offered = params.capability("general.positionEncodings")
        known = [name for name in offered if name in list(Encoding)] if isinstance(offered, list) else []
        self.encoding = Encoding(known[0]) if known else Encoding.UTF16
        self._configure(params.initialization_options)
        if params.process_id and _is_alive(params.process_id):  # if not, it is in another container
            threading.Thread(target=self._follow, args=[params.process_id], daemon=True).start()
        self.connection.phase = "running"
        capabilities = {
            "positionEncoding": self.encoding,
            "textDocumentSync": {"openClose": True, "change": _INCREMENTAL, "save": True},
            "documentLinkProvider": {"resolveProvider": False},
            "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
            **{f"{name}Provider": True for name in _PROVIDERS.split()},
        }
        return {"capabilities": capabilities, "serverInfo": {"name": "xrefd", "version": version("xrefd")}}

    def _initialized(self, _: object) -> None:
        self.folders.reporter.connect(self.connection, progress=bool(self.client.capability("window.workDoneProgress")))
        self._ask_for_settings()

    def _shutdown(self, _: object) -> None:
        self.connection.phase = "shut down"
        self.connection.cancel_all()

    def _changed(self, params: messages.Changed) -> None:
        if document := self.folders.documents.get(params.text_document.uri):
            for edit in params.content_changes:
                document.apply(edit, self.encoding)
            self.folders.share(document)

    def _files_changed(self, params: messages.FilesChanged) -> None:
        for change in params.changes:
            self.folders.touch(change.uri)

    def _folders_changed(self, params: messages.FoldersChanged) -> None:
        for folder in params.event.removed:
            self.folders.remove(folder.uri)
        for folder in params.event.added:
            self.folders.add(folder.uri)

    def _configuration_changed(self, params: messages.ConfigurationChanged) -> None:
        if isinstance(params.settings, dict) and "xrefd" in params.settings:
            self._configure(params.settings["xrefd"])
        else:
            self._ask_for_settings()

    def _ask_for_settings(self) -> None:
        if self.client.capability("workspace.configuration"):
            self.connection.send_request(
                "workspace/configuration",
                {"items": [{"section": "xrefd"}]},
                lambda sections: self._configure(sections[0] if isinstance(sections, list) and sections else None),
            )

    def _configure(self, settings: Any) -> None:
        """Settings that do not mention languages change nothing. Lua cannot tell an empty object from a list."""
        if isinstance(settings, dict) and settings.get("languages") == []:
            settings = {"languages": {}}
        try:
            languages = msgspec.convert(settings or {}, messages.Settings).languages
        except msgspec.ValidationError as error:
            self.folders.reporter.complain(f"xrefd's settings are wrong: {error}")
            return
        if languages is not None:
            self.turned_off = frozenset(name for name, wanted in languages.items() if not wanted)

    def _rebuild(self, _: object) -> None:
        for folder in self.folders.rooted:
            self.folders.reporter.expect(folder)
            try:
                folder.workspace.rebuild()
            except Exception:
                self.folders.reporter.update(folder, Progress(0, 0, finished=True))
                raise

    def _follow(self, editor: int) -> None:
        """Our input stays open after the editor's death if another of its children inherited it."""
        while _is_alive(editor):
            time.sleep(1)
        self._leave()


def _is_alive(process: int) -> bool:
    if os.name != "posix" or process <= 0:
        return False
    try:
        os.kill(process, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True
