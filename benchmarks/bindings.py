"""What libclang binds each name to in one translation unit."""

from __future__ import annotations

import ctypes
import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from clang import cindex  # type: ignore[import-untyped]

from client import Place

Cursor = Any  # libclang's bindings have no annotations
Role = Literal["definitions", "declarations", "uses"]


def kind_ids(names: str) -> frozenset[int]:
    """Kinds are compared by number, since a newer library has kinds that the bindings cannot name."""
    return frozenset(getattr(cindex.CursorKind, name).value for name in names.split())


RECORDS = kind_ids("STRUCT_DECL UNION_DECL CLASS_DECL CLASS_TEMPLATE CLASS_TEMPLATE_PARTIAL_SPECIALIZATION")
TAGS = RECORDS | kind_ids("ENUM_DECL")
SCOPES = kind_ids("TRANSLATION_UNIT NAMESPACE LINKAGE_SPEC UNEXPOSED_DECL")
VARIABLES = kind_ids("VAR_DECL UNEXPOSED_DECL")  # variable templates and structured bindings are unexposed
FUNCTION_TEMPLATE = kind_ids("FUNCTION_TEMPLATE")
ALIAS_TEMPLATE = kind_ids("TYPE_ALIAS_TEMPLATE_DECL")
DESTRUCTOR = kind_ids("DESTRUCTOR")
OVERLOAD_SET = kind_ids("OVERLOADED_DECL_REF")
CALL = kind_ids("CALL_EXPR")
REFERENCES = CALL | kind_ids(
    "TYPE_REF TEMPLATE_REF NAMESPACE_REF MEMBER_REF VARIABLE_REF DECL_REF_EXPR MEMBER_REF_EXPR MACRO_INSTANTIATION"
)
KINDS = {
    number: kind
    for kind, numbers in {
        "ctor": kind_ids("CONSTRUCTOR"),
        "enumerator": kind_ids("ENUM_CONSTANT_DECL"),
        "field": kind_ids("FIELD_DECL"),
        "function": kind_ids("FUNCTION_DECL"),
        "local": kind_ids("PARM_DECL TEMPLATE_NON_TYPE_PARAMETER"),
        "macro": kind_ids("MACRO_DEFINITION"),
        "method": kind_ids("CXX_METHOD"),
        "namespace": kind_ids("NAMESPACE NAMESPACE_ALIAS"),
        "type": TAGS | kind_ids("TYPEDEF_DECL TYPE_ALIAS_DECL"),
    }.items()
    for number in numbers
}
DECLARATIONS = KINDS.keys() | VARIABLES | FUNCTION_TEMPLATE
NAME = re.compile(r"(?!operator\b)\w+(?=<|$)")  # a template's constructor is spelled `Foo<T>`
WORD = re.compile(rb"[\w$\x80-\xff]+")
EXPLICIT_INSTANTIATION = re.compile(rb"(extern\s+)?template\s+\w")


class Declaration(NamedTuple):
    """One written declaration. An instantiation lies where its template does, so the two are equal."""

    name: str
    kind: str
    file: str
    offset: int
    offset_in_macro: int  # tells apart namesakes that one macro call declares


@dataclass
class Bindings:
    occurrences: set[tuple[Declaration, Role, Place]] = field(default_factory=set)
    redeclared: set[tuple[Declaration, Declaration]] = field(default_factory=set)
    related: set[tuple[Declaration, Declaration]] = field(default_factory=set)
    linked: set[tuple[Declaration, str]] = field(default_factory=set)  # with its name across translation units
    destructors: set[Place] = field(default_factory=set)  # where a class's name follows `~`
    error: str | None = None

    def add(self, other: Bindings) -> None:
        self.occurrences |= other.occurrences
        self.redeclared |= other.redeclared
        self.related |= other.related
        self.linked |= other.linked
        self.destructors |= other.destructors


def load_library(library: Path) -> None:
    cindex.Config.set_library_file(str(library))
    cindex.Config.set_compatibility_check(False)


def bind(root: Path, directory: str, arguments: list[str]) -> Bindings:
    """Parse one translation unit. One with an error gives no bindings, since they could be wrong."""
    os.chdir(directory)
    try:
        unit = cindex.Index.create().parse(
            None, arguments, options=cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
        )
    except cindex.TranslationUnitLoadError as error:
        return Bindings(error=str(error))
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= cindex.Diagnostic.Error:
            return Bindings(error=str(diagnostic))
    return Walk(root, unit).run()


class Source:
    """A file that the translation unit reads."""

    def __init__(self, root: Path, name: str) -> None:
        self.path = Path(name).resolve()
        self.relative = self.path.relative_to(root).as_posix() if self.path.is_relative_to(root) else None

    @functools.cached_property
    def text(self) -> bytes:
        return self.path.read_bytes()


class Point(NamedTuple):
    source: Source
    line: int  # from one
    column: int  # from one, in bytes
    offset: int


class Walk:
    def __init__(self, root: Path, unit: Any) -> None:
        self.root, self.unit = root, unit
        self.bindings = Bindings()
        self.sources: dict[int, Source] = {}
        self.declarations: dict[int, Declaration | None] = {}
        self.library = ctypes.CDLL(cindex.conf.get_filename())  # for the calls that the bindings lack

    def run(self) -> Bindings:
        pending = [
            cursor
            for cursor in self.unit.cursor.get_children()
            if (point := self.point(cursor.location)) and point.source.relative
        ]
        while pending:
            cursor = pending.pop()
            self.visit(cursor)
            pending.extend(cursor.get_children())
        return self.bindings

    def visit(self, cursor: Cursor) -> None:
        number = cursor._kind_id
        if number in REFERENCES:
            target = cursor.referenced
            if target is not None and (number not in CALL or kind_of(target) == "ctor"):
                self.record(cursor, target, "uses")
        elif number in OVERLOAD_SET:  # a using-declaration, or a call that depends on a template argument
            for position in range(cindex.conf.lib.clang_getNumOverloadedDecls(cursor)):
                self.record(cursor, cindex.conf.lib.clang_getOverloadedDecl(cursor, position), "uses")
        elif number in DESTRUCTOR:
            self.record(cursor, cursor.semantic_parent, "uses", skip=len("~"))
        elif number in DECLARATIONS:
            if self.is_explicit_instantiation(cursor):
                self.record(cursor, cursor, "uses")
            else:
                self.record(cursor, cursor, "definitions" if defines(cursor) else "declarations")
            if kind_of(cursor) == "ctor":
                self.record(cursor, cursor.semantic_parent, "uses")

    def record(self, cursor: Cursor, target: Cursor, role: Role, skip: int = 0) -> None:
        """Note an occurrence, if the checkout's text spells the name there; in a macro's body it does not."""
        declaration, point = self.declaration(target), self.point(cursor.location)
        if declaration and point and point.source.relative:
            start = point.offset + skip
            word = WORD.match(point.source.text, start)
            if word and word[0] == declaration.name.encode():
                before = point.source.text[point.offset - point.column + 1 : start].decode("utf-8-sig", "replace")
                place = Place(point.source.relative, point.line - 1, len(before.encode("utf-16-le")) // 2)
                self.bindings.occurrences.add((declaration, role, place))
                if declaration.kind == "type" and before.endswith("~"):
                    self.bindings.destructors.add(place)

    def declaration(self, cursor: Cursor) -> Declaration | None:
        if cursor is None:
            return None
        if cursor._kind_id in ALIAS_TEMPLATE:
            return self.declaration(next((part for part in cursor.get_children() if kind_of(part) == "type"), None))
        if self.is_explicit_instantiation(cursor):
            return self.declaration(template_of(cursor))
        address = cursor.data[0]
        if address not in self.declarations:
            self.declarations[address] = declaration = self.describe(cursor)
            if declaration:
                self.connect(cursor, declaration)
        return self.declarations[address]

    def describe(self, cursor: Cursor) -> Declaration | None:
        kind, name, point = kind_of(cursor), NAME.match(cursor.spelling), self.point(cursor.location)
        if not (kind and name and point):
            return None
        if kind == "macro":  # a file's definitions of one macro are one symbol
            return Declaration(name[0], kind, str(point.source.path), 0, 0)
        spelled = self.point(cursor.location, "clang_getSpellingLocation")
        return Declaration(name[0], kind, str(point.source.path), point.offset, spelled.offset if spelled else 0)

    def connect(self, cursor: Cursor, declaration: Declaration) -> None:
        if declaration.kind in ("local", "macro"):
            return
        if first := self.declaration(cursor.canonical):
            self.bindings.redeclared.add((declaration, first))
        for relative in self.relatives(cursor, declaration.kind):
            if (other := self.declaration(relative)) and other.name == declaration.name:
                self.bindings.related.add((declaration, other))
        shared = cursor._kind_id in TAGS or cursor.linkage == cindex.LinkageKind.EXTERNAL
        if shared and declaration.kind in ("function", "namespace", "type", "variable") and not template_of(cursor):
            self.bindings.linked.add((declaration, cursor.get_usr()))

    def relatives(self, cursor: Cursor, kind: str) -> Iterator[Cursor]:
        yield template_of(cursor)
        if kind == "ctor":
            yield cursor.semantic_parent
        elif kind == "method":
            bases, count = ctypes.POINTER(cindex.Cursor)(), ctypes.c_uint()
            self.library.clang_getOverriddenCursors(cursor, ctypes.byref(bases), ctypes.byref(count))
            copies = [cindex.Cursor.from_buffer_copy(bases[position]) for position in range(count.value)]
            self.library.clang_disposeOverriddenCursors(bases)
            for base in copies:
                base._tu = self.unit
                yield base

    def is_explicit_instantiation(self, cursor: Cursor) -> bool:
        start = cursor._kind_id in RECORDS and template_of(cursor) and self.point(cursor.extent.start)
        return bool(start and EXPLICIT_INSTANTIATION.match(start.source.text, start.offset))

    def point(self, location: Any, how: str = "clang_getFileLocation") -> Point | None:
        """Where a token is written: in a macro's argument if it comes from one, otherwise at the macro's call."""
        file, line, column, offset = ctypes.c_void_p(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint()
        getattr(self.library, how)(location, *map(ctypes.byref, (file, line, column, offset)))
        if not file.value:
            return None
        if file.value not in self.sources:
            self.sources[file.value] = Source(self.root, cindex.File(ctypes.cast(file, cindex.c_object_p)).name)
        return Point(self.sources[file.value], line.value, column.value, offset.value)


def template_of(cursor: Cursor) -> Cursor:
    return cindex.conf.lib.clang_getSpecializedCursorTemplate(cursor)


def kind_of(cursor: Cursor) -> str | None:
    number = cursor._kind_id
    if number in FUNCTION_TEMPLATE:
        number = cindex.conf.lib.clang_getTemplateCursorKind(cursor)
    if number in VARIABLES and (parent := cursor.semantic_parent) is not None:
        return "field" if parent._kind_id in RECORDS else "variable" if parent._kind_id in SCOPES else "local"
    return KINDS.get(number)


def defines(cursor: Cursor) -> bool:
    """libclang's own test misses macros, `= delete`, C's tentative definitions, and a static member with a value."""
    kind = kind_of(cursor)
    if cursor.is_definition() or kind in ("local", "macro"):
        return True
    if kind in ("ctor", "method"):
        return bool(cursor.is_deleted_method() or cursor.is_default_method())
    if kind == "field":
        return any(token.spelling in ("=", "{") for token in cursor.get_tokens())
    return kind == "variable" and cursor.storage_class != cindex.StorageClass.EXTERN
