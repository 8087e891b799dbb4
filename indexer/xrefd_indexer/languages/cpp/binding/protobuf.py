"""The C++ that protoc would generate from a .proto file, which a checkout does not hold.

Every generated name is declared at the offset of the message, field or value that it is for.
"""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from xrefd_indexer.facts import Declarations, FactsBuilder
from xrefd_indexer.languages import PROTO
from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.reading.lexing import KEYWORDS
from xrefd_indexer.languages.cpp.terms import UNKNOWN, Flag, ScopeKind
from xrefd_indexer.languages.proto.binder import ProtoBinder
from xrefd_indexer.languages.proto.model import ENUM_FUNCTIONS, FieldDetail
from xrefd_indexer.model import Declaration, Kind


def _path(*words: str) -> str:
    term = terms.GLOBAL
    for word in words:
        term = terms.qualified(term, word)
    return term


_INT, _BOOL, _VOID = terms.builtin("int"), terms.builtin("bool"), terms.builtin("void")
_STRING = _path("std", "string")
_SCALARS = {
    "string": _STRING, "bytes": _STRING,
    **{name: terms.builtin(name) for name in ("bool", "float", "double")},
    **dict.fromkeys(("int32", "sint32", "sfixed32"), _INT),
    **dict.fromkeys(("int64", "sint64", "sfixed64"), terms.builtin("long")),
    **dict.fromkeys(("uint32", "fixed32"), terms.builtin("unsigned int")),
    **dict.fromkeys(("uint64", "fixed64"), terms.builtin("unsigned long")),
}  # fmt: skip


def generated(index: Index, file: int) -> Declarations:
    return Declarations(_Generator(index, file).run().build().packed_declarations)


class _Generator:
    def __init__(self, index: Index, file: int) -> None:
        self.index, self.file = index, file
        self.facts = FactsBuilder()
        self.scopes = {"": self._scope(ScopeKind.NAMESPACE, -1)}  # by dotted name
        self.package = ""
        self.cases: dict[int, int] = {}

    def run(self) -> FactsBuilder:
        declarations = sorted(self.index.declarations(self.file), key=lambda each: each.offset)
        for part in (each for each in declarations if each.kind is Kind.NAMESPACE):
            inner = self._scope(ScopeKind.NAMESPACE, self.scopes[self.package], part.name)
            self.package = _dotted(self.package, part.name)
            self.scopes[self.package] = inner
        oneof: tuple[Declaration, int] | None = None
        for each in declarations:
            if each.container not in self.scopes:
                continue
            if each.kind in (Kind.MESSAGE, Kind.ENUM):
                self._type(each)
            elif each.kind is Kind.ENUMERATOR:
                self._value(each)
            elif each.kind is Kind.UNION:
                oneof = each, self._oneof(each)
            elif each.kind is Kind.FIELD:
                self._field(each)
                if oneof and each.offset < oneof[0].end:
                    self._declare(f"k{_camel(each.name)}", Kind.ENUMERATOR, each, oneof[1], terms.in_place(oneof[1]))
        return self.facts

    def _scope(self, kind: ScopeKind, parent: int, name: str = "", flags: int = 0, bases: Sequence[str] = ()) -> int:
        self.facts.scopes.append(terms.scope(kind, parent, name, flags, bases=bases))
        return len(self.facts.scopes) - 1

    def _declare(
        self, name: str, kind: Kind, origin: Declaration, scope: int, type_: str = UNKNOWN, *, inner: int = -1,
        parameters: Sequence[str] = (), flags: int = 0,
    ) -> None:  # fmt: skip
        detail = terms.detail(scope, inner, flags, type_, parameters, len(parameters))
        container = origin.container.replace(".", "::")
        self.facts.declare(
            Declaration(name, kind, origin.offset, origin.start, origin.end, container, True, detail), member=True
        )

    def _flat(self, container: str, name: str) -> str:
        """`Outer_Inner`."""
        return _dotted(container, name).removeprefix(self.package).lstrip(".").replace(".", "_")

    def _type(self, origin: Declaration) -> None:
        outer, top, name = self.scopes[origin.container], self.scopes[self.package], origin.name
        if origin.kind is Kind.MESSAGE:
            inner = self._scope(ScopeKind.CLASS, outer, name, bases=[_path("google", "protobuf", "Message")])
            self._declare("default_instance", Kind.METHOD, origin, inner, terms.in_place(inner), flags=Flag.STATIC)
        else:
            inner = self._scope(ScopeKind.ENUM, outer, name, Flag.TRANSPARENT)
            for suffix in ENUM_FUNCTIONS:
                result = _STRING if suffix == "Name" else _BOOL
                for scope, stem in {outer: name, top: self._flat(origin.container, name)}.items():
                    self._declare(f"{stem}_{suffix}", Kind.FUNCTION, origin, scope, result, flags=Flag.VARIADIC)
        self.scopes[_dotted(origin.container, name)] = inner
        self._declare(name, Kind.CLASS if origin.kind is Kind.MESSAGE else Kind.ENUM, origin, outer, inner=inner)
        if outer != top:
            self._declare(self._flat(origin.container, name), Kind.TYPEDEF, origin, top, terms.in_place(inner))

    def _value(self, origin: Declaration) -> None:
        enum = self.scopes[origin.container]
        self._declare(origin.name, Kind.ENUMERATOR, origin, enum, terms.in_place(enum))
        if origin.container.rpartition(".")[0] != self.package:
            flat = self._flat(origin.container, origin.name)
            self._declare(flat, Kind.ENUMERATOR, origin, self.scopes[self.package], terms.in_place(enum))

    def _oneof(self, origin: Declaration) -> int:
        message, name = self.scopes[origin.container], f"{_camel(origin.name)}Case"
        cases = self._scope(ScopeKind.ENUM, message, name, Flag.TRANSPARENT)
        self._declare(name, Kind.ENUM, origin, message, inner=cases)
        self._declare(f"{origin.name.upper()}_NOT_SET", Kind.ENUMERATOR, origin, cases, terms.in_place(cases))
        self._declare(f"{origin.name}_case", Kind.METHOD, origin, message, terms.in_place(cases), flags=Flag.CONST)
        self._declare(f"clear_{origin.name}", Kind.METHOD, origin, message, _VOID)
        return cases

    def _field(self, origin: Declaration) -> None:
        field = msgspec.json.decode(origin.detail, type=FieldDetail)
        name = origin.name.lower() + ("_" if origin.name.lower() in KEYWORDS else "")
        type_ = _SCALARS.get(field.type) or self._named(origin, field.type)
        whole = type_
        if field.label == "map":
            whole = terms.applied(_path("google", "protobuf", "Map"), [_SCALARS.get(field.key, UNKNOWN), type_])
        elif field.label == "repeated":
            whole = terms.applied(_path("google", "protobuf", "RepeatedPtrField"), [type_])
        read, change = terms.derived("&", terms.derived("const", whole)), terms.derived("*", whole)
        methods = [
            (name, read, 0),
            (f"mutable_{name}", change, 0),
            (f"clear_{name}", _VOID, 0),
            (f"set_{name}", _VOID, 1),
        ]
        if whole == type_:
            methods += [(f"has_{name}", _BOOL, 0), (f"release_{name}", change, 0), (f"set_allocated_{name}", _VOID, 1)]
        else:
            one = terms.derived("*", type_)
            methods += [(name, terms.derived("&", terms.derived("const", type_)), 1), (f"{name}_size", _INT, 0)]
            methods += [(f"mutable_{name}", one, 1), (f"add_{name}", one, 0)]
        message = self.scopes[origin.container]
        for method, result, count in methods:
            self._declare(method, Kind.METHOD, origin, message, result, parameters=[UNKNOWN] * count, flags=Flag.CONST)
        self._declare(f"k{_camel(origin.name)}FieldNumber", Kind.FIELD, origin, message, _INT, flags=Flag.STATIC)

    def _named(self, origin: Declaration, written: str) -> str:
        binder = self.index.binder(PROTO)
        assert isinstance(binder, ProtoBinder)
        symbol = binder.field_type(self.file, origin)
        return _path(*(_dotted(symbol.container, symbol.name) if symbol else written.lstrip(".")).split("."))


def _dotted(container: str, name: str) -> str:
    return f"{container}.{name}" if container else name


def _camel(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))
