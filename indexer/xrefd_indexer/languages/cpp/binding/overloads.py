"""Choosing among overloads, by count, constness and argument types. A type that is unknown rules nothing out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from msgspec import Struct

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.conversions import (
    DOUBTFUL,
    ELLIPSIS,
    IMPOSSIBLE,
    TIE,
    Conversions,
    accepts,
    type_in,
    viewer_of,
)
from xrefd_indexer.languages.cpp.binding.finding import say, tracer
from xrefd_indexer.languages.cpp.binding.meanings import (
    Class,
    Env,
    Found,
    Hit,
    Meaning,
    Pack,
    Pointer,
    Reference,
    Slot,
    Unknown,
    Value,
    bare,
    holds,
    is_const,
    mentions,
    parts,
    spelling,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.memo import Memo
from xrefd_indexer.languages.cpp.binding.templates import Deduced, paired
from xrefd_indexer.languages.cpp.binding.units import FUNCTION_KINDS, Entity, Unit
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY
from xrefd_indexer.languages.cpp.terms import DOUBT, Flag
from xrefd_indexer.model import Kind

# What passing an argument costs. The fractions that break ties add up to less than any step.


class Candidate(Struct):
    hit: Hit
    cost: float
    doubtful: tuple[str, ...]  # its parameters whose arguments could not be judged


class Overloads(Conversions):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._choices: Memo[Hashable, tuple[tuple[Hit, ...], bool]] = Memo()

    @abstractmethod
    def same_function(self, a: Entity, b: Entity) -> bool: ...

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
        key = tuple(hits), values, receiver and (is_const(receiver.type), receiver.lvalue), viewer_of(values, viewer)
        if (choice := self._choices.get(key)) is None or tracer.get():
            choice = self._choices.put(key, self._rank(hits, values, receiver, viewer))
        return Found(choice[0], receiver, certain=choice[1] and found.certain)

    def _rank(
        self, hits: list[Hit], values: Sequence[Meaning], receiver: Value | None, viewer: Unit
    ) -> tuple[tuple[Hit, ...], bool]:
        say(lambda: f"the arguments are: {', '.join(spelling(type_in(value)) for value in values)}")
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
                    deduced[slot.name] = Pack(tuple(bare(type_in(value)) for value in values[position:]))
                elif position < len(values) and holds(parameter, Slot):
                    self.deduce(parameter, values[position], deduced, viewer)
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
                cost += 3 * TIE if entity.detail.template else ELLIPSIS
                continue
            step = self.passing(parameter, value, deduced, viewer)
            if step is None:
                doubtful.append(f"{position} {spelling(bare(parameter))}")
                step = self._guess(parameter, value)
            cost += step
        if entity.detail.template:
            cost += 2 * TIE - TIE / 100 * sum(_depth(bare(parameter)) for parameter in parameters)
            cost += IMPOSSIBLE / 2 if self._undeducible(hit, parameters) else 0
        if receiver is not None and entity.kind is Kind.METHOD and not entity.flags & Flag.STATIC:
            if is_const(receiver.type) != bool(entity.flags & Flag.CONST):
                cost += IMPOSSIBLE if is_const(receiver.type) else 5 * TIE
            if entity.flags & Flag.RVALUE:
                cost += IMPOSSIBLE if receiver.lvalue else -TIE
        cost += 10 * TIE if entity.flags >> DOUBT else 0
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
        """The cost of an argument that could not be judged. An outside value likely goes to an outside type."""
        target, type_ = bare(parameter), bare(type_in(value))
        tie = TIE if isinstance(parameter, Reference) and (parameter.rvalue or not is_const(parameter)) else 0
        if isinstance(type_, Unknown):
            return DOUBTFUL + tie
        ours = isinstance(target, Class) and target.scope.unit.file != LIBRARY
        return DOUBTFUL + tie + (1 if ours or isinstance(target, Pointer) else 0)


def _takes(function: Entity, explicit: tuple[Meaning, ...]) -> bool:
    template = function.detail.template
    return bool(template) and (len(explicit) <= len(template) or any(parameter.pack for parameter in template))


def _depth(type_: Meaning) -> int:
    return (not isinstance(type_, Slot)) + sum(map(_depth, parts(type_)))


def _rivals(best: Candidate, other: Candidate) -> bool:
    """Whether another candidate could be the one, for all that is known."""
    if best.cost >= IMPOSSIBLE:
        return other.cost // IMPOSSIBLE == best.cost // IMPOSSIBLE
    if abs(other.cost - best.cost) < TIE / 1000:
        return True
    return other.doubtful != best.doubtful and bool(best.doubtful and other.doubtful) and other.cost - best.cost < 0.5
