"""Operators, built in and overloaded; range-for and structured bindings."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.finding import Want
from xrefd_indexer.languages.cpp.binding.meanings import (
    FOREIGN,
    INT,
    NULLPTR,
    UNKNOWN,
    Builtin,
    Class,
    Env,
    Foreign,
    Found,
    Function,
    Hit,
    Incomplete,
    Meaning,
    Pointer,
    Unknown,
    Value,
    bare,
    is_const,
    made_const,
    mentions,
    spelling,
    template_arguments,
    value_of,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.overloads import Overloads
from xrefd_indexer.languages.cpp.binding.units import ENUM, FUNCTION_KINDS, NAMESPACE, Unit
from xrefd_indexer.languages.cpp.binding.visibility import LIBRARY
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import Kind

_RANKS = [
    "int",
    "unsigned int",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "float",
    "double",
    "long double",
]
_MOST_ARROWS = 6
Arguments = Callable[[], Sequence[Meaning]]


class Operators(Overloads):
    @abstractmethod
    def value(self, term: Term, env: Env) -> Value: ...

    @abstractmethod
    def arguments(self, listed: Sequence[Term], env: Env) -> Arguments: ...

    @abstractmethod
    def by_arguments(self, name: str, found: Meaning, arguments: Arguments, unit: Unit) -> Meaning: ...

    def operation(self, operator: str, operands: Sequence[Term], env: Env) -> Meaning:
        if not operands:
            return UNKNOWN
        unit, first = env.scope.unit, self.value(operands[0], env)
        match operator, len(operands):
            case "*", 1:
                return self.dereferenced(first, unit)
            case "&", 1:
                return Value(first.type if isinstance(first.type, Function) else Pointer(first.type), lvalue=False)
            case "[]", _:
                return self._subscripted(first, self.arguments(operands[1:], env), len(operands) - 1, unit)
            case "each", _:
                return self._element(first, unit)
            case "get", _:
                position = operands[1]
                return self._part(first, int(position.text) if isinstance(position, terms.Literal) else 0, unit)
            case "unwrap", _:
                return self._unwrapped(first, unit)
            case "?:", _:
                vague = isinstance(bare(first.type), Unknown) or first.type == NULLPTR or bool(first.constant == "0")
                return (
                    self.value(operands[-1], env) if vague or first.type == FOREIGN else Value(first.type, first.lvalue)
                )
        return self._arithmetic(operator, first, operands, env)

    def returned(self, chosen: Found, arguments: Arguments, unit: Unit) -> Value:
        """The value of a call. If it may mean several functions that differ in their result, it is only likely."""
        functions = [hit for hit in chosen.hits if hit.entity.kind in FUNCTION_KINDS]
        type_ = self.result(functions[0], arguments, unit)
        if not chosen.certain:
            results = {spelling(bare(self.result(hit, arguments, unit))) for hit in functions[:8]}
            if len(results) > 1 or (chosen.receiver and isinstance(bare(chosen.receiver.type), Unknown)):
                return Value(Unknown(hint=type_))
        return value_of(type_, lvalue=False)

    def method(
        self, receiver: Value, name: str, unit: Unit, arguments: Arguments = tuple, count: int = 0
    ) -> Value | None:
        """The value of a call of a member function, if there is one."""
        if twin := self.library_twin(receiver, name):
            receiver = twin
        found = self.member_of(receiver.type, name, unit)
        if not isinstance(found, Found) or found.hits[0].entity.kind not in FUNCTION_KINDS:
            return None
        hits = found.hits
        if name in ("operator*", "operator-") and not (
            hits := tuple(h for h in hits if len(h.entity.detail.parameters) == count)
        ):
            return None
        return self.returned(
            self.choose(Found(hits, receiver, certain=found.certain), count, arguments, unit), arguments, unit
        )

    def library_twin(self, receiver: Value, name: str) -> Value | None:
        """For a vendored container, the library's plain one, if that gives the type of an element by this method."""
        type_ = bare(receiver.type)
        if not isinstance(type_, Class) or not type_.scope.record.template or type_.scope.unit.file == LIBRARY:
            return None
        scope, arguments = type_.scope, template_arguments(type_)
        root = scope.path.partition("::")[0]
        twins = [each for each in self.library.entities(scope.name) if each.namespace == root and each.detail.template]
        if not twins or not scope.parent or scope.parent.home.kind is not NAMESPACE:
            return None
        twin = self.instantiate(Found((Hit(twins[0]),)), arguments)
        found = self.member(twin, name) if isinstance(twin, Class) else None
        result = bare(self.declared_type(found.hits[0])) if isinstance(found, Found) else twin
        if result == twin or not any(mentions(result, bare(each)) for each in arguments[:2]):
            return None
        return Value(made_const(twin) if is_const(receiver.type) else twin, receiver.lvalue)

    def _opaque(self, value: Value, unit: Unit) -> Value:
        """What comes out of a type that cannot be looked into. An outside template likely holds its last argument."""
        type_ = self.complete(bare(value.type), unit)
        if isinstance(type_, Unknown):
            hint = bare(type_.hint) if type_.hint else None
            return Value(Unknown(hint=hint.target) if isinstance(hint, Pointer) else type_)
        if isinstance(type_, Class) and type_.scope.unit.file != LIBRARY:
            bases = [base for each in self.ancestors(type_) for base in self.bases(each) if isinstance(base, Foreign)]
            return self._opaque(Value(bases[0]), unit) if bases else Value(UNKNOWN)
        ours = [each for each in template_arguments(type_) if self._is_ours(each)]
        if ours and isinstance(type_, (Foreign, Incomplete)):
            return Value(Unknown(hint=ours[-1]))
        return Value(FOREIGN if isinstance(type_, (Foreign, Incomplete, Class)) else UNKNOWN)

    def _is_ours(self, type_: Meaning) -> bool:
        type_ = bare(type_)
        if isinstance(type_, Pointer):
            return self._is_ours(type_.target)
        if isinstance(type_, Class) and type_.scope.unit.file == LIBRARY:
            return any(map(self._is_ours, template_arguments(type_)))
        return isinstance(type_, (Class, Incomplete))

    def arrow(self, value: Value, unit: Unit) -> Value:
        for _ in range(_MOST_ARROWS):
            type_ = bare(value.type)
            if isinstance(type_, Pointer):
                return Value(type_.target)
            if (following := self.method(value, "operator->", unit)) is None:
                break
            value = following
        return self._opaque(value, unit)

    def dereferenced(self, value: Value, unit: Unit) -> Value:
        type_ = bare(value.type)
        if isinstance(type_, Pointer):
            return Value(type_.target)
        return (
            value if isinstance(type_, Function) else self.method(value, "operator*", unit) or self._opaque(value, unit)
        )

    def _subscripted(self, value: Value, arguments: Arguments, count: int, unit: Unit) -> Value:
        type_ = bare(value.type)
        if isinstance(type_, Pointer):
            return Value(type_.target)
        return self.method(value, "operator[]", unit, arguments, count) or self._opaque(value, unit)

    def _element(self, value: Value, unit: Unit) -> Value:
        type_ = bare(value.type)
        if isinstance(type_, Pointer):
            return Value(type_.target)
        iterator = self.method(value, "begin", unit)
        return self.dereferenced(iterator, unit) if iterator else self._opaque(value, unit)

    def _part(self, value: Value, position: int, unit: Unit) -> Value:
        """An element of an array, a tuple or an aggregate."""
        type_ = self.complete(bare(value.type), unit)
        if isinstance(type_, Pointer):
            return Value(type_.target)
        if not isinstance(type_, Class):
            return Value(FOREIGN if isinstance(type_, Foreign) else UNKNOWN)
        scope = type_.scope
        if scope.unit.file == LIBRARY:
            types = template_arguments(type_) if scope.name in ("pair", "tuple") else ()
            part = types[position] if position < len(types) else self._element(value, unit).type
        else:
            fields = [
                each for each in scope.unit.members(scope) if each.kind is Kind.FIELD and not each.flags & Flag.STATIC
            ]
            part = self.declared_type(Hit(fields[position], type_.bindings)) if position < len(fields) else UNKNOWN
        return value_of(made_const(part) if is_const(value.type) else part)

    def _unwrapped(self, value: Value, unit: Unit) -> Value:
        """What a macro such as `ASSIGN_OR_RETURN(auto x, Try())` takes out of a result."""
        arguments = template_arguments(bare(value.type))
        return value_of(arguments[0]) if arguments else value

    def called(self, value: Value, arguments: Arguments, count: int, unit: Unit) -> Value:
        type_ = bare(value.type)
        if isinstance(type_, Pointer):
            type_ = bare(type_.target)
        if isinstance(type_, Function):
            return value_of(type_.result, lvalue=False)
        outside = isinstance(type_, (Foreign, Incomplete))
        return self.method(value, "operator()", unit, arguments, count) or Value(FOREIGN if outside else UNKNOWN)

    def _arithmetic(self, operator: str, first: Value, operands: Sequence[Term], env: Env) -> Value:
        unit, name = env.scope.unit, f"operator{operator}"
        left, right = bare(first.type), bare(self.value(operands[-1], env).type)
        classes = [each for each in (left, right) if isinstance(each, (Class, Incomplete)) and not _is_enum(each)]
        if classes:
            if found := self.method(first, name, unit, self.arguments(operands[1:], env), len(operands) - 1):
                return found
            arguments = self.arguments(operands, env)
            free = self.by_arguments(name, self.lookup(name, env, Want.ANY, self.NEAR), arguments, unit)
            if isinstance(free, Found) and free.hits[0].entity.kind in FUNCTION_KINDS:
                return self.returned(self.choose(free, len(operands), arguments, unit), arguments, unit)
            return Value(classes[0], lvalue=False)
        if isinstance(left, Pointer) or isinstance(right, Pointer):
            pointer = left if isinstance(left, Pointer) else right
            return Value(Builtin("long") if type(left) is type(right) and len(operands) > 1 else pointer, lvalue=False)
        if vague := [each for each in (left, right) if isinstance(each, (Unknown, Foreign))]:
            return Value(FOREIGN if isinstance(vague[0], Foreign) else vague[0], lvalue=False)
        ranks = [_RANKS.index(each.name) for each in (left, right) if isinstance(each, Builtin) and each.name in _RANKS]
        return Value(Builtin(_RANKS[max(ranks)]) if ranks else INT, lvalue=False)


def _is_enum(type_: Meaning) -> bool:
    return isinstance(type_, Class) and type_.scope.kind is ENUM
