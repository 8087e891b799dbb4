"""What the facts of a .proto file hold.

A declaration's container is a full dotted name, package included. An enumerator's includes its enum; a field's leaves
out its oneof. An extension is a `Kind.VARIABLE` of the scope in which it is written, with a field's detail.

A declaring occurrence's context is its container. Any other's is a `Path`.
"""

from __future__ import annotations

import msgspec

from xrefd_indexer.model import Declaration
from xrefd_indexer.text import words

ENUM_FUNCTIONS = ("Name", "IsValid", "Parse")  # generated C++ has `Color_Name` and so on
SCALARS = words(
    "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes"
)


class FieldDetail(msgspec.Struct, frozen=True):
    label: str  # "", "optional", "required", "repeated" or "map"
    type: str  # as written; a map's value type
    key: str  # a map's key type, else ""


class Path(msgspec.Struct, frozen=True):
    """How a name is reached. It is the last part of `members`, or else of `head`.

    option (api.http).get = "/";      at `get`: head `api.http`, members `get`
    """

    scope: str
    head: str  # a dotted name that is looked up from the scope; empty for what the language itself defines
    members: str = ""  # dotted: fields, each of the type before, and perhaps an enumerator last

    def then(self, member: str) -> Path:
        return Path(self.scope, self.head, joined(self.members, member))

    def pack(self) -> str:
        return f"{self.scope} {self.head} {self.members}"

    @staticmethod
    def unpack(context: str) -> Path:
        return Path(*context.split(" "))


def field_detail(declaration: Declaration) -> FieldDetail:
    return msgspec.json.decode(declaration.detail, type=FieldDetail)


def joined(container: str, name: str) -> str:
    return f"{container}.{name}" if container else name
