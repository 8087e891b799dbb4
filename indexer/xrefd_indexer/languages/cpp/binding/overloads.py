"""Choosing among overloads, by count, constness and argument types. A type that is unknown rules nothing out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from msgspec import Struct

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.lookup import say, tracer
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
    Found,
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
    mentions,
    parts,
    spelling,
    template_arguments,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.memo import Memo
from xrefd_indexer.languages.cpp.binding.templates import Deduced, Templates, paired, slots
from xrefd_indexer.languages.cpp.binding.units import ENUM, FUNCTION_KINDS, Entity, Scope, Unit
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY
from xrefd_indexer.languages.cpp.terms import DOUBT, Flag
from xrefd_indexer.model import Kind

# What passing an argument costs. The fractions that break ties add up to less than any step.
EXACT, PROMOTION, CONVERSION, USER, DOUBTFUL, ELLIPSIS = 0.0, 1.0, 2.0, 4.0, 5.0, 7.0
IMPOSSIBLE = 1000.0
_TIE = 0.01
_SMALL = frozenset({"bool", "char", "unsigned char", "short", "unsigned short"})
_CONST, _STATIC, _VARIADIC, _RVALUE = Flag.CONST, Flag.STATIC, Flag.VARIADIC, Flag.RVALUE


class Candidate(Struct):
    hit: Hit
    cost: float
    doubtful: tuple[str, ...]  # its parameters whose arguments could not be judged


class Overloads(Templates):
    def init_overloads(self) -> None:
        self._parameters: dict[Hit, tuple[Meaning, ...]] = {}
        self._choices: Memo[Hashable, tuple[tuple[Hit, ...], bool]] = Memo()
        self._costs: Memo[Hashable, float | None] = Memo()
        self._constructors: dict[Class, list[Hit]] = {}
        self._converters: dict[Scope, list[Entity]] = {}

    @abstractmethod
    def same_function(self, a: Entity, b: Entity) -> bool: ...

    def parameter_types(self, hit: Hit) -> tuple[Meaning, ...]:
        """With slots for the template parameters that are still to be deduced."""
        if (types := self._parameters.get(hit)) is None:
            entity = hit.entity
            env = Env(entity.inner, entity.unit, (*hit.bindings, *slots(entity.detail.template)))
            types = self._parameters[hit] = tuple(self.type_of(term, env) for term in entity.detail.parameters)
        return types

    def choose(self, found: Found, count: int, arguments: Callable[[], Sequence[Meaning]], viewer: Unit) -> Found:
        """The functions that a call can mean, best first, with their template arguments."""
        hits = [hit for hit in found.hits if hit.entity.kind in FUNCTION_KINDS]
        hits = [hit for hit in hits if hit.entity.detail.specialises is None] or hits
        if found.explicit is not None:
            hits = [self._given(hit, found.explicit) for hit in hits if _takes(hit.entity, found.explicit)] or hits
        if len(hits) > 1:
            fitting = [hit for hit in hits if accepts(hit.entity, count)]
            say(lambda: f"{len(fitting)} of {len(hits)} declarations take {count} arguments")
            for hit in hits if fitting and tracer.get() else ():
                if hit not in fitting:
                    say(partial(self._verdict, Candidate(hit, IMPOSSIBLE, ()), "it takes another number of arguments"))
            hits = fitting or hits
        if len(hits) == 1 or all(self.same_function(hits[0].entity, hit.entity) for hit in hits[1:]):
            return Found(tuple(hits), found.receiver, certain=found.certain)
        values, receiver = tuple(arguments()), found.receiver
        key = tuple(hits), values, receiver and (is_const(receiver.type), receiver.lvalue), _viewer_of(values, viewer)
        if (choice := self._choices.get(key)) is None or tracer.get():
            choice = self._choices.put(key, self._rank(hits, values, receiver, viewer))
        return Found(choice[0], receiver, certain=choice[1] and found.certain)

    def _rank(
        self, hits: list[Hit], values: Sequence[Meaning], receiver: Value | None, viewer: Unit
    ) -> tuple[tuple[Hit, ...], bool]:
        say(lambda: f"the arguments are: {', '.join(spelling(_type(value)) for value in values)}")
        ranked = sorted((self._judge(hit, values, receiver, viewer) for hit in hits), key=lambda each: each.cost)
        for candidate in ranked:
            say(partial(self._verdict, candidate))
        best = ranked[0]
        rivals = [each.hit for each in ranked if _rivals(best, each) and not self._hides(best.hit, each.hit)]
        return tuple(rivals), all(self.same_function(best.hit.entity, each.entity) for each in rivals[1:])

    def _hides(self, own: Hit, imported: Hit) -> bool:
        """A method hides one of a base, brought in by `using`, that has the same parameters."""
        return own.entity.home is not imported.entity.home and self.parameter_types(own) == self.parameter_types(
            imported
        )

    def _verdict(self, candidate: Candidate, fault: str = "an argument or the receiver does not convert") -> str:
        types = ", ".join(map(spelling, self.parameter_types(candidate.hit)))
        fit = f"dropped: {fault}" if candidate.cost >= IMPOSSIBLE else f"costs {candidate.cost:.2f}"
        return f"{candidate.hit.entity} ({types}): {fit}"

    @staticmethod
    def _given(hit: Hit, explicit: tuple[Meaning, ...]) -> Hit:
        return Hit(hit.entity, (*paired(hit.entity.detail.template[: len(explicit)], explicit), *hit.bindings))

    def result(self, hit: Hit, arguments: Callable[[], Sequence[Meaning]], viewer: Unit) -> Meaning:
        """The type that a call returns."""
        entity = hit.entity
        if entity.detail.template and terms.may_be_dependent(entity.detail.type):
            deduced: Deduced = {}
            values = arguments()
            for position, parameter in enumerate(self.parameter_types(hit)):
                if (
                    isinstance(parameter, Pack)
                    and parameter.items
                    and isinstance(slot := bare(parameter.items[0]), Slot)
                ):
                    deduced[slot.name] = Pack(tuple(bare(_type(value)) for value in values[position:]))
                elif position < len(values) and holds(parameter, Slot):
                    self._deduce(parameter, values[position], deduced, viewer)
            bindings = (*hit.bindings, *deduced.items())
            for each in entity.detail.template:
                if each.default is not None and all(name != each.name for name, _ in bindings):
                    bindings = (
                        *bindings,
                        (each.name, self.type_of(each.default, Env(entity.inner, entity.unit, bindings))),
                    )
            hit = Hit(entity, bindings)
        return self.declared_type(hit)

    def _judge(self, hit: Hit, values: Sequence[Meaning], receiver: Value | None, viewer: Unit) -> Candidate:
        entity, parameters = hit.entity, self.parameter_types(hit)
        cost, doubtful = 0.0, []
        deduced: Deduced = {}
        for position, value in enumerate(values):
            parameter = parameters[position] if position < len(parameters) else None
            if parameter is None or isinstance(parameter, Pack):
                cost += 3 * _TIE if entity.detail.template else ELLIPSIS
                continue
            step = self._passing(parameter, value, deduced, viewer)
            if step is None:
                doubtful.append(f"{position} {spelling(bare(parameter))}")
                step = self._guess(parameter, value)
            cost += step
        if entity.detail.template:
            cost += 2 * _TIE - _TIE / 100 * sum(_depth(bare(parameter)) for parameter in parameters)
            cost += IMPOSSIBLE / 2 if self._undeducible(hit, parameters) else 0
        if receiver is not None and entity.kind is Kind.METHOD and not entity.flags & _STATIC:
            if is_const(receiver.type) != bool(entity.flags & _CONST):
                cost += IMPOSSIBLE if is_const(receiver.type) else 5 * _TIE
            if entity.flags & _RVALUE:
                cost += IMPOSSIBLE if receiver.lvalue else -_TIE
        cost += 10 * _TIE if entity.flags >> DOUBT else 0
        return Candidate(hit, cost + (IMPOSSIBLE / 4 if entity.flags & Flag.DELETED else 0), tuple(doubtful))

    @staticmethod
    def _undeducible(hit: Hit, parameters: Sequence[Meaning]) -> bool:
        """Whether it has a template parameter that only an explicit argument could give."""
        given = {name for name, _ in hit.bindings}
        needed = [
            p.name
            for p in hit.entity.detail.template
            if p.name and p.default is None and not p.pack and p.name not in given
        ]
        if any(holds(parameter, Unknown) for parameter in parameters):
            return False
        return any(not any(mentions(parameter, Slot(name)) for parameter in parameters) for name in needed)

    @staticmethod
    def _guess(parameter: Meaning, value: Meaning) -> float:
        """The cost of an argument that could not be judged. A value from outside is likelier to go to an outside type."""
        target, type_ = bare(parameter), bare(_type(value))
        tie = _TIE if isinstance(parameter, Reference) and (parameter.rvalue or not is_const(parameter)) else 0
        if isinstance(type_, Unknown):
            return DOUBTFUL + tie
        ours = isinstance(target, Class) and target.scope.unit.file != LIBRARY
        return DOUBTFUL + tie + (1 if ours or isinstance(target, Pointer) else 0)

    def _deduce(self, parameter: Meaning, value: Meaning, deduced: Deduced, viewer: Unit) -> bool:
        type_ = _type(value)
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

    def _passing(self, parameter: Meaning, value: Meaning, deduced: Deduced, viewer: Unit) -> float | None:
        """None if it cannot be told."""
        target, type_ = bare(parameter), bare(_type(value))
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
                tie = 0.0 if is_const(value.type) else _TIE
            elif parameter.rvalue and same and (value.lvalue or is_const(value.type)):
                return IMPOSSIBLE
            elif not parameter.rvalue and not isinstance(type_, Foreign):
                if not value.lvalue or (is_const(value.type) and not isinstance(target, Slot)):
                    return IMPOSSIBLE
                if not holds(target, Slot):
                    cost = self.standard(target, value, viewer)
                    return cost if isinstance(type_, (Class, Incomplete)) or not cost else IMPOSSIBLE
        if holds(target, Slot):
            if self._deduce(parameter, value, deduced, viewer):
                return EXACT + tie
            return None if isinstance(type_, Foreign) or holds(type_, Unknown) or holds(target, Unknown) else IMPOSSIBLE
        key = target, type_, value.constant == "0", _viewer_of((target, type_), viewer)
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
        tie = _TIE if is_const(target) != is_const(type_) else 0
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
                    return CONVERSION + distance * 10 * _TIE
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
                    if self._deduce(parameter, value, {}, viewer):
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
                else self._passing(target, value.items[0], {}, viewer)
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
                None if isinstance(item, Listed) and not listed else self._passing(t, item, {}, viewer)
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
            if isinstance(base, Class) and base.scope.key != scope.key:
                if any(e.home is scope and e.kind is Kind.IMPORT for e in scope.unit.entities(base.scope.name)):
                    hits += self.constructors(base)
        self._constructors[type_] = hits
        return hits


def _viewer_of(meanings: Sequence[Meaning], viewer: Unit) -> Unit | None:
    """The file that asks, if the answer can depend on it."""
    return viewer if any(holds(meaning, Incomplete) for meaning in meanings) else None


def accepts(function: Entity, count: int) -> bool:
    detail = function.detail
    return detail.required <= count and (count <= len(detail.parameters) or bool(function.flags & _VARIADIC))


def _takes(function: Entity, explicit: tuple[Meaning, ...]) -> bool:
    template = function.detail.template
    return bool(template) and (len(explicit) <= len(template) or any(parameter.pack for parameter in template))


def _type(value: Meaning) -> Meaning:
    return value.type if isinstance(value, Value) else value if isinstance(value, (Foreign, Unknown)) else Unknown()


def _depth(type_: Meaning) -> int:
    return (not isinstance(type_, Slot)) + sum(map(_depth, parts(type_)))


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


def _rivals(best: Candidate, other: Candidate) -> bool:
    """Whether another candidate could be the one, for all that is known."""
    if best.cost >= IMPOSSIBLE:
        return other.cost // IMPOSSIBLE == best.cost // IMPOSSIBLE
    if abs(other.cost - best.cost) < _TIE / 1000:
        return True
    return other.doubtful != best.doubtful and bool(best.doubtful and other.doubtful) and other.cost - best.cost < 0.5
