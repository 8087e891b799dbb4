"""A blocking LSP client over stdio. It shares no code with the server, and can send what no editor should."""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sysconfig
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

XREFD = str(Path(sysconfig.get_path("scripts"), "xrefd"))
PATIENCE = 120  # seconds of silence after which a test fails rather than hangs

Json = dict[str, Any]


class Place(NamedTuple):
    """Zero-based. The path is relative to the client's root, or absolute if it is outside."""

    path: str
    line: int
    column: int

    def __repr__(self) -> str:
        """As editors and `xrefd explain` count."""
        return f"{self.path}:{self.line + 1}:{self.column + 1}"


class ResponseError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error["message"], "".join((error.get("data") or {}).get("traceback", ())))
        self.code = error["code"]
        self.message = error["message"]


class Client:
    def __init__(self, root: Path | None, cache: Path, env: dict[str, str] | None = None, cwd: Path | None = None):
        """Starts the process; `initialize` starts the session."""
        self.root = root
        self.settings: Any = None  # the answer to `workspace/configuration`
        self.notifications: list[Json] = []
        self.responses: dict[Any, Json] = {}
        self.capabilities: Json = {}
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._last_id = 0
        self._incoming: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self.process = subprocess.Popen(
            [XREFD, "serve"],
            cwd=cwd or root,
            env=environment(cache) | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def initialize(self, capabilities: Json | None = None, **params: Any) -> Client:
        uri = self.root.as_uri() if self.root else None
        defaults = {"processId": None, "rootUri": uri, "workspaceFolders": uri and [{"uri": uri, "name": "root"}]}
        capabilities = {"window": {"workDoneProgress": True}} | (capabilities or {})
        answer = self.request("initialize", defaults | {"capabilities": capabilities} | params)
        self.capabilities = answer["capabilities"]
        self.notify("initialized", {})
        return self

    def stop(self) -> int:
        """Ends the session as an editor would, and returns the exit status."""
        try:
            if self.process.poll() is None:
                with suppress(ResponseError, OSError, EOFError):
                    self.request("shutdown", None)
                with suppress(OSError):
                    self.notify("exit", None)
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            with suppress(OSError):
                self.process.stdin.close()

    @property
    def log(self) -> str:
        """What the server has written to its standard error."""
        return os.pread(self._stderr.fileno(), 1 << 20, 0).decode(errors="replace")

    # Messages

    def send_bytes(self, body: bytes) -> None:
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method: str, params: Any) -> None:
        self._send(method=method, params=params)

    def start(self, method: str, params: Any) -> int:
        """Sends a request without waiting; `result` takes what this returns."""
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        return self._last_id

    def result(self, number: Any) -> Any:
        self.wait_until(lambda: number in self.responses)
        response = self.responses.pop(number)
        if "error" in response:
            raise ResponseError(response["error"])
        return response["result"]

    def request(self, method: str, params: Any) -> Any:
        return self.result(self.start(method, params))

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Handles the server's messages until a condition holds."""
        while not condition():
            try:
                message = self._incoming.get(timeout=PATIENCE)
            except queue.Empty:
                raise TimeoutError(f"the server is silent\n{self.log}") from None
            if message is None:
                self._incoming.put(None)
                raise EOFError(f"the server closed its output\n{self.log}")
            if "method" not in message:
                self.responses[message["id"]] = message
                continue
            self.notifications.append(message)
            if "id" in message:
                asks_settings = message["method"] == "workspace/configuration"
                self._send(id=message["id"], result=[self.settings] if asks_settings else None)

    def received(self, method: str) -> list[Json]:
        return [message["params"] for message in self.notifications if message["method"] == method]

    def progress(self) -> list[str]:
        """The kinds of work-done progress so far: begin, report, end."""
        return [p["value"]["kind"] for p in self.received("$/progress") if isinstance(p["value"], dict)]

    def wait_for_index(self, runs: int = 1) -> None:
        self.wait_until(lambda: self.progress().count("end") >= runs)

    # Documents and folders

    def uri(self, path: str | Path) -> str:
        return ((self.root or Path()) / path).as_uri()

    def document(self, path: str | Path) -> Json:
        return {"textDocument": {"uri": self.uri(path)}}

    def open(self, path: str | Path, text: str | None = None) -> None:
        text = ((self.root or Path()) / path).read_bytes().decode(errors="replace") if text is None else text
        item = {"uri": self.uri(path), "languageId": "", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, path: str, text: str, start: tuple[int, int] | None = None, end: tuple[int, int] | None = None):
        """Replaces an open document's text, or the part between two (line, column) pairs."""
        edit: Json = {"text": text}
        if start:
            edit["range"] = {"start": _position(*start), "end": _position(*(end or start))}
        self.notify("textDocument/didChange", self.document(path) | {"contentChanges": [edit]})

    def close(self, path: str | Path) -> None:
        self.notify("textDocument/didClose", self.document(path))

    def change_folders(self, added: tuple[Path, ...] = (), removed: tuple[Path, ...] = ()) -> None:
        sides = {"added": added, "removed": removed}
        event = {side: [{"uri": f.as_uri(), "name": f.name} for f in folders] for side, folders in sides.items()}
        self.notify("workspace/didChangeWorkspaceFolders", {"event": event})

    # Questions

    def at(self, place: tuple[str, int, int]) -> Json:
        return self.document(place[0]) | {"position": _position(*place[1:])}

    def ask(self, method: str, place: tuple[str, int, int], **params: Any) -> Any:
        return self.request(f"textDocument/{method}", self.at(place) | params)

    def places(self, method: str, place: tuple[str, int, int], **params: Any) -> list[Place]:
        return [self.place(location) for location in self.ask(method, place, **params) or ()]

    def references(self, place: tuple[str, int, int], *, declarations: bool = True) -> list[Place]:
        return self.places("references", place, context={"includeDeclaration": declarations})

    def definition(self, place: tuple[str, int, int]) -> list[Place]:
        return self.places("definition", place)

    def symbols(self, query: str) -> list[Json]:
        return self.request("workspace/symbol", {"query": query})

    def place(self, location: Json) -> Place:
        """Where a location, a hierarchy's item or a listing's line starts."""
        path = Path(unquote(urlsplit(location["uri"]).path, errors="surrogateescape"))
        start = location.get("selectionRange", location["range"])["start"]
        inner = path.relative_to(self.root) if self.root and path.is_relative_to(self.root) else path
        return Place(inner.as_posix(), start["line"], start["character"])

    def _send(self, **message: Any) -> None:
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def _read(self) -> None:
        try:
            with self.process.stdout as output:
                while header := output.readline():
                    while output.readline().strip():
                        pass
                    self._incoming.put(json.loads(output.read(int(header.removeprefix(b"Content-Length:")))))
        finally:
            self._incoming.put(None)


def environment(cache: Path) -> dict[str, str]:
    """Keeps a process away from the user's own cache and settings."""
    return os.environ | {"XDG_CACHE_HOME": str(cache), "XDG_CONFIG_HOME": str(cache.with_name("config"))}


def _position(line: int, column: int) -> Json:
    return {"line": line, "character": column}
