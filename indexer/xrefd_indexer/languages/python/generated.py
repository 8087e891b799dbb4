"""The `_pb2` modules that protoc would generate, read from the .proto files themselves."""

from __future__ import annotations

from typing import cast

from xrefd_indexer.languages import PROTO
from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.proto.binder import ProtoBinder, full_name
from xrefd_indexer.languages.proto.model import field_detail
from xrefd_indexer.languages.python.values import EXTERNAL, Container, Generated, Values
from xrefd_indexer.model import Kind, Symbol


def _protos(index: Index) -> ProtoBinder:
    return cast(ProtoBinder, index.binder(PROTO))


def module_member(index: Index, file: int, name: str) -> Symbol | None:
    protos = _protos(index)
    passed_on = [target for include, target in protos.included(file) if include.public]
    for source in (file, *(other for target in passed_on for other in protos.visible(target))):
        if index.language(source) == PROTO:
            packages = [key for key, symbol in protos.table(source).items() if symbol.kind is Kind.NAMESPACE]
            if found := _declared_in(index, source, max(packages, key=len, default=""), name):
                return found
    return None


def member(index: Index, owner: Symbol, name: str) -> Symbol | None:
    return _declared_in(index, owner.site.file, full_name(owner), name)


def _declared_in(index: Index, file: int, container: str, name: str) -> Symbol | None:
    """An enum's values belong to the scope around it too."""
    protos = _protos(index)
    for found in index.declarations(file).named(name):
        beside = found.kind is Kind.ENUMERATOR and found.container.rpartition(".")[0] == container
        if beside or (found.container == container and found.kind is not Kind.UNION):
            return protos.symbol(file, found)
    return None


def value_of(index: Index, symbol: Symbol) -> Values:
    protos = _protos(index)
    if symbol.kind in (Kind.MESSAGE, Kind.ENUM):
        return (Generated(symbol),)
    if symbol.kind is not Kind.FIELD or not (declaration := protos.declaration(symbol)):
        return EXTERNAL
    held = protos.field_type(symbol.site.file, declaration)
    values = (Generated(held),) if held and held.kind is Kind.MESSAGE else EXTERNAL
    label = field_detail(declaration).label
    return (Container(values, EXTERNAL if label == "map" else None),) if label in ("map", "repeated") else values
