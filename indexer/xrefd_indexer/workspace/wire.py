"""Values as bytes, for workers and for the manifest."""

from __future__ import annotations

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")
_JSON = b"\xc1"  # starts no MessagePack value


def encode(value: object) -> bytes:
    """A path whose name is not UTF-8 holds lone surrogates, which only the standard library's JSON can carry."""
    try:
        return msgspec.msgpack.encode(value)
    except UnicodeEncodeError:
        return _JSON + json.dumps(msgspec.to_builtins(value)).encode()


def decode(data: bytes, kind: type[T]) -> T:
    if data.startswith(_JSON):
        return msgspec.convert(json.loads(data[1:]), kind)
    return msgspec.msgpack.decode(data, type=kind)
