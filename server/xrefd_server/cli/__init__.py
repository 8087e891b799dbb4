"""The `xrefd` command. What a command needs is imported when it runs, since start-up is most of a search's time."""

from __future__ import annotations

import gc
import io
import os
import sys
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
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # spares the walk over every object at exit
    sys.exit(status or 0)
