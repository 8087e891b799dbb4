"""pygls's JSON-RPC, with typed parameters, threads that can be cancelled, and an answer to every malformed message."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from typing import Any, BinaryIO, Literal, TypeVar

import attrs
import msgspec
from cattrs import Converter
from pygls import exceptions as errors
from pygls.io_ import StdoutWriter, run
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from xrefd_indexer import cancellation
from xrefd_indexer.queries import QueryError
from xrefd_indexer.workspace import XrefdError
from xrefd_server.lsp.messages import Cancel, Token

P = TypeVar("P")

_THREADS = 64  # requests in progress at once; more wait their turn
_PARTIAL = 2000  # results in one part of a partial answer
_REQUEST_FAILED = -32803
_NOT_INITIALIZED = -32002

log = logging.getLogger("xrefd")


class _Envelope(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    id: Token | None = None
    method: str | None = None
    params: Any = None
    result: Any = None
    error: Any = None


class Connection(JsonRPCProtocol):
    """Notifications are handled in order on the reading thread, so a request sees every edit sent before it."""

    def __init__(self, server: JsonRPCServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self.phase: Literal["new", "running", "shut down"] = "new"
        self._writing = threading.Lock()
        self._quick: set[str] = set()
        self._running: dict[Token, threading.Event] = {}

    @classmethod
    def create(cls) -> Connection:
        protocol = JsonRPCServer(cls, Converter, _THREADS).protocol
        assert isinstance(protocol, cls)
        return protocol

    def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        """Returns when the input ends."""
        self.set_writer(StdoutWriter(stdout))
        run(threading.Event(), stdin, self, error_handler=self._unreadable)

    def on(self, method: str, params: type[P] | None, handler: Callable[[P], object], *, slow: bool = False) -> None:
        """Register a handler. A slow one runs on a thread of its own, and can be cancelled."""

        def call(raw: Any) -> object:
            try:
                parsed: Any = params and msgspec.convert(raw, params)
            except msgspec.ValidationError as error:
                raise errors.JsonRpcInvalidParams(f"{method}: {error}") from None
            return handler(parsed)

        def start(raw: Any) -> Any:
            number = self.msg_id
            assert number is not None
            cancelled = self._running[number] = threading.Event()
            return (yield in_thread, (number, cancelled, raw), None)

        @self.fm.thread()
        def in_thread(number: Token, cancelled: threading.Event, raw: Any) -> object:
            return self._answer(number, cancelled, raw, call)

        self.fm.add_builtin_feature(method, start if slow else call)
        if not slow:
            self._quick.add(method)

    def cancel_all(self) -> None:
        for cancelled in list(self._running.values()):
            cancelled.set()

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        return data

    def handle_message(self, message: Any) -> None:
        try:
            envelope = msgspec.convert(message, _Envelope)
            if envelope.method is None and "result" not in message and "error" not in message:
                raise msgspec.ValidationError("Object missing required field `method`")
        except (msgspec.ValidationError, UnicodeError) as error:
            number = message.get("id") if isinstance(message, dict) else None
            self._refuse(number if type(number) in (int, str) else None, errors.JsonRpcInvalidRequest(str(error)))
            return
        number, method = envelope.id, envelope.method
        if method is None:
            if number is not None:
                self._handle_response(number, envelope.result)
        elif number is None:
            if self.phase == "running" or method == "exit":
                self._handle_notification(method, envelope.params)
        elif self.phase == "new" and method != "initialize":
            self._refuse(number, errors.JsonRpcException("initialize comes first", _NOT_INITIALIZED))
        elif self.phase == "shut down" or (self.phase == "running" and method == "initialize"):
            self._refuse(number, errors.JsonRpcInvalidRequest(f"the server is {self.phase}"))
        else:
            self._handle_request(number, method, envelope.params)

    def _handle_notification(self, method_name: str, params: Any) -> None:
        try:
            if method_name == "$/cancelRequest":  # pygls cannot stop a thread that has started
                self._cancel(msgspec.convert(params, Cancel))
            elif method_name in self._quick:
                self._get_handler(method_name)(params)
        except Exception as error:
            log.warning("%s failed: %s", method_name, error, exc_info=not isinstance(error, errors.JsonRpcException))

    def _send_data(self, data: Any) -> None:
        message = attrs.asdict(data, recurse=False)
        try:
            body = msgspec.json.encode(message)
        except UnicodeError:  # half a surrogate pair, which the client sent and an error message quotes
            body = msgspec.json.encode({"jsonrpc": "2.0", "id": message.get("id"), "error": _UNSENDABLE})
        with self._writing:
            if self.writer:
                try:
                    self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
                except OSError:  # the client is gone, and its end of our input closes with it
                    self.writer = None

    def _answer(self, number: Token, cancelled: threading.Event, raw: Any, call: Callable[[Any], object]) -> object:
        cancellation.current.set(cancelled)
        try:
            cancellation.checkpoint()
            result = call(raw)
            token = raw.get("partialResultToken") if isinstance(raw, dict) else None
            if token is None or not isinstance(result, list) or len(result) <= _PARTIAL:
                return result
            for start in range(0, len(result), _PARTIAL):
                cancellation.checkpoint()
                self.notify("$/progress", {"token": token, "value": result[start : start + _PARTIAL]})
            return []
        except cancellation.Cancelled:
            raise errors.JsonRpcRequestCancelled from None
        except QueryError as error:
            raise errors.JsonRpcInvalidParams(str(error)) from None
        except XrefdError as error:
            raise errors.JsonRpcException(str(error), _REQUEST_FAILED) from None
        finally:
            self._running.pop(number, None)

    def _cancel(self, params: Cancel) -> None:
        if cancelled := self._running.get(params.id):
            cancelled.set()

    def _unreadable(self, error: Exception, _: object) -> None:
        if isinstance(error, ValueError | RecursionError):
            self._refuse(None, errors.JsonRpcParseError.of(error))

    def _refuse(self, number: Any, error: errors.JsonRpcException) -> None:
        self._send_response(number, error=error.to_response_error())


_UNSENDABLE = {"code": errors.JsonRpcInvalidParams.CODE, "message": "the request holds text that is not Unicode"}
