"""The `xrefd` command. What a command needs is imported when it runs, since start-up is most of a search's time."""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from xrefd_server.cli.commands import TROUBLE, xrefd
from xrefd_server.cli.terminal import printable
from xrefd_server.tuning import tune_interpreter

_INTERRUPTED = 130


def main() -> NoReturn:
    """Exits as grep does: 0 if something was found, 1 if nothing, 2 with one line on what went wrong."""
    tune_interpreter()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", write_through=False)
    try:
        status = xrefd.main(prog_name="xrefd", standalone_mode=False)
    except click.ClickException as error:
        click.echo(f"xrefd: {printable(' '.join(error.format_message().splitlines()))}", err=True)
        status = TROUBLE
    except click.Abort:
        status = _INTERRUPTED
    except Exception:  # a fault of ours, which must not look like finding nothing
        sys.excepthook(*sys.exc_info())
        status = TROUBLE
    for stream in (sys.stdout, sys.stderr):
        with suppress(BrokenPipeError):
            stream.flush()
    os._exit(status or 0)  # finalising the interpreter is slow, and can crash under a worker's thread that is starting
