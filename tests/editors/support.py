"""Finds the editors and their drivers, and waits for them."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import NoReturn, TypeVar

import pytest

from harness.client import PATIENCE

T = TypeVar("T")

PROJECT = Path(__file__).resolve().parents[2]


def absent(what: str) -> NoReturn:
    reason = f"{what} is not installed; `source editors/ci-setup` installs it"
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(name: str) -> str:
    """From the prefix that editors/ci-setup fills, or else from PATH."""
    prefix = os.environ.get("XREFD_EDITORS")
    return (prefix and shutil.which(name, path=Path(prefix, "bin"))) or shutil.which(name) or absent(name)


def module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        absent(f"Python's {name}")


def snippet(language: str) -> str:
    """The one code block in that language in docs/editors.md."""
    page = (PROJECT / "docs/editors.md").read_text(encoding="utf-8")
    (block,) = re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    return block


def until(observe: Callable[[], T], holds: Callable[[T], object] = bool) -> T:
    """The first observation that holds."""
    __tracebackhide__ = True
    deadline = time.monotonic() + PATIENCE
    while not holds(seen := observe()):
        assert time.monotonic() < deadline, f"gave up waiting; last saw {seen}"
        time.sleep(0.05)
    return seen


def becomes(observe: Callable[[], T], wanted: T) -> None:
    __tracebackhide__ = True
    until(observe, lambda seen: seen == wanted)


def plant_impostor(path: Path) -> Path:
    """Writes an executable that only creates the file returned."""
    path.parent.mkdir(parents=True, exist_ok=True)
    trace = path.with_name("impostor-ran")
    path.write_text(f"#!/bin/sh\n: > '{trace}'\n")
    path.chmod(0o755)
    return trace
