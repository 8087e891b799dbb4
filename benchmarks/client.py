"""The blocking LSP client that the benchmarks share. It works with any server that speaks over stdio."""

from __future__ import annotations

import contextlib
import json
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, TypeVar
from urllib.parse import unquote, urlsplit

Json = Any
T = TypeVar("T")

LANGUAGE_IDS = {".c": "c", ".mlir": "mlir", ".proto": "proto", ".py": "python", ".pyi": "python", ".td": "tablegen"}
CAPABILITIES = {"window": {"workDoneProgress": True}}


class Place(NamedTuple):
    """The start of a name."""

    path: str  # relative to the root, with forward slashes
    line: int  # from zero
    column: int  # from zero, in UTF-16 units

    def __str__(self) -> str:
        return f"{self.path}:{self.line + 1}:{self.column + 1}"


class ServerError(Exception):
    """The server answered a request with an error, or went away."""


def write_message(stream: IO[bytes], message: Json) -> None:
    body = json.dumps({"jsonrpc": "2.0"} | message).encode()
    stream.write(f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
    stream.flush()


def read_message(stream: IO[bytes]) -> Json:
    """The next message, or None at the end of the stream."""
    length = None
    while line := stream.readline().strip():
        key, _, value = line.partition(b":")
        if key.lower() == b"content-length":
            length = int(value)
    return None if length is None else json.loads(stream.read(length))


class Client:
    """Starts a server in `root` and initialises it. Leaving the `with` block shuts it down."""

    def __init__(
        self,
        command: Sequence[str],
        root: Path,
        env: Mapping[str, str] | None = None,
        capabilities: Json = CAPABILITIES,
    ) -> None:
        self.root = root.absolute()
        self.process = subprocess.Popen(
            command, cwd=root, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._last_id = 0
        self.indexed = False  # whether the server has been seen to end a progress report
        folder = {"uri": self.root.as_uri(), "name": self.root.name}
        start = {"processId": None, "rootUri": folder["uri"], "workspaceFolders": [folder]}
        self.request("initialize", start | {"capabilities": capabilities})
        self.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self.process, contextlib.suppress(ServerError, OSError, subprocess.TimeoutExpired):
            try:
                if failure is None:
                    self.request("shutdown", None)
                    self.notify("exit", None)
                    self.process.communicate(timeout=10)
            finally:
                self.process.kill()

    def notify(self, method: str, params: Json) -> None:
        self._write({"method": method, "params": params})

    def ask(self, method: str, params: Json) -> int:
        """Send a request without waiting, and return the number to pass to `answer`."""
        self._last_id += 1
        self._write({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def answer(self, number: int) -> Json:
        reply = self._read()
        while "method" in reply or reply.get("id") != number:
            reply = self._read()
        if "error" in reply:
            raise ServerError(reply["error"].get("message"))
        return reply.get("result")

    def request(self, method: str, params: Json) -> Json:
        return self.answer(self.ask(method, params))

    def wait_for_index(self) -> None:
        while not self.indexed:
            self._read()

    def document(self, path: str) -> Json:
        """The parameters of a request about a whole file."""
        return {"textDocument": {"uri": (self.root / path).as_uri()}}

    def position(self, at: Place) -> Json:
        """The parameters of a request about a place. Only `references` reads the context."""
        point = {"line": at.line, "character": at.column}
        return self.document(at.path) | {"position": point, "context": {"includeDeclaration": True}}

    def open(self, path: str) -> None:
        params = self.document(path)
        params["textDocument"] |= {
            "languageId": LANGUAGE_IDS.get(Path(path).suffix, "cpp"),
            "version": 1,
            "text": (self.root / path).read_bytes().decode("utf-8-sig", "replace"),
        }
        self.notify("textDocument/didOpen", params)

    def close(self, path: str) -> None:
        self.notify("textDocument/didClose", self.document(path))

    def visit(self, items: Iterable[T], place: Callable[[T], Place]) -> Iterator[T]:
        """The items in order of place, each while its file is open."""
        for path, group in groupby(sorted(items, key=place), lambda item: place(item).path):
            self.open(path)
            yield from group
            self.close(path)

    def places(self, method: str, at: Place) -> list[Place]:
        """The places under the root that `textDocument/<method>` gives, in the server's order."""
        result = self.request(f"textDocument/{method}", self.position(at)) or []
        prefix = f"{self.root.as_posix()}/"
        places = []
        for link in result if isinstance(result, list) else [result]:
            path = unquote(urlsplit(link.get("targetUri") or link["uri"]).path)
            start = (link.get("targetSelectionRange") or link["range"])["start"]
            if path.startswith(prefix):
                places.append(Place(path.removeprefix(prefix), start["line"], start["character"]))
        return places

    def _write(self, message: Json) -> None:
        write_message(self._input, message)

    def _read(self) -> Json:
        """The next message. Requests from the server are answered here, with no settings and no objection."""
        message = read_message(self._output)
        if message is None:
            raise ServerError("the server stopped")
        method = message.get("method")
        if method == "$/progress":
            progress = message["params"]["value"]
            self.indexed |= isinstance(progress, dict) and progress.get("kind") == "end"
        elif method and "id" in message:
            settings = [None for _ in message["params"]["items"]] if method == "workspace/configuration" else None
            self._write({"id": message["id"], "result": settings})
        return message
