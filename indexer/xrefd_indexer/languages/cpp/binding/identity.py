"""Which declarations are of one symbol."""

from __future__ import annotations

from collections.abc import Hashable

from xrefd_indexer.languages import CPP, PROTO
from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp.binding.meanings import (
    Class,
    Env,
    Found,
    Hit,
    Incomplete,
    Namespace,
    Reference,
    Slot,
    bare,
    spelling,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.origins import Origins
from xrefd_indexer.languages.cpp.binding.units import (
    CLASS,
    FUNCTION_KINDS,
    TAG_KINDS,
    Entity,
    Scope,
    Unit,
)
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY
from xrefd_indexer.languages.cpp.terms import Flag
from xrefd_indexer.model import Kind, Site, Symbol

_QUALIFIERS = Flag.CONST | Flag.RVALUE


class CppSymbol(Symbol):
    __slots__ = ("entity", "owner", "private")

    def __init__(
        self, key: Hashable, entity: Entity, site: Site, *, private: bool = False, owner: Hashable = None
    ) -> None:
        super().__init__((CPP, key), CPP, entity.name, entity.kind, entity.declaration.container, site)
        self.entity = entity
        self.private = private  # whether only the files that see its declaration can mean it
        self.owner = owner  # the key of its class


def class_key(scope: Scope) -> Hashable:
    return CPP, (scope.unit.file, scope.key)


class Identity(Origins):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._signatures: dict[Entity, tuple[str, ...]] = {}
        self._homes: dict[Hashable, Unit | None] = {}

    def symbol(self, entity: Entity) -> Symbol | None:
        """None for what is declared outside the workspace."""
        if entity.symbol is None:
            entity.symbol = self._symbol(entity) or False
        return entity.symbol or None  # type: ignore[return-value]

    def same_function(self, a: Entity, b: Entity) -> bool:
        if a.unit.file == LIBRARY or self.index.language(a.unit.file) == PROTO or b.unit.file == LIBRARY:
            return a is b
        if a.namespace is not None and (_alike(a, b) or a.flags & b.flags & Flag.C):
            return a.namespace == b.namespace and len(a.detail.template) == len(b.detail.template)
        return len(a.detail.parameters) == len(b.detail.parameters) and self.symbol(a) == self.symbol(b)

    def _symbol(self, entity: Entity) -> Symbol | None:
        file, kind = entity.unit.file, entity.kind
        if file == LIBRARY or kind is Kind.IMPORT:
            return None
        if self.index.language(file) == PROTO:
            return next(iter(self.index.binder(PROTO).declared_at(file, entity.declaration.offset)), None)
        site = self.site(entity)
        if kind is Kind.MACRO:
            first = entity.detail.first
            return CppSymbol((file, site.offset if first < 0 else first), entity, site, private=entity.unit.is_source)
        spelt_elsewhere = site.offset != entity.declaration.offset and kind in (Kind.FIELD, Kind.ENUMERATOR)
        if entity.scope.in_macro or entity.flags & Flag.UNNAMED or spelt_elsewhere or entity.spelt:
            return CppSymbol((site.file, site.offset), entity, site)
        if kind is Kind.NAMESPACE and entity.detail.inner >= 0:
            return CppSymbol(entity.inner.path, entity, site)
        if kind in TAG_KINDS:
            return self._tag(entity, site)
        path = entity.namespace
        if entity.qualifier is not None:
            owner = self.owner(entity.qualifier, entity.scope)
            if isinstance(owner, Class):
                return self._out_of_line(entity, owner, site)
            path = owner.path if isinstance(owner, Namespace) else f"{entity.scope.path}::{spelling(owner)}"
        if path is not None and (kind in FUNCTION_KINDS or kind is Kind.VARIABLE):
            return self._linked(entity, path, site)
        home = entity.scope.home
        overload = (entity.detail.parameters, entity.flags & _QUALIFIERS, len(entity.detail.template), kind)
        key = (file, home.key, entity.name, overload if kind in FUNCTION_KINDS else None)
        return CppSymbol(
            key, entity, site, private=entity.unit.is_source, owner=class_key(home) if home.kind is CLASS else None
        )

    def _tag(self, entity: Entity, site: Site) -> Symbol | None:
        if entity.detail.specialises is not None:
            found = self.resolve(entity.name, Env(entity.inner.parent or entity.scope, entity.unit))
            general = (
                [h.entity for h in found.hits if h.entity.detail.specialises is None]
                if isinstance(found, Found)
                else []
            )
            return self.symbol(general[0]) if general else None
        if entity.declaration.defines:
            return CppSymbol(
                (entity.unit.file, entity.inner.key),
                entity,
                site,
                private=entity.unit.is_source and entity.scope.internal,
            )
        type_ = self.named_type(Found((Hit(entity),)))
        assert isinstance(type_, Incomplete)
        definitions = [each for each in self.definitions(type_, entity.unit) if each.detail.specialises is None]
        return (
            self.symbol(definitions[0])
            if definitions
            else CppSymbol(("tag", entity.scope.home.key, entity.name), entity, site)
        )

    def _out_of_line(self, entity: Entity, owner: Class, site: Site) -> Symbol | None:
        scope = owner.scope
        members = [each for each in scope.unit.entities(entity.name) if each.home is scope] or self.included_members(
            scope, entity.name
        )
        special = entity.kind in (Kind.CONSTRUCTOR, Kind.DESTRUCTOR)
        members = [each for each in members if each.kind is entity.kind or not (special or each.kind is Kind.IMPORT)]
        if entity.kind in FUNCTION_KINDS and len(members) > 1:
            mine = self.signature(entity)
            members.sort(key=lambda each: self._difference(entity, mine, each))
        if members:
            return self.symbol(members[0])
        return CppSymbol(
            (class_key(scope), entity.name, entity.detail.parameters), entity, site, owner=class_key(scope)
        )

    def _difference(self, definition: Entity, mine: tuple[str, ...], member: Entity) -> tuple[int, ...]:
        if len(member.detail.parameters) != len(mine):
            return (2,)
        differing = sum(a != b for a, b in zip(mine, self.signature(member), strict=True))
        respelt = sum(a != b for a, b in zip(definition.detail.parameters, member.detail.parameters, strict=True))
        return (
            (member.flags & _QUALIFIERS != definition.flags & _QUALIFIERS),
            min(differing, respelt),
            member.declaration.defines,
            respelt,
        )

    def signature(self, function: Entity) -> tuple[str, ...]:
        """The parameter types, however they are spelt."""
        if (spelt := self._signatures.get(function)) is None:
            numbered = tuple((each.name, Slot(str(n))) for n, each in enumerate(function.detail.template))
            types = self.parameter_types(Hit(function, numbered))
            spelt = tuple(spelling(each if isinstance(each, Reference) else bare(each)) for each in types)
            self._signatures[function] = spelt
        return spelt

    def _linked(self, entity: Entity, path: str, site: Site) -> Symbol | None:
        """A function or variable of a namespace. It is one symbol in all files, unless its linkage is internal."""
        function, count = (
            entity.kind in FUNCTION_KINDS and not self.is_constructed(entity),
            len(entity.detail.parameters),
        )
        if entity.detail.specialises is not None:
            seen = self._namesakes(entity, path)
            if general := [each for each in seen if each.detail.specialises is None and each.detail.template]:
                return self.symbol(min(general, key=lambda each: len(each.detail.parameters) != count))
        signature = self.signature(entity) if function and not self._is_c(entity, path) else None
        key = path, entity.name, signature, 0 if signature is None else len(entity.detail.template)
        asked = key, entity.unit, function, entity.declaration.defines
        if asked not in self._homes:
            self._homes[asked] = self._home(entity, path, signature)
        home = self._homes[asked]
        return CppSymbol((*key, home and home.file), entity, site, private=home is not None and home.is_source)

    def _namesakes(self, entity: Entity, path: str) -> list[Entity]:
        """The functions, or else the variables, of its name and namespace that a declaration's file sees."""
        seen = self.table(entity.name, entity.unit).namespaces.get(path, ())
        kinds = FUNCTION_KINDS if entity.kind in FUNCTION_KINDS else (Kind.VARIABLE,)
        return [each for each in seen if each.kind in kinds and each.unit.file != LIBRARY]

    def _home(self, entity: Entity, path: str, signature: tuple[str, ...] | None) -> Unit | None:
        """The file that a function or variable is private to."""
        unit, seen = entity.unit, self._namesakes(entity, path)
        if signature is not None:
            seen = [
                each
                for each in seen
                if len(each.detail.parameters) == len(signature) and self.signature(each) == signature
            ]
        exported = any(each.flags & Flag.EXTERN for each in seen)
        own = [
            each for each in seen if each.unit is unit or not (each.declaration.defines and entity.declaration.defines)
        ]
        if internal := [each.unit for each in own if _is_internal(each, exported=exported)]:
            return min(internal, key=lambda each: (each.is_source, each.path))
        inline = next((each for each in seen if each.declaration.defines and each.unit is unit), None)
        alone = not unit.is_source and all(each.unit is unit or each.declaration.defines for each in seen)
        return unit if inline and alone and entity.kind is Kind.FUNCTION and self._has_rival(inline) else None

    def _is_c(self, function: Entity, path: str) -> bool:
        """Whether a function is known by its name alone: a .c file declares it, and it is no C++ overload of that."""
        files = () if path else self.declaring(function.name, self.c_files)
        if not files or function.flags & Flag.C:
            return bool(files)
        count = len(function.detail.parameters)
        return any(len(each.detail.parameters) == count for each in self.entities(function.name, files))

    def _has_rival(self, function: Entity) -> bool:
        """Whether another header defines its like. No program could hold both, so they are different functions."""
        others = self.entities(function.name, self.declaring(function.name, self.headers))
        return any(
            each.unit is not function.unit
            and each.declaration.defines
            and each.kind is Kind.FUNCTION
            and _alike(each, function)
            for each in others
        )


def _alike(a: Entity, b: Entity) -> bool:
    return a.namespace == b.namespace and a.detail.parameters == b.detail.parameters


def _is_internal(entity: Entity, *, exported: bool) -> bool:
    if entity.flags & Flag.STATIC or entity.scope.internal:
        return True
    return entity.kind is Kind.VARIABLE and entity.flags & (Flag.CONST | Flag.C) == Flag.CONST and not exported
