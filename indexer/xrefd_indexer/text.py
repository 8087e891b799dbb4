"""A file's text as every layer sees it, and its words."""

from __future__ import annotations

import io
import re
import string
from functools import lru_cache

WORD = re.compile(r"\w+")
_WORD_CHARACTERS = string.ascii_letters + string.digits + "_"
_SEPARATORS = {code: " " for code in range(128) if chr(code) not in _WORD_CHARACTERS}


def decode(data: bytes) -> str:
    """Text without a byte order mark, whose lines end in a line feed."""
    return normalise(data.decode("utf-8", "replace"))


def normalise(text: str) -> str:
    """The same for an editor's buffer."""
    text = text.removeprefix("\ufeff")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True) if "\r" in text else text


@lru_cache(maxsize=1)  # storing a file's words and choosing its dialect ask one after the other
def words(text: str) -> frozenset[str]:
    """The distinct matches of `WORD`."""
    return frozenset(text.translate(_SEPARATORS).split() if text.isascii() else WORD.findall(text))


def as_ascii(text: str) -> str:
    """A stand-in whose byte offsets are the text's offsets, and whose words are where the text's are."""
    if text.isascii():
        return text
    return re.sub(r"[^\0-\x7f]", lambda match: "x" if WORD.match(match[0]) else " ", text)
