"""Python's rules for finding a name: in scopes, in modules, and in classes through their bases."""

from __future__ import annotations

import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from msgspec import Struct

from xrefd_indexer.languages.base import Trace
from xrefd_indexer.languages.python import generated, library
from xrefd_indexer.languages.python.memo import Recursion
from xrefd_indexer.languages.python.model import EVERY_ASSIGNMENT, VERSION, Assignment, Form, ScopeKind
from xrefd_indexer.languages.python.program import Program
from xrefd_indexer.languages.python.values import Class, Hint, Module, Outside, Place, Unknown, Value, Values
from xrefd_indexer.model import Symbol

_BUILTINS = frozenset(dir(builtins)) | {"__file__", "__path__", "xrange", "unicode", "basestring", "long", "raw_input"}


class Variable(Struct, frozen=True):
    """A name of a scope, and the numbers of those of its assignments that matter here. None is an import."""

    place: Place
    name: str
    reaching: tuple[int, ...]


Target = Variable | Module | Outside | Unknown | Symbol  # a `Symbol` is from a .proto file
Targets = tuple[Target, ...]


class Lineage(Struct, frozen=True):
    order: tuple[Place, ...]  # a class, then its bases in the workspace, in the order in which they are searched
    beyond: Outside | Unknown | None = None  # what it inherits from besides


class Lookup(ABC):
    """Answers one question, in one thread."""

    def __init__(self, program: Program, trace: Trace | None = None) -> None:
        self.program = program
        self.trace = trace
        self.step = Recursion({} if trace else program.memo).step

    @abstractmethod
    def evaluate(self, place: Place, expression: str) -> Values: ...

    def assignments(self, variable: Variable) -> list[Assignment]:
        every = self.program.scope(variable.place).names[variable.name]
        return [every[number] for number in variable.reaching]

    def name(self, start: Place, name: str, version: str) -> Targets:
        """A plain name. A class's scope is seen only from the class's own body."""
        if version:
            numbers = None if version == EVERY_ASSIGNMENT else map(int, version.split(VERSION)[1:])
            return self._assigned(start, name, numbers)
        later: Place | None = None
        in_body = True
        for place, scope in self.program.outward(start):
            if self.trace:
                self.trace(f"looking for {name} in {self.program.full_name(place)}")
            if name in scope.globals or scope.kind == ScopeKind.MODULE:
                break
            if name in scope.names and scope.kind != ScopeKind.CLASS:
                return self._assigned(place, name, None)
            if in_body and any(found.form != Form.ATTRIBUTE for found in scope.names.get(name, ())):
                if place != start:
                    return self._assigned(place, name, None)
                later = place
            in_body = in_body and scope.kind == ScopeKind.TYPE_PARAMETERS
        if found := self._global(start.file, name):
            return found
        if name in _BUILTINS:
            return (Outside(name),)
        if later:
            return self._assigned(later, name, None)
        return (Outside(name),) if self._imports_all_from_outside(start.file) else (Unknown(),)

    def _assigned(self, place: Place, name: str, numbers: Iterable[int] | None) -> Targets:
        """Follows the imports among some assignments of a name, or among all."""
        every = self.program.scope(place).names[name]
        chosen = range(len(every)) if numbers is None else list(numbers)
        own = tuple(number for number in chosen if every[number].form != Form.IMPORT)
        imports = [every[number].value for number in chosen if every[number].form == Form.IMPORT]
        found = [target for value in reversed(imports) for target in self._import(place.file, value)]
        return (*dict.fromkeys(found), Variable(place, name, own)) if own else tuple(dict.fromkeys(found))

    def _import(self, file: int, value: str) -> Targets:
        module, _, name = value.partition(" ")
        return self.imported(file, module[1:], name[1:]) if name else (self.module(file, module[1:]),)

    def module(self, file: int, name: str) -> Module | Outside:
        found = self.program.modules.resolve(name, file)
        if self.trace:
            self.trace(f"module {name} is {', '.join(found.stems) if found else 'outside the workspace'}")
        return found or Outside(name.rpartition(".")[2])

    def imported(self, file: int, module_name: str, name: str) -> Targets:
        """`from module import name`. What a module of the workspace lacks is taken to be generated."""
        module = self.module(file, module_name)
        if isinstance(module, Module) and file in module.files and (child := self.program.modules.child(module, name)):
            return (child,)
        return (isinstance(module, Module) and self._module_member(module, name)) or (Outside(name),)

    def module_attribute(self, module: Module, name: str) -> Targets:
        if found := self._module_member(module, name):
            return found
        closed = not module.files or name.startswith("__") or self._imports_all_from_outside(module.files[0])
        return (Outside(name),) if closed else (Unknown(),)

    def _module_member(self, module: Module, name: str) -> Targets:
        if module.proto is not None:
            symbol = generated.module_member(self.program.index, module.proto, name)
            return (symbol,) if symbol else ()
        for file in module.files:
            if found := self._global(file, name):
                return found
        child = self.program.modules.child(module, name)
        return (child,) if child else ()

    def _global(self, file: int, name: str) -> Targets:
        def find() -> Targets:
            if name in scope.names:
                return self._assigned(place, name, None)
            for module in self._star_imports(file):
                if isinstance(module, Module) and (found := self._exported(module, name)):
                    return found
            return ()

        place = Place(file, 0)
        scope = self.program.scope(place)
        return self.step(("global", file, name), (), find) if name in scope.names or scope.results else ()

    def _star_imports(self, file: int) -> list[Module | Outside]:
        return [self.module(file, value[1:]) for value in reversed(self.program.scope(Place(file, 0)).results)]

    def _exported(self, module: Module, name: str) -> Targets:
        exports = self.program.scope(Place(module.files[0], 0)).exports if module.files else None
        if exports is not None:
            return self._module_member(module, name) if name in exports else ()
        if name.startswith("_"):
            return ()
        return self._global(module.files[0], name) if module.files else self._module_member(module, name)

    def _imports_all_from_outside(self, file: int) -> bool:
        def find() -> bool:
            return any(
                isinstance(module, Outside) or (bool(module.files) and self._imports_all_from_outside(module.files[0]))
                for module in self._star_imports(file)
            )

        return self.step(("open", file), False, find)

    # Classes

    def bases(self, place: Place) -> list[Value]:
        scope = self.program.scope(place)
        return [base for written in scope.results for base in self.evaluate(Place(place.file, scope.parent), written)]

    def lineage(self, place: Place) -> Lineage:
        def linearise() -> Lineage:
            order: list[Place] = []
            beyond: set[Outside | Unknown | None] = set()
            for base in self.bases(place):
                if isinstance(base, Class):
                    inherited = self.lineage(base.place)
                    order += inherited.order
                    beyond.add(inherited.beyond)
                elif not isinstance(base, Outside | Hint):
                    beyond.add(Unknown())
                elif not (isinstance(base, Outside) and base.name in library.EMPTY_BASES):
                    beyond.add(Outside())
            last_seen = reversed(dict.fromkeys(reversed(order)))  # a shared base comes after all that derive from it
            worst = Unknown() if Unknown() in beyond else Outside() if Outside() in beyond else None
            return Lineage((place, *(base for base in last_seen if base != place)), worst)

        return self.step(("lineage", place), Lineage((place,)), linearise)

    def class_attribute(self, place: Place, name: str, *, skip: int = 0) -> Targets:
        lineage = self.lineage(place)
        if self.trace:
            self.trace(f"looking for {name} in {', '.join(map(self.program.full_name, lineage.order[skip:]))}")
        for owner in self.owners(lineage.order[skip:], name):
            return self._assigned(owner, name, None)
        if name.startswith("__") and name.endswith("__"):
            return (Outside(),)
        return (Unknown(),) if self.is_proxy(place) else (lineage.beyond or Unknown(),)

    def is_proxy(self, place: Place) -> bool:
        """Whether a class makes up the attributes that it lacks."""
        return bool(self.owners(self.lineage(place).order, "__getattr__"))

    def owners(self, classes: Sequence[Place], name: str) -> list[Place]:
        return [place for place in classes if name in self.program.scope(place).names]

    def home(self, variable: Variable) -> Place:
        """Where a name is declared. Assigning through `self` declares nothing that a base has already."""
        place, name = variable.place, variable.name
        if self.program.scope(place).kind != ScopeKind.CLASS:
            return place
        for place in self.owners(self.lineage(variable.place).order, name):
            if any(found.form != Form.ATTRIBUTE for found in self.program.scope(place).names[name]):
                break
        return place if self.program.own_assignments(place, name) else variable.place
