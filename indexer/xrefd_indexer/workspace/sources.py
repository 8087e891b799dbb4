"""Reading one file, and telling whether it has changed."""

from __future__ import annotations

import os
import re
import stat
import time

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from xrefd_indexer import limits
from xrefd_indexer.text import decode

RACY = 0  # the signature of a file so new that it could change again within one tick of its timestamps
UNREADABLE = "unreadable"  # leads each reason that may pass with no change to the file
_HEAD = 8000  # as in git, a NUL among these first bytes makes a file binary
_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY"))
_WINDOWS = os.name == "nt"


class Source(Struct, gc=False):
    """A file as just read. One that is skipped counts as empty."""

    data: bytes
    signature: int
    skipped: str = ""

    @property
    def text(self) -> str:
        return decode(self.data)

    def matches(self, signature: int, known_digest: int) -> bool:
        return self.signature == signature or digest(self.text) == known_digest


def digest(text: str) -> int:
    """Never 0, and small enough for SQLite."""
    return xxh3_64_intdigest(text.encode()) >> 1 or 1


def signature(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)) or 1


def settled_signature(status: os.stat_result, now: int) -> int:
    """The signature, or `RACY`. `now` was taken before the status."""
    changed = status.st_mtime_ns if _WINDOWS else status.st_ctime_ns
    if changed > now - 2_100_000_000 and (changed > now - 30_000_000 or changed % 1_000_000_000 == 0):
        return RACY
    return signature(status)


def signature_at(path: str) -> int:
    """For comparing with an earlier one: -1 if nothing is there, and never the same twice while racy."""
    now = time.time_ns()
    try:
        return settled_signature(os.stat(path), now) or now
    except OSError:
        return -1


def read(path: str, most: int = 0) -> Source:
    """It follows no link, and waits on no pipe."""
    most = most or limits.MAX_FILE_BYTES
    try:
        descriptor = os.open(path, _FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return Source(b"", signature(status), "not a regular file")
            if (size := status.st_size) > most:
                return Source(b"", signature(status), f"larger than {most >> 20} MB")
            data = os.read(descriptor, size if size < 1 << 18 else _HEAD)
            if data.find(0, 0, _HEAD) >= 0:
                return Source(b"", signature(status), "has NUL bytes (binary, or UTF-16)")
            if len(data) < size:
                os.lseek(descriptor, 0, os.SEEK_SET)
                data = b""
                while len(data) < size and (more := os.read(descriptor, size - len(data))):
                    data += more
            return Source(data, signature(status))
        finally:
            os.close(descriptor)
    except OSError as error:
        return Source(b"", signature_at(path), f"{UNREADABLE}: {error.strerror}")


class Needle(Struct, frozen=True, array_like=True):
    """Any of some words, to be found without an index."""

    words: tuple[str, ...]
    prefix: bool = False
    ignore_case: bool = False

    def found_in(self, text: str) -> bool:
        if self.ignore_case:
            text = text.casefold()
        for word in self.words:
            if self.ignore_case:
                word = word.casefold()
            if (start := text.find(word)) >= 0:
                literal = re.escape(word)
                if re.compile(rf"{literal}(?<!\w{literal})" + ("" if self.prefix else r"(?!\w)")).search(text, start):
                    return True
        return False
