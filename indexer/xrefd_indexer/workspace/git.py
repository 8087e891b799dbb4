"""What a repository tracks, read from its index file. Git is never run: its configuration can name programs."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from xrefd_indexer import limits
from xrefd_indexer.workspace import sources

_STAT_BYTES = 40  # lead each entry, before its object id
_EXTENDED = 0x4000


class Repository:
    """A work tree. `top` is absolute and ends in a slash."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.folder = top + ".git"
        if pointer := _line(self.folder).removeprefix("gitdir:").strip():  # a worktree or a submodule
            self.folder = os.path.join(top, pointer)
        self._common = os.path.join(self.folder, _line(f"{self.folder}/commondir"))
        self.exclude_file = os.path.join(self._common, "info", "exclude")
        self.index_signature = sources.signature_at(f"{self.folder}/index")

    def tracks(self, path: str) -> bool:
        """Whether an absolute path is a tracked file, or a folder that holds one."""
        return os.fsencode(path[len(self.top) :]) in self._tracked

    @cached_property
    def _tracked(self) -> set[bytes]:
        config = sources.read(os.path.join(self._common, "config"), limits.MAX_SETTINGS_BYTES).text
        id_bytes = 32 if re.search(r"(?i)objectformat\s*=\s*sha256", config) else 20
        tracked: set[bytes] = set()
        for index in (Path(self.folder, "index"), *Path(self.folder).glob("sharedindex.*")):
            try:
                if index.is_file() and index.stat().st_size <= limits.MAX_FILE_BYTES:
                    tracked.update(_paths(index.read_bytes(), id_bytes))
            except (OSError, ValueError, IndexError, struct.error):
                continue
        folders = tracked
        while folders := {path.rpartition(b"/")[0] for path in folders} - tracked:
            tracked |= folders
        return tracked


def _line(path: str) -> str:
    return sources.read(path, limits.MAX_SETTINGS_BYTES).text.partition("\n")[0].replace("\0", "")[:4096]


def _paths(index: bytes, id_bytes: int) -> Iterator[bytes]:
    """The entries of an index of version 2, 3 or 4. See gitformat-index(5)."""
    magic, version, count = struct.unpack_from(">4sII", index)
    position, path = 12, b""
    for _ in range(count if magic == b"DIRC" else 0):
        flags = position + _STAT_BYTES + id_bytes
        start = flags + (4 if index[flags] << 8 & _EXTENDED else 2)
        if version < 4:
            end = index.index(0, start)
            path = index[start:end]
            position += (end - position + 8) & ~7
        else:
            dropped = index[start] & 0x7F
            while index[start] & 0x80 and dropped <= len(path):
                start += 1
                dropped = (dropped + 1) << 7 | index[start] & 0x7F
            position = index.index(0, start + 1) + 1
            path = path[: len(path) - dropped] + index[start + 1 : position - 1]
        if len(path) > 4096:
            return
        yield path
