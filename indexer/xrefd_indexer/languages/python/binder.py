"""Binds the names of Python files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from textwrap import dedent
from typing import TypeVar

from pyroaring import FrozenBitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.languages import PROTO
from xrefd_indexer.languages.base import Binder, Files, Index, Trace
from xrefd_indexer.languages.comments import comment_above
from xrefd_indexer.languages.paths import distance
from xrefd_indexer.languages.python.evaluator import Evaluator
from xrefd_indexer.languages.python.lexical import docstring, header
from xrefd_indexer.languages.python.lookup import Target, Targets, Variable
from xrefd_indexer.languages.python.memo import TooDeep
from xrefd_indexer.languages.python.model import DEFINING, PYTHON, SHARED, Context, Form, Op, ScopeKind, Use, last_name
from xrefd_indexer.languages.python.program import Name, Program
from xrefd_indexer.languages.python.values import (
    ANYTHING,
    Class,
    Container,
    Function,
    Generated,
    Instance,
    Module,
    Outside,
    Place,
    Unknown,
    Value,
    Values,
)
from xrefd_indexer.model import (
    CALLABLES,
    DECLARING,
    UNKNOWN,
    Binding,
    Declaration,
    Description,
    Kind,
    Occurrence,
    Reference,
    Role,
    Site,
    Symbol,
)

T = TypeVar("T")
_MAX_GUESSES = 8
_FILES_WORTH_ONE = 300  # searching so many files' text costs about as much as binding all of one
_MEMBERS = frozenset({Kind.FIELD, Kind.METHOD, Kind.CONSTRUCTOR})


class PythonBinder(Binder):
    language = PYTHON

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._program = Program(index)

    def _ask(self, question: Callable[[Evaluator], T], otherwise: T, trace: Trace | None = None) -> T:
        try:
            self._program.bound_memory()
            return question(Evaluator(self._program, trace))
        except TooDeep:
            if trace:
                trace("gave up: the chain of names is too long")
            return otherwise

    # Binding

    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        def find(evaluator: Evaluator) -> Binding:
            targets = self._targets(evaluator, file, occurrence)
            symbols = dict.fromkeys(symbol for target in targets if (symbol := self._symbol(evaluator, target)))
            return Binding(tuple(symbols), bool(targets) and Unknown() not in targets)

        return self._ask(find, UNKNOWN, trace)

    def _targets(self, evaluator: Evaluator, file: int, occurrence: Occurrence) -> Targets:
        name, context = occurrence.name, Context.of(occurrence)
        place = Place(file, context.scope)
        match context.use:
            case Use.NAME:
                return evaluator.name(place, name, context.subject.partition(" ")[0])
            case Use.MODULE:
                return (evaluator.module(file, context.subject),)
            case Use.IMPORTED:
                return evaluator.imported(file, context.subject[1:], name)
        subjects = evaluator.evaluate(place, context.subject) or ANYTHING
        if evaluator.trace:
            evaluator.trace(f"{'receiver' if context.use == Use.MEMBER else 'callee'}: {self._spell(subjects)}")
        find = evaluator.members if context.use == Use.MEMBER else evaluator.parameters
        return tuple(target for subject in subjects for target in find(subject, name))

    def _symbol(self, evaluator: Evaluator, target: Target) -> Symbol | None:
        if isinstance(target, Variable):
            reaching = evaluator.assignments(target)
            is_local = self._program.scope(target.place).kind not in SHARED
            if not is_local and len(reaching) == len(self._program.own_assignments(target.place, target.name)):
                reaching = [found for found in reaching if found.form in DEFINING] or reaching[:1]
            sites = [Site(target.place.file, assignment.offset) for assignment in reaching]
            return self._program.name(evaluator.home(target), target.name, sites)
        if isinstance(target, Module):
            return self._program.module(target)
        return target if isinstance(target, Symbol) else None

    def sites(self, symbol: Symbol, asker: int) -> list[Site]:
        """The assignments that reach the use are the definitions. The first of all, and a stub's, are declarations."""
        if not isinstance(symbol, Name):
            return [symbol.site]
        definitions = symbol.reaching or [symbol.site]
        others = [symbol.site]
        for file in self._program.modules.of_file(symbol.site.file).files:
            if file != symbol.site.file:
                twins = self.index.declarations(file).named(symbol.name)
                sites = [Site(file, twin.offset) for twin in twins if symbol in self.declared_at(file, twin.offset)]
                if sites and self.index.path(symbol.site.file).lower().endswith(".pyi"):
                    definitions, sites = sites, definitions
                others += sites
        declarations = [
            Site(site.file, site.offset, False) for site in dict.fromkeys(others) if site not in definitions
        ]
        return definitions + declarations

    # Unknown receivers

    def guesses(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        context, index, origin = Context.of(occurrence), self.index, self.index.path(file)
        name = last_name(context.subject) if context.use == Use.KEYWORD else occurrence.name
        if not name.isidentifier():
            return []
        files = index.files(PYTHON)
        declaring = index.declaring(name, files, members=True) | index.declaring(name, files)
        hint = last_name(context.subject.removesuffix(f" {Op.CALL}")).replace("_", "").lower()
        text = index.text(file)

        def likelihood(entry: tuple[int, Declaration]) -> tuple[object, ...]:
            other, owner = entry[0], entry[1].container.rpartition(".")[2]
            named = bool(owner) and owner in text
            return other != file, not owner.lower().endswith(hint), not named, distance(index.path(other), origin)

        candidates = [(other, found) for other in declaring for found in index.declarations(other).named(name)]
        guessed: dict[Symbol, None] = {}
        for other, declaration in sorted(candidates, key=likelihood):
            for symbol in self.declared_at(other, declaration.offset):
                meant = self._keyword_of(symbol, occurrence.name) if context.use == Use.KEYWORD else [symbol]
                guessed.update((it, None) for it in meant if self.could_be(file, occurrence, it))
            if len(guessed) >= _MAX_GUESSES:
                break
        return list(guessed)

    def _keyword_of(self, callee: Symbol, name: str) -> list[Symbol]:
        def find(evaluator: Evaluator) -> list[Symbol]:
            targets = [
                target for value in self._declared(evaluator, callee) for target in evaluator.parameters(value, name)
            ]
            return [symbol for target in targets if (symbol := self._symbol(evaluator, target))]

        return self._ask(find, [])

    def could_be(self, file: int, occurrence: Occurrence, symbol: Symbol) -> bool:
        context = Context.of(occurrence)
        if not isinstance(symbol, Name):
            return False
        scope = self._program.scope(symbol.place)
        if context.use == Use.KEYWORD:
            callee = self._program.scope(Place(symbol.place.file, scope.parent)) if scope.name == "__init__" else scope
            return symbol.kind is Kind.PARAMETER and callee.name == last_name(context.subject)
        if context.use != Use.MEMBER:
            return False
        receivers = self._subjects(file, context)
        if scope.kind == ScopeKind.MODULE:
            return any(isinstance(receiver, Module) for receiver in receivers) or (
                Unknown() in receivers and self._is_in_module(symbol, last_name(context.subject), occurrence.name)
            )
        return scope.kind == ScopeKind.CLASS and any(self._could_be_of(it, symbol.place) for it in receivers)

    def _is_in_module(self, symbol: Symbol, module_name: str, name: str) -> bool:
        """Whether some module of a name has a symbol as a member."""

        def find(evaluator: Evaluator) -> bool:
            modules = self._program.modules.named(module_name)
            targets = [target for module in modules for target in evaluator.module_attribute(module, name)]
            return any(self._symbol(evaluator, target) == symbol for target in targets)

        return self._ask(find, False)

    def _subjects(self, file: int, context: Context) -> Values:
        return self._ask(lambda it: it.evaluate(Place(file, context.scope), context.subject), ()) or ANYTHING

    def _could_be_of(self, receiver: Value, owner: Place) -> bool:
        """Whether a receiver that lacks a member could have it from a class all the same."""
        if isinstance(receiver, Instance | Class) and not receiver.own:
            place = receiver.place
            unread = self._ask(lambda it: it.is_proxy(place) or it.lineage(place).beyond == Unknown(), True)
            return unread or place in self._ancestry(owner)
        return not isinstance(receiver, Module | Outside | Container | Generated)

    def _ancestry(self, place: Place) -> tuple[Place, ...]:
        return self._ask(lambda evaluator: evaluator.lineage(place).order, (place,))

    # References

    def reach(self, symbol: Symbol) -> Files:
        if isinstance(symbol, Name) and symbol.place.scope:
            scope = self._program.scope(symbol.place)
            if scope.kind != ScopeKind.CLASS and scope.names[symbol.name][0].form != Form.PARAMETER:
                return FrozenBitMap([symbol.site.file])
        return self.index.files(PYTHON)

    def references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        """Those by the names that imports give it too. A member is possibly meant wherever one that it overrides is."""
        files, overridden = within & self.reach(symbol), self._overridden(symbol)
        importable = not isinstance(symbol, Name) or symbol.place.scope == 0
        for name in self._spellings(symbol, files) if importable else [symbol.name]:
            for file, occurrence, binding in self.bound(name, files):
                if symbol in binding.symbols:
                    yield Reference(file, occurrence.offset, occurrence.role, binding.certain)
                elif self._possibly(file, occurrence, binding, symbol, overridden):
                    yield Reference(file, occurrence.offset, occurrence.role, certain=False)
        constructs = isinstance(symbol, Name) and symbol.kind is Kind.CONSTRUCTOR and symbol.place
        if constructs and (owner := self._program.definition(constructs)):
            yield from (found for found in self.references(owner, within) if found.role is Role.CALL)

    def foreign_references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        return self.references(symbol, within) if symbol.language == PROTO else iter(())

    def _possibly(
        self, file: int, occurrence: Occurrence, binding: Binding, symbol: Symbol, overridden: set[Symbol]
    ) -> bool:
        if not binding.symbols:
            return not binding.certain and self.could_be(file, occurrence, symbol)
        if not isinstance(symbol, Name) or overridden.isdisjoint(binding.symbols):
            return False
        context = Context.of(occurrence)
        receivers = self._subjects(file, context) if context.use == Use.MEMBER else ()
        open_ended = [it for it in receivers if isinstance(it, Instance) or (isinstance(it, Class) and it.own)]
        return any(receiver.place in self._ancestry(symbol.place) for receiver in open_ended)

    def _spellings(self, symbol: Symbol, within: Files) -> list[str]:
        """A symbol's name, and those that `import ... as` gives it, directly or through one another."""
        index, names = self.index, [symbol.name]
        for name in names:
            importers = index.mentioning(name, index.files(PYTHON))
            if len(within) == 1 and len(importers) > _FILES_WORTH_ONE:
                return list({symbol.name, *self._spellings_in(within[0], symbol)})
            renaming = re.compile(rf"{re.escape(name)}[\s\\]+as[\s\\]+(\w+)")
            for file in importers:
                checkpoint()
                for match in renaming.finditer(index.text(file)):
                    if match[1] not in names and symbol in self.declared_at(file, match.start(1)):
                        names.append(match[1])
        return names

    def _spellings_in(self, file: int, symbol: Symbol) -> Iterator[str]:
        uses = {(it.name, it.context): it for it in self.index.occurrences(file) if it.role not in DECLARING}
        return (it.name for it in uses.values() if symbol in self.bind(file, it).symbols)

    def _overridden(self, symbol: Symbol) -> set[Symbol]:
        if not isinstance(symbol, Name) or symbol.kind not in (Kind.METHOD, Kind.FIELD):
            return set()
        bases = self._ancestry(symbol.place)[1:]
        owners = [base for base in bases if self._program.own_assignments(base, symbol.name)]
        return {self._program.name(owner, symbol.name) for owner in owners}

    # Types

    def _declared(self, evaluator: Evaluator, symbol: Symbol) -> Values:
        if not isinstance(symbol, Name):
            return ()
        every = self._program.scope(symbol.place).names[symbol.name]
        numbers = [number for number, found in enumerate(every) if found.form != Form.IMPORT]
        reaching = [number for number in numbers if Site(symbol.place.file, every[number].offset) in symbol.reaching]
        return evaluator.values(Variable(symbol.place, symbol.name, tuple(reaching or numbers)))

    def types_of(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        def find(evaluator: Evaluator) -> list[Value]:
            values = [it for target in self._targets(evaluator, file, occurrence) for it in evaluator.values(target)]
            return [it for v in values for it in (evaluator.results(v) if isinstance(v, Function) else (v,))]

        return list(dict.fromkeys(self._classes(self._ask(find, []))))

    def _classes(self, values: Iterable[Value]) -> Iterator[Symbol]:
        for value in values:
            if isinstance(value, Container):
                yield from self._classes(value.items)
            elif isinstance(value, Generated):
                yield value.symbol
            elif isinstance(value, Instance | Class) and (symbol := self._program.definition(value.place)):
                yield symbol

    def supertypes(self, symbol: Symbol) -> list[Symbol]:
        def find(evaluator: Evaluator) -> list[Value]:
            classes = [value for value in self._declared(evaluator, symbol) if isinstance(value, Class)]
            return [base for value in classes for base in evaluator.bases(value.place) if isinstance(base, Class)]

        return list(dict.fromkeys(self._classes(self._ask(find, []))))

    def overriders(self, symbol: Symbol) -> list[Symbol]:
        if symbol.kind not in _MEMBERS or not isinstance(symbol, Name):
            return []
        program, found = self._program, []
        for file in self.index.declaring(symbol.name, self.index.files(PYTHON), members=True):
            checkpoint()
            for place in program.classes(file):
                own = [it for it in program.own_assignments(place, symbol.name) if it.form != Form.ATTRIBUTE]
                if own and symbol.place in self._ancestry(place)[1:]:
                    found.append(program.name(place, symbol.name))
        return list(dict.fromkeys(found))

    def describe(self, symbol: Symbol) -> Description:
        site = symbol.reaching[0] if isinstance(symbol, Name) and symbol.reaching else symbol.site
        text = self.index.text(site.file)
        if not isinstance(symbol, Name):
            return Description(
                f"module {'.'.join(filter(None, (symbol.container, symbol.name)))}", "", docstring(text, 0)
            )
        line = header(text, site.offset)
        written, comment = dedent(text[line.start : line.stop]).strip(), comment_above(text, site.offset, "#")
        if symbol.kind is Kind.CLASS or symbol.kind in CALLABLES:
            return Description(written.removesuffix(":"), "", docstring(text, line.stop) or comment)
        values = self._ask(lambda evaluator: self._declared(evaluator, symbol), ANYTHING)
        known = tuple(value for value in values if isinstance(value, Instance | Generated))
        if symbol.kind is Kind.PARAMETER and site == symbol.site:
            return Description(
                f"{symbol.name} (argument of {self._program.qualified(symbol.place)})", self._spell(known)
            )
        return Description(written, self._spell(known), comment)

    def _spell(self, values: Values) -> str:
        def spell(value: Value) -> str:
            match value:
                case Instance(place) | Function(place):
                    return self._program.qualified(place)
                case Class(place):
                    return f"type[{self._program.qualified(place)}]"
                case Module(stems):
                    return f"module {stems[0]}"
                case Generated(symbol):
                    return symbol.name
            return type(value).__name__.lower()

        return " | ".join(dict.fromkeys(map(spell, values)))
