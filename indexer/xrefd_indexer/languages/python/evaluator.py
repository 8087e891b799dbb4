"""Evaluates stored expressions, as far as annotations, constructors and return statements tell."""

from __future__ import annotations

from collections.abc import Callable

from xrefd_indexer.languages.python import generated, library
from xrefd_indexer.languages.python.lookup import Lookup, Target, Targets, Variable
from xrefd_indexer.languages.python.model import DEFINING, VERSION, Form, Op, ScopeKind, Trait
from xrefd_indexer.languages.python.values import (
    ANYTHING,
    EXTERNAL,
    Class,
    Container,
    Function,
    Generated,
    Instance,
    Module,
    Outside,
    Place,
    Producer,
    Super,
    Unknown,
    Value,
    Values,
    tuple_of,
    union,
)
from xrefd_indexer.model import Symbol

_CONSTANTS = {Op.UNKNOWN: ANYTHING, Op.LITERAL: EXTERNAL, Op.NONE: ()}


def _each(values: Values, operation: Callable[[Value], Values]) -> Values:
    return union([operation(value) for value in values or ANYTHING])


def _pop(stack: list[Values], count: int) -> list[Values]:
    return [stack.pop() for _ in range(count)][::-1]


class Evaluator(Lookup):
    def evaluate(self, place: Place, expression: str) -> Values:
        if expression in _CONSTANTS:
            return _CONSTANTS[expression]
        return self.step((place, expression), (), lambda: self._run(place, expression))

    def _run(self, place: Place, expression: str) -> Values:
        stack: list[Values] = []
        for token in expression.split(" "):
            op, operand = token[:1], token[1:]
            number = int(operand) if operand.isdecimal() and len(operand) < 10 else None
            match op:
                case Op.WITHIN:
                    place = Place(place.file, int(operand))
                    continue
                case Op.UNKNOWN | Op.LITERAL | Op.NONE:
                    values = _CONSTANTS[op]
                case Op.MODULE:
                    values = (self.module(place.file, operand),)
                case Op.SCOPE:
                    inner = Place(place.file, int(operand))
                    values = (Class(inner) if self.program.scope(inner).kind == ScopeKind.CLASS else Function(inner),)
                case Op.SELF:
                    values = (Instance(Place(place.file, int(operand)), own=True),)
                case Op.ATTRIBUTE:
                    values = union([self.attribute(receiver, operand) for receiver in stack.pop() or ANYTHING])
                case Op.CALL:
                    arguments = _pop(stack, number or 0)
                    values = union([self._call(callee, arguments, place) for callee in stack.pop() or ANYTHING])
                case Op.SPECIALISE:
                    arguments = _pop(stack, number or 0)
                    values = union([self._specialise(generic, arguments) for generic in stack.pop() or ANYTHING])
                case Op.ITEM:
                    values = union([self._item(container, number) for container in stack.pop() or ANYTHING])
                case Op.ITERATE:
                    values = self._iterate(stack.pop(), number)
                case Op.ENTER:
                    values = _each(stack.pop(), self._enter)
                case Op.INSTANCE:
                    values = self._instances(stack.pop(), place)
                case Op.CLASS:
                    values = library.classes(stack.pop())
                case Op.NARROW:
                    values = library.instances(_pop(stack, 2)[1])
                case Op.EITHER:
                    values = union(_pop(stack, 2))
                case Op.LIST:
                    values = (Container(union([stack.pop()])),)
                case Op.TUPLE:
                    values = tuple_of(_pop(stack, number or 0))
                case Op.DICT:
                    values = (Container(union([stack.pop()]), union([stack.pop()])),)
                case _:
                    name, mark, version = token.partition(VERSION)
                    values = union([self.values(target) for target in self.name(place, name, mark + version)])
            stack.append(values)
        return stack[-1]

    def values(self, target: Target) -> Values:
        if isinstance(target, Symbol):
            return generated.value_of(self.program.index, target)
        if not isinstance(target, Variable):
            return (target,)
        place, reaching = target.place, self.assignments(target)
        values = union([self.evaluate(place, assignment.value) for assignment in reaching])
        if values and Unknown() not in values:
            return values
        # An annotation holds for every assignment, and a decorator applied by hand leaves a function what it was.
        for assignment in self.program.own_assignments(place, target.name):
            if assignment.value.endswith(Op.INSTANCE) or assignment.form in DEFINING:
                return union([tuple(v for v in values if v != Unknown()), self.evaluate(place, assignment.value)])
        return values

    def members(self, receiver: Value, name: str) -> Targets:
        match receiver:
            case Module():
                return self.module_attribute(receiver, name)
            case Class(place) | Instance(place):
                return self.class_attribute(place, name)
            case Super(place):
                return self.class_attribute(place, name, skip=1)
            case Generated(symbol):
                return (generated.member(self.program.index, symbol, name) or Outside(),)
            case Outside():
                return (Outside(name),)
            case Function():
                return (Outside(),) if name.startswith("__") else (Unknown(),)  # a decorator may have replaced it
            case Unknown():
                return (receiver,)
        return (Outside(),)

    def attribute(self, receiver: Value, name: str) -> Values:
        if isinstance(receiver, Container):
            return library.method(receiver, name)
        if isinstance(receiver, Generated) and name == "FromString":
            return (Producer((receiver,)),)
        if isinstance(receiver, Instance) and name == "__class__":
            return library.classes((receiver,))
        values = union([self.values(target) for target in self.members(receiver, name)])
        if isinstance(receiver, Module) and any(isinstance(it, Instance) and self.is_proxy(it.place) for it in values):
            child = self.program.modules.child(receiver, name)  # that a lazy loader stands in for
            return (child,) if child else values
        if not isinstance(receiver, Instance | Class | Super):
            return values
        instance = Instance(receiver.place, isinstance(receiver, Super) or receiver.own)
        return union([self._bound(value, receiver, instance) for value in values])

    def _bound(self, member: Value, receiver: Value, instance: Instance) -> Values:
        if isinstance(member, Instance | Class) and member.own:
            return (type(member)(member.place),)
        if not isinstance(member, Function):
            return (member,)
        method = Function(member.place, member.receiver or instance)
        if Trait.PROPERTY in self.program.scope(member.place).traits:
            return EXTERNAL if isinstance(receiver, Class) else self.results(method)
        return (method,)

    def results(self, function: Function) -> Values:
        scope = self.program.scope(function.place)
        values = union([self.evaluate(function.place, result) for result in scope.results])
        if receiver := function.receiver:
            values = tuple(
                type(value)(receiver.place, receiver.own)
                if isinstance(value, Instance | Class) and value.own
                else value
                for value in values
            )
        return (Container(values),) if Trait.GENERATOR in scope.traits else values

    def _call(self, callee: Value, arguments: list[Values], place: Place) -> Values:
        match callee:
            case Class(_, own):
                return (Instance(callee.place, own),)
            case Function():
                return self.results(callee)
            case Instance():
                return self._special(callee, "__call__")
            case Producer(results):
                return results
            case Generated():
                return (callee,)
            case Outside("super") if not arguments:
                owner = self._enclosing_class(place)
                return (Super(owner),) if owner else ANYTHING
            case Outside(name):
                return library.call(name, arguments, [self._iterate(argument, None) for argument in arguments])
        return ANYTHING

    def _special(self, instance: Instance, method: str) -> Values:
        """What a special method returns."""

        def find() -> Values:
            found = self.attribute(instance, method)
            return _each(found, lambda value: self.results(value) if isinstance(value, Function) else ANYTHING)

        return self.step((instance, method), (), find)

    def _item(self, container: Value, position: int | None) -> Values:
        if isinstance(container, Instance):
            return self._special(container, "__getitem__")
        return library.item(container, position)

    def _specialise(self, generic: Value, arguments: list[Values]) -> Values:
        return self._item(generic, None) if isinstance(generic, Instance) else library.specialise(generic, arguments)

    def _iterate(self, containers: Values, position: int | None) -> Values:
        def items(iterator: Value) -> Values:
            if isinstance(iterator, Instance):
                return self._special(iterator, "__next__")
            return library.iterate(iterator, position)

        iterators = _each(containers, lambda it: self._special(it, "__iter__") if isinstance(it, Instance) else (it,))
        return _each(iterators, items)

    def _enter(self, manager: Value) -> Values:
        if isinstance(manager, Container):  # a generator made into a context manager
            return manager.items
        if not isinstance(manager, Instance):
            return EXTERNAL if isinstance(manager, Outside) else ANYTHING
        for method in ("__enter__", "__aenter__"):
            if isinstance(next(iter(self.members(manager, method)), None), Variable):
                return self._special(manager, method)
        return (manager,)

    def _instances(self, hints: Values, place: Place) -> Values:
        owner = self._enclosing_class(place) if Outside("Self") in hints else None
        return library.instances(
            tuple(Class(owner, True) if owner and hint == Outside("Self") else hint for hint in hints)
        )

    def _enclosing_class(self, place: Place) -> Place | None:
        return next((outer for outer, scope in self.program.outward(place) if scope.kind == ScopeKind.CLASS), None)

    # Keyword arguments

    def parameters(self, callee: Value, name: str) -> Targets:
        """What a keyword argument names."""
        match callee:
            case Function(place):
                return self._parameter(place, name) or (Outside(),)
            case Class(place):
                return self._constructor_parameter(place, name)
            case Instance():
                methods = self.attribute(callee, "__call__")
                return tuple(t for m in methods if not isinstance(m, Instance) for t in self.parameters(m, name))
            case Generated():
                return self.members(callee, name)
            case Unknown():
                return (callee,)
        return (Outside(),)

    def _parameter(self, function: Place, name: str) -> Targets:
        assignments = self.program.scope(function).names.get(name)
        return (Variable(function, name, (0,)),) if assignments and assignments[0].form == Form.PARAMETER else ()

    def _constructor_parameter(self, place: Place, name: str) -> Targets:
        """One that a constructor lacks is passed on to its base's. A class with no constructor takes its fields."""
        for owner in self.lineage(place).order:
            names = self.program.scope(owner).names
            constructors = [found for method in ("__init__", "__new__") for found in names.get(method, ())]
            for constructor in reversed(constructors):
                for function in self.evaluate(owner, constructor.value) if constructor.form != Form.IMPORT else ():
                    if isinstance(function, Function) and (found := self._parameter(function.place, name)):
                        return found
            if not constructors and name in names and names[name][0].form == Form.VARIABLE:
                return (Variable(owner, name, (0,)),)
        return (Outside(),)
