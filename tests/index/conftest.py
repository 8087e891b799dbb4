"""Ways to set a workspace up, and to make the real process meet a fault."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent

import pytest

_SPY = """
import os, sys
from xrefd_indexer.languages.cpp import LANGUAGE

def extract(text, dialect, real=LANGUAGE.extract):
    if text.startswith("// "):
        with open({log!r}, "a") as log:
            print(text.split()[1], file=log)
    {fault}
    return real(text, dialect)

LANGUAGE.extract = extract
"""


@pytest.fixture
def write(root: Path) -> Callable[..., None]:
    """`write({"a/b.h": "text"})` writes into `root`, or into the folder given."""

    def write_files(files: dict[str, str | bytes], folder: Path = root) -> None:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write_files


@pytest.fixture
def git(root: Path) -> Callable[..., str]:
    """Runs git in `root`, under none of the user's configuration."""

    def run(*arguments: object, cwd: Path = root) -> str:
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull, "XDG_CONFIG_HOME": os.devnull}
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def inject(tmp_path: Path, xrefd, monkeypatch) -> Callable[[str], None]:
    """Has every xrefd process started from now on, workers too, run some code first."""
    (folder := tmp_path / "injected").mkdir()

    def add(code: str) -> None:
        monkeypatch.setenv("PYTHONPATH", str(folder))
        xrefd.env["PYTHONPATH"] = str(folder)
        with open(folder / "sitecustomize.py", "a") as file:
            file.write(dedent(code) + "\n")

    return add


@pytest.fixture
def spy(tmp_path: Path, inject) -> Callable[..., Callable[[], list[str]]]:
    """`parsed = spy()`; then `parsed()` names the C++ files extracted since it was last called.

    A file's name is the first word of its leading comment. `fault` is a line to run before each extraction.
    """
    log = tmp_path / "parsed.log"

    def parsed() -> list[str]:
        names = sorted(log.read_text().split())
        log.write_text("")
        return names

    def start(fault: str = "") -> Callable[[], list[str]]:
        log.write_text("")
        inject(_SPY.format(log=str(log), fault=fault))
        return parsed

    return start


@pytest.fixture
def found(xrefd) -> Callable[..., list[str]]:
    """The files in which the command finds a word."""
    return lambda word="needle", *more: sorted({row["path"] for row in xrefd.rows("search", word, *more)})


@pytest.fixture
def skipped(xrefd) -> Callable[[], dict[str, str]]:
    """What `xrefd status` names, with the reasons."""
    return lambda: {entry["path"]: entry["reason"] for entry in xrefd.rows("status")[0]["skipped"]}
