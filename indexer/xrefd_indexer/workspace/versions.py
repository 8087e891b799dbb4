"""Digests of the code that makes stored data, so that an upgrade discards just what it affects."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from xxhash import xxh3_64

from xrefd_indexer.languages import LANGUAGES

_PACKAGE = Path(__file__).parent.parent
_NOT_EXTRACTION = ("__pycache__", "binding", "binder.py", "includes.py")


def fix() -> None:
    """Take every digest now, or an upgrade under a running process would lend its old facts the new digests."""
    manifest()
    for language in LANGUAGES:
        extractor(language)


@cache
def extractor(language: str) -> int:
    """Of all that a language's facts depend on: its package but for the binder, the shared formats, the grammars."""
    files = [_PACKAGE / name for name in ("facts.py", "limits.py", "model.py", "text.py")]
    files += sorted((_PACKAGE / "languages").glob("*.py"))
    for folder, folders, names in os.walk(_PACKAGE / "languages" / language):
        folders[:] = sorted(name for name in folders if name not in _NOT_EXTRACTION)
        files += [Path(folder, name) for name in sorted(names) if name not in _NOT_EXTRACTION]
    return _digest(files, f"{language} {_grammars()}")


@cache
def manifest() -> int:
    """Of all that decides which files a workspace has, and their languages and directives."""
    names = ("git", "ignore", "layout", "manifest", "packed", "sources", "tree", "wire")
    files = [_PACKAGE / "workspace" / f"{name}.py" for name in names]
    shared = (
        "limits.py",
        "text.py",
        "languages/__init__.py",
        "languages/cpp/directives.py",
        "languages/cpp/includes.py",
    )
    return _digest(files + [_PACKAGE / name for name in shared], "")


@cache
def _grammars() -> list[str]:
    """The names of the installed distributions hold their versions, and `importlib.metadata` is slow to import."""
    spec = find_spec("tree_sitter")
    site = os.listdir(Path(spec.origin).parent.parent) if spec and spec.origin else []
    return sorted(name for name in site if name.startswith("tree_sitter"))


def _digest(files: Iterable[Path], extra: str) -> int:
    hasher = xxh3_64(extra.encode())
    for file in files:
        with suppress(OSError):
            hasher.update(file.read_bytes())
    return hasher.intdigest() >> 1
