"""Starts the server's process, and ends it."""

from __future__ import annotations

import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from io import BufferedReader
from typing import NoReturn

import msgspec

from xrefd_server.lsp.folders import Folders
from xrefd_server.lsp.messages import Initialize
from xrefd_server.tuning import share_one_heap

_CLOSING_SECONDS = 3.0


class _FirstMessage(msgspec.Struct):
    method: str
    params: Initialize


def serve() -> NoReturn:
    share_one_heap()
    stdin, stdout = open(os.dup(0), "rb", 1 << 18), open(os.dup(1), "wb")  # noqa: SIM115
    assert isinstance(stdin, BufferedReader)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that no child process and no stray print touches the protocol
    os.dup2(2, 1)
    _log_to_stderr()
    folders = Folders()
    leaving = threading.Lock()

    def leave(status: int = 1) -> NoReturn:
        """Not `sys.exit`: that would wait for the requests in progress."""
        with leaving:
            folders.close(_CLOSING_SECONDS)
            os._exit(status)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = 1
    try:
        _start_early(stdin, folders)

        from xrefd_server.lsp import answers, listings
        from xrefd_server.lsp.connection import Connection
        from xrefd_server.lsp.session import Session

        connection = Connection.create()
        session = Session(connection, folders, leave)
        answers.register(session)
        listings.register(session)
        gc.freeze()
        with suppress(SystemExit):
            connection.serve(stdin, stdout)
        status = 0 if connection.phase == "shut down" else 1
    except Exception:
        logging.exception("the server cannot go on")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        leave(status)


def _start_early(stdin: BufferedReader, folders: Folders) -> None:
    """Start scanning while pygls loads, if `initialize` is already there whole. It is handled in full later."""
    with suppress(ValueError, RecursionError, msgspec.MsgspecError):
        first = msgspec.json.decode(stdin.peek().partition(b"\r\n\r\n")[2], type=_FirstMessage)
        if first.method == "initialize":
            folders.begin(first.params)


def _log_to_stderr() -> None:
    """Faults only: pygls also logs each refusal that the client is told of, such as a cancelled request."""

    def is_fault(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        return not type(error).__module__.startswith("pygls") and record.name != "pygls.server"

    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(is_fault)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s", handlers=[handler])
    logging.getLogger("pygls").setLevel(logging.ERROR)
