"""What a command is asked about: `PATH:LINE:COL`, or a name."""

from __future__ import annotations

import os
import re
from pathlib import Path

from xrefd_indexer.languages.base import Index
from xrefd_indexer.queries import QueryError
from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.names import Name
from xrefd_indexer.queries.positions import Encoding, Position, offset_of

_PLACE = re.compile(r"(.+):([0-9]{1,18}):([0-9]{1,18}):?", re.DOTALL)
_NAME = re.compile(r"(::|\.)?(\w+(::|\.))*(~?\w+|operator\b.+)")


def cursor_or_name(index: Index, root: Path, target: str) -> Cursor | Name:
    if _PLACE.fullmatch(target):
        return cursor_at(index, root, target)
    if not _NAME.fullmatch(target):
        raise QueryError(f"{target!r} is neither PATH:LINE:COL nor a name")
    return Name.parse(target)


def cursor_at(index: Index, root: Path, target: str) -> Cursor:
    if not (place := _PLACE.fullmatch(target)):
        raise QueryError(f"{target!r} is not PATH:LINE:COL")
    path, line, column = place[1], int(place[2]), int(place[3])
    file = _file(index, root, path)
    text = index.text(file)
    if line < 1 or column < 1:
        raise QueryError("lines and columns count from 1")
    if line > (lines := text.count("\n") + (not text.endswith("\n"))):
        raise QueryError(f"{path} ends at line {lines}")
    return Cursor(index, file, offset_of(text, Position(line - 1, column - 1), Encoding.CHARACTERS))


def _file(index: Index, root: Path, path: str) -> int:
    """A path counts from the working folder, or else from the root, as answers give it."""
    real_root = Path(os.path.realpath(root))
    for spelling in Path(os.path.realpath(path)), Path(os.path.realpath(root / path)):
        inner = spelling.relative_to(real_root) if spelling.is_relative_to(real_root) else spelling
        if (file := index.file(inner.as_posix())) is not None:
            return file
    if os.path.exists(path) or os.path.exists(root / path):
        raise QueryError(f"{path} is not indexed: it is outside {root}, ignored or skipped")
    raise QueryError(f"{path}: no such file")
