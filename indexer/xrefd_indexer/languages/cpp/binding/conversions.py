"""What it costs to pass a value as a parameter, and which template arguments that deduces."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp.binding.meanings import (
    BOOL,
    FOREIGN,
    NULLPTR,
    VOID,
    Builtin,
    Class,
    Const,
    Env,
    Foreign,
    Function,
    Hit,
    Incomplete,
    Listed,
    Meaning,
    Pack,
    Pointer,
    Reference,
    Slot,
    Unknown,
    Value,
    bare,
    class_name,
    holds,
    is_const,
    parts,
    template_arguments,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.memo import Memo
from xrefd_indexer.languages.cpp.binding.templates import Deduced, Templates, slots
from xrefd_indexer.languages.cpp.binding.units import ENUM, Entity, Scope, Unit
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY
from xrefd_indexer.languages.cpp.terms import Flag
from xrefd_indexer.model import Kind

EXACT, PROMOTION, CONVERSION, USER, DOUBTFUL, ELLIPSIS = 0.0, 1.0, 2.0, 4.0, 5.0, 7.0
IMPOSSIBLE = 1000.0
TIE = 0.01
_SMALL = frozenset({"bool", "char", "unsigned char", "short", "unsigned short"})


class Conversions(Templates):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._parameters: dict[Hit, tuple[Meaning, ...]] = {}
        self._costs: Memo[Hashable, float | None] = Memo()
        self._constructors: dict[Class, list[Hit]] = {}
        self._converters: dict[Scope, list[Entity]] = {}

    def parameter_types(self, hit: Hit) -> tuple[Meaning, ...]:
        """With slots for the template parameters that are still to be deduced."""
        if (types := self._parameters.get(hit)) is None:
            entity = hit.entity
            env = Env(entity.inner, entity.unit, (*hit.bindings, *slots(entity.detail.template)))
            types = self._parameters[hit] = tuple(self.type_of(term, env) for term in entity.detail.parameters)
        return types

    def deduce(self, parameter: Meaning, value: Meaning, deduced: Deduced, viewer: Unit) -> bool:
        type_ = type_in(value)
        if isinstance(parameter, Reference):
            pattern = parameter.target
            if isinstance(pattern, Const):
                pattern, type_ = pattern.target, bare(type_)
            elif parameter.rvalue and isinstance(pattern, Slot) and isinstance(value, Value) and value.lvalue:
                type_ = Reference(type_)
        else:
            pattern, type_ = bare(parameter), bare(type_)
        while isinstance(pattern, Pointer) and isinstance(type_, Pointer):
            pattern, type_ = pattern.target, type_.target
            if isinstance(pattern, Const):
                pattern, type_ = pattern.target, bare(type_)
        if self.match(pattern, type_, deduced):
            return True
        derived = self.complete(bare(type_), viewer)
        return isinstance(derived, Class) and any(
            self.match(pattern, base, deduced) for base in self.ancestors(derived)[1:]
        )

    def passing(self, parameter: Meaning, value: Meaning, deduced: Deduced, viewer: Unit) -> float | None:
        """None if it cannot be told."""
        target, type_ = bare(parameter), bare(type_in(value))
        if isinstance(value, Listed):
            return self._from_braces(target, value, viewer)
        if isinstance(target, Slot) and isinstance(type_, Unknown):
            return None
        if isinstance(type_, Unknown) or isinstance(target, Unknown) or not isinstance(value, Value):
            return None
        tie = 0.0
        if isinstance(parameter, Reference) and not (parameter.rvalue and isinstance(parameter.target, Slot)):
            same = class_name(target) == class_name(type_) or isinstance(target, Slot)
            if is_const(parameter):
                tie = 0.0 if is_const(value.type) else TIE
            elif parameter.rvalue and same and (value.lvalue or is_const(value.type)):
                return IMPOSSIBLE
            elif not parameter.rvalue and not isinstance(type_, Foreign):
                if not value.lvalue or (is_const(value.type) and not isinstance(target, Slot)):
                    return IMPOSSIBLE
                if not holds(target, Slot):
                    cost = self.standard(target, value, viewer)
                    return cost if isinstance(type_, (Class, Incomplete)) or not cost else IMPOSSIBLE
        if holds(target, Slot):
            if self.deduce(parameter, value, deduced, viewer):
                return EXACT + tie
            return None if isinstance(type_, Foreign) or holds(type_, Unknown) or holds(target, Unknown) else IMPOSSIBLE
        key = target, type_, value.constant == "0", viewer_of((target, type_), viewer)
        if (cost := self._costs.get(key, -1.0)) == -1.0:
            cost = self.standard(target, value, viewer)
            if cost is not None and cost >= IMPOSSIBLE:
                cost = self._user(target, value, viewer)
            self._costs.put(key, cost)
        return None if cost is None else cost + tie

    def standard(self, target: Meaning, value: Value, viewer: Unit) -> float | None:
        """The cost of a conversion that needs no constructor or conversion function."""
        type_ = bare(value.type)
        if isinstance(target, Pointer):
            if type_ == NULLPTR or value.constant == "0":
                return CONVERSION
            if isinstance(type_, Pointer):
                return self._between_pointers(target.target, type_.target, viewer)
            if isinstance(type_, Function) and isinstance(target.target, Function):
                return CONVERSION if len(type_.parameters) == len(target.target.parameters) else IMPOSSIBLE
        elif isinstance(target, Builtin) and isinstance(type_, Builtin):
            if target == type_ or NULLPTR in (target, type_):
                return EXACT if target == type_ else IMPOSSIBLE
            promoted = "int" if type_.name in _SMALL else "double" if type_.name == "float" else ""
            return PROMOTION if target.name == promoted else CONVERSION
        elif isinstance(target, Builtin) and isinstance(type_, Pointer):
            return CONVERSION + 0.5 if target == BOOL else IMPOSSIBLE
        elif isinstance(target, Builtin) and isinstance(type_, Class) and type_.scope.kind is ENUM:
            if not type_.scope.flags & Flag.TRANSPARENT:
                return IMPOSSIBLE
            return PROMOTION if target.name == "int" else CONVERSION
        elif (relation := self._relation(target, type_, viewer)) != IMPOSSIBLE:
            return relation
        return None if isinstance(type_, (Foreign, Unknown)) or isinstance(target, (Foreign, Unknown)) else IMPOSSIBLE

    def _between_pointers(self, target: Meaning, type_: Meaning, viewer: Unit) -> float | None:
        if is_const(type_) and not is_const(target):
            return IMPOSSIBLE
        tie = TIE if is_const(target) != is_const(type_) else 0
        target, type_ = bare(target), bare(type_)
        if target == VOID != type_:
            return CONVERSION + 0.3 + tie
        if isinstance(target, Pointer) and isinstance(type_, Pointer):
            cost = self._between_pointers(target.target, type_.target, viewer)
            return cost if cost is None or cost < CONVERSION else IMPOSSIBLE
        cost = self._relation(target, type_, viewer)
        return None if cost is None else cost + tie

    def _relation(self, target: Meaning, type_: Meaning, viewer: Unit) -> float | None:
        """Whether a type is another, or derives from it."""
        if isinstance(target, Unknown) or isinstance(type_, Unknown) or FOREIGN in (target, type_):
            return None
        if (same := _same(target, type_)) is not False:
            return EXACT if same else None
        derived = self.complete(type_, viewer)
        if isinstance(derived, Class):
            for distance, base in enumerate(self.ancestors(derived)):
                if distance and _same(target, base) is not False:
                    return CONVERSION + distance * 10 * TIE
        vague = isinstance(type_, Foreign) and not type_.arguments and not isinstance(target, (Class, Incomplete))
        return None if vague or (isinstance(target, Foreign) and isinstance(type_, Builtin)) else IMPOSSIBLE

    def _user(self, target: Meaning, value: Value, viewer: Unit) -> float | None:
        verdict: float | None = IMPOSSIBLE
        target, type_ = self.complete(target, viewer), self.complete(bare(value.type), viewer)
        for constructor in self.constructors(target):
            entity = constructor.entity
            if accepts(entity, 1) and not entity.flags & (Flag.EXPLICIT | Flag.DELETED) and entity.detail.parameters:
                parameter = self.parameter_types(constructor)[0]
                if isinstance(parameter, Pack) or isinstance(bare(parameter), Slot):
                    callable_only = entity.unit.file == LIBRARY and not isinstance(type_, (Function, Class, Pointer))
                    verdict = verdict if callable_only else USER + 0.5 if isinstance(type_, Function) else None
                elif holds(parameter, Slot):
                    if self.deduce(parameter, value, {}, viewer):
                        return USER + 0.2
                elif (cost := self.standard(bare(parameter), value, viewer)) is None:
                    verdict = verdict if verdict != IMPOSSIBLE else None
                elif cost < IMPOSSIBLE:
                    return USER + cost / 10
        for owner in self.ancestors(type_) if isinstance(type_, Class) else ():
            for conversion in self._conversions(owner):
                result = self.declared_type(Hit(conversion, owner.bindings))
                if (cost := self.standard(target, Value(result), viewer)) is None or cost < IMPOSSIBLE:
                    return None if cost is None else USER + cost / 10
        return verdict

    def _conversions(self, owner: Class) -> list[Entity]:
        scope = owner.scope
        if (found := self._converters.get(scope)) is None:
            named = (
                each for name in scope.unit.section().names_from("operator ") for each in scope.unit.entities(name)
            )
            found = self._converters[scope] = [e for e in named if e.home is scope and not e.flags & Flag.EXPLICIT]
        return found

    def _from_braces(self, target: Meaning, value: Listed, viewer: Unit) -> float | None:
        target = self.complete(target, viewer)
        if isinstance(target, Slot):
            return IMPOSSIBLE
        if isinstance(target, (Builtin, Pointer)):
            return (
                IMPOSSIBLE
                if len(value.items) > 1
                else self.passing(target, value.items[0], {}, viewer)
                if value.items
                else CONVERSION
            )
        if not isinstance(target, Class):
            return None
        verdict: float | None = None if not (constructors := self.constructors(target)) else IMPOSSIBLE
        listed = class_name(target).endswith("initializer_list")
        for types in [(target,)] if listed else map(self.parameter_types, constructors):
            if types and class_name(bare(types[0])).endswith("initializer_list"):
                types = template_arguments(bare(types[0]))[:1] * len(value.items)
            elif len(types) < len(value.items) or (len(types) > len(value.items) and value.items):
                continue
            costs = [
                None if isinstance(item, Listed) and not listed else self.passing(t, item, {}, viewer)
                for t, item in zip(types, value.items, strict=False)
            ]
            if all(cost is not None and cost < IMPOSSIBLE for cost in costs):
                return (EXACT if listed else USER) + max((cost or 0 for cost in costs), default=0) / 10
            if all(cost is None or cost < IMPOSSIBLE for cost in costs):
                verdict = None
        return verdict

    def constructors(self, type_: Meaning) -> list[Hit]:
        if not isinstance(type_, Class):
            return []
        if (known := self._constructors.get(type_)) is not None:
            return known
        scope, hits = type_.scope, []
        for entity in scope.unit.entities(scope.name):
            if entity.home is scope and entity.kind is Kind.CONSTRUCTOR:
                hits.append(Hit(entity, type_.bindings))
        for base in self.bases(type_) if scope.record.bases else ():
            named = (
                scope.unit.entities(base.scope.name) if isinstance(base, Class) and base.scope.key != scope.key else []
            )
            if any(each.home is scope and each.kind is Kind.IMPORT for each in named):
                hits += self.constructors(base)
        self._constructors[type_] = hits
        return hits


def viewer_of(meanings: Sequence[Meaning], viewer: Unit) -> Unit | None:
    """The file that asks, if the answer can depend on it."""
    return viewer if any(holds(meaning, Incomplete) for meaning in meanings) else None


def accepts(function: Entity, count: int) -> bool:
    detail = function.detail
    return detail.required <= count and (count <= len(detail.parameters) or bool(function.flags & Flag.VARIADIC))


def type_in(value: Meaning) -> Meaning:
    return value.type if isinstance(value, Value) else value if isinstance(value, (Foreign, Unknown)) else Unknown()


def _same(a: Meaning, b: Meaning) -> bool | None:
    """None if they differ only where one is unknown."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return None
    if class_name(a) != class_name(b) or (not class_name(a) and type(a) is not type(b)):
        return None if isinstance(a, Foreign) != isinstance(b, Foreign) and Builtin in (type(a), type(b)) else False
    inner = template_arguments if class_name(a) else parts
    verdicts = [_same(x, y) for x, y in zip(inner(a), inner(b), strict=False)]
    if not verdicts and not class_name(a):
        return a == b
    return False if False in verdicts else None if None in verdicts else True
