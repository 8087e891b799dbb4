"""The meaning of a term: which type it is, or which type its value has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.finding import Want, say
from xrefd_indexer.languages.cpp.binding.meanings import (
    BOOL,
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
    Listed,
    Meaning,
    Namespace,
    Pack,
    Pointer,
    Reference,
    Unknown,
    Value,
    bare,
    bound,
    is_const,
    made_const,
    parts,
    value_of,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.memo import Memo
from xrefd_indexer.languages.cpp.binding.resolution import Resolution
from xrefd_indexer.languages.cpp.binding.templates import paired
from xrefd_indexer.languages.cpp.binding.units import (
    FUNCTION_KINDS,
    TYPE_KINDS,
    Entity,
    Unit,
)
from xrefd_indexer.languages.cpp.terms import Flag, Term
from xrefd_indexer.model import Kind

_NAMES = (
    str,
    terms.TypeName,
    terms.TagName,
    terms.FixtureName,
    terms.MacroName,
    terms.Qualified,
    terms.Member,
    terms.Applied,
)


class Evaluation(Resolution):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._noted: Memo[tuple[int, Env], Meaning] = Memo()

    def callee(self, term: terms.Call, env: Env) -> Meaning:
        """What a call's name finds, narrowed to the functions that the call can mean."""
        return self._narrowed(term, env, self.arguments(term.arguments, env))

    def _narrowed(self, term: terms.Call, env: Env, arguments: Callable[[], Sequence[Meaning]]) -> Meaning:
        found = self.resolve(term.callee, env, called=True)
        name = term.callee.template if isinstance(term.callee, terms.Applied) else term.callee
        if isinstance(name, str):
            if isinstance(found, Found) and found.hits[0].entity.kind is Kind.METHOD:
                found = Found(found.hits, self.this(env), found.explicit, found.certain)
            elif term.arguments:
                found = self.by_arguments(name, found, arguments, env.scope.unit)
        if isinstance(found, Found) and found.hits[0].entity.kind in FUNCTION_KINDS:
            spread = any(isinstance(each, terms.Derived) and each.how == "..." for each in term.arguments)
            chosen = self.choose(found, len(term.arguments), arguments, env.scope.unit)
            macros = tuple(hit for hit in found.hits if hit.entity.kind is Kind.MACRO)
            if spread and len(found.hits) > 1:
                return Found((*chosen.hits, *(hit for hit in found.hits if hit not in chosen.hits)), certain=False)
            return Found((*chosen.hits, *macros), chosen.receiver, certain=chosen.certain) if macros else chosen
        return found

    def arguments(self, listed: Sequence[Term], env: Env) -> Callable[[], Sequence[Meaning]]:
        """They are worked out only if they are needed."""
        values: list[Meaning] = []

        def get() -> Sequence[Meaning]:
            if len(values) != len(listed):
                values[:] = [self.operand(term, env) for term in listed]
            return values

        return get

    def _call(self, term: terms.Call, env: Env) -> Meaning:
        arguments, unit = self.arguments(term.arguments, env), env.scope.unit
        found = self._narrowed(term, env, arguments)
        if isinstance(found, Found):
            entity = found.hits[0].entity
            if entity.kind in FUNCTION_KINDS:
                twin = found.receiver and self.library_twin(found.receiver, entity.name)
                plain = twin and self.method(twin, entity.name, unit, arguments, len(term.arguments))
                return plain or self.returned(found, arguments, unit)
            if entity.kind is Kind.MACRO and entity.flags & Flag.CALLABLE:
                names = [name for name in entity.detail.parameters if isinstance(name, str)]
                given = [self._macro_argument(argument, env) for argument in term.arguments]
                return self.evaluate(
                    entity.detail.type, Env(env.scope, entity.unit, tuple(zip(names, given, strict=False)))
                )
        callee = self.meaning(found, env)
        if isinstance(callee, Found):  # a macro has renamed a function
            return self.returned(self.choose(callee, len(term.arguments), arguments, unit), arguments, unit)
        if isinstance(callee, Value):
            return self.called(callee, arguments, len(term.arguments), unit)
        if isinstance(callee, Foreign):  # a function, a macro or a type. `cast<Node>(x)` likely gives a `Node`
            ours = [each for each in callee.arguments[:1] if isinstance(_pointee(each), (Class, Incomplete))]
            if (ours and callee.name[:1].islower() and "cast" in callee.name) or (ours and "Cast" in callee.name):
                return Value(Unknown(hint=ours[0]))
            return Value(callee, lvalue=False)
        return value_of(callee, lvalue=False)

    def _macro_argument(self, term: Term, env: Env) -> Meaning:
        """It may name another macro, for the first to call."""
        if isinstance(term, (str, terms.MacroName)):
            found = self.resolve(term, env, called=True)
            if isinstance(found, Found) and found.hits[0].entity.flags & Flag.CALLABLE:
                return found
        return self.evaluate(term, env)

    def evaluate(self, term: Term, env: Env) -> Meaning:
        if isinstance(term, _NAMES):
            return self.meaning(self.resolve(term, env), env)
        match term:
            case terms.ValueOf(type_):
                return value_of(self.type_of(type_, env))
            case terms.Derived(how, type_):
                return _derived(how, self.type_of(type_, env))
            case terms.Call():
                return self._call(term, env)
            case int():
                if (noted := self._noted.get((term, env))) is None:
                    noted = self._noted.put((term, env), self.evaluate(env.unit.note(term), env))
                return noted
            case terms.Builtin(name):
                return UNKNOWN if name == "auto" else _builtin(name)
            case terms.Parameter(name):
                return bound(env.bindings, name) or Unknown(name)
            case terms.TypeOf(value, decays):
                meaning = self.evaluate(value, env)
                meaning = self.as_value(meaning).type if isinstance(meaning, (Value, Found, Listed)) else meaning
                return bare(meaning) if decays else meaning
            case terms.Temporary(type_) | terms.Construction(type_):
                return value_of(self.type_of(type_, env), lvalue=False)
            case terms.Literal(text):
                return Value(INT if text.isdigit() else BOOL, lvalue=False, constant=text)
            case terms.Operation(operator, operands):
                return self.operation(operator, operands, env)
            case terms.This():
                this = self.this(env)
                return Value(Pointer(this.type), lvalue=False) if this else UNKNOWN
            case terms.InPlace(number):
                scope = env.unit.scope(number)
                return Class(scope, env.bindings) if scope.kind else Namespace(scope.path)
            case terms.Signature(result, parameters):
                return Function(self.type_of(result, env), self.type_list(parameters, env))
            case terms.Braces(items):
                return Listed(tuple(self.operand(item, env) for item in items))
            case terms.Argument():
                return self._expected(term, env)
        return UNKNOWN

    def _expected(self, term: terms.Argument, env: Env) -> Meaning:
        found = self.resolve(term.callee, env, called=True)
        if isinstance(found, Found) and found.hits[0].entity.kind in FUNCTION_KINDS:
            hits = list(found.hits)
        else:
            type_ = self.complete(bare(self.as_type(self.meaning(found, env))), env.scope.unit)
            if not (hits := self.constructors(type_)):
                return type_ if isinstance(type_, Foreign) else UNKNOWN
        types = [self.parameter_types(hit) for hit in hits if hit.entity.detail.required <= term.count]
        expected = [bare(each[term.position]) for each in types if len(each) >= term.count]
        return next((each for each in expected if isinstance(each, (Class, Incomplete))), next(iter(expected), UNKNOWN))

    def meaning(self, found: Meaning, env: Env) -> Meaning:
        """The type or value that some declarations stand for. Functions stay as they are."""
        if type(found) is not Found:
            return found
        hit = found.hits[0]
        entity = hit.entity
        kind = entity.kind
        meaning: Meaning
        if kind in TYPE_KINDS:
            meaning = self.named_type(found) if found.explicit is None else self.instantiate(found, found.explicit)
            return meaning if found.certain else Unknown(hint=meaning)
        if kind in FUNCTION_KINDS:
            return found
        if kind is Kind.MACRO:
            return UNKNOWN if entity.flags & Flag.CALLABLE else self._macro_value(entity, env)
        if kind is Kind.IMPORT:
            target = self.imported(hit)
            return Foreign(entity.name, found.explicit or ()) if isinstance(target, Foreign) else UNKNOWN
        if kind is Kind.ENUMERATOR:
            return Value(self.declared_type(hit), lvalue=False, constant=entity.name)
        if found.explicit is not None:
            hit = Hit(entity, (*paired(entity.detail.template, found.explicit), *hit.bindings))
        type_ = self.declared_type(hit)
        if found.receiver is not None and is_const(found.receiver.type):
            type_ = made_const(type_)
        elif found.receiver is None and kind is Kind.FIELD and (this := self.this(env)) and is_const(this.type):
            type_ = type_ if entity.flags & (Flag.STATIC | Flag.MUTABLE) else made_const(type_)
        return value_of(type_) if found.certain else Value(Unknown(hint=type_))

    def _macro_value(self, macro: Entity, env: Env) -> Meaning:
        body = macro.detail.type
        if isinstance(body, terms.MacroName) and body.name == macro.name:  # `#define X X`
            return self.meaning(self.lookup(macro.name, env, Want.ANY), env)
        return self.evaluate(body, Env(env.scope, macro.unit))

    def type_of(self, term: Term, env: Env) -> Meaning:
        return self.as_type(self.evaluate(term, env))

    def value(self, term: Term, env: Env) -> Value:
        return self.as_value(self.evaluate(term, env))

    def operand(self, term: Term, env: Env) -> Meaning:
        meaning = self.evaluate(term, env)
        return meaning if isinstance(meaning, Listed) else self.as_value(meaning, receiver=False)

    def is_constructed(self, entity: Entity) -> bool:
        """Whether `Foo foo(bar);` declares a variable, since `bar` is a value. The extractor cannot tell."""
        first = entity.detail.parameters[0] if entity.kind is Kind.FUNCTION and entity.detail.parameters else None
        if (
            entity.declaration.defines
            or entity.flags & Flag.C
            or not entity.unit.is_source
            or not isinstance(first, (terms.TypeName, terms.Qualified))
        ):
            return False
        return isinstance(self.evaluate(first, Env(entity.scope, entity.unit)), Value)

    def as_value(self, meaning: Meaning, *, receiver: bool = True) -> Value:
        if type(meaning) is Value:
            return meaning
        if isinstance(meaning, Found):
            hit = meaning.hits[0]
            types = self.parameter_types(hit)
            vague = receiver and types and all(isinstance(each, (Unknown, Foreign)) for each in types)
            if vague or self.is_constructed(hit.entity):
                return value_of(self.declared_type(hit))
            return Value(Function(self.declared_type(hit), types) if len(meaning.hits) == 1 else UNKNOWN)
        if isinstance(meaning, Foreign):
            return Value(NULLPTR if meaning.name == "NULL" else FOREIGN)
        return Value(meaning if isinstance(meaning, Unknown) else UNKNOWN)

    def by_arguments(
        self, name: str, found: Meaning, arguments: Callable[[], Sequence[Meaning]], unit: Unit
    ) -> Meaning:
        """Add the functions that argument-dependent lookup finds."""
        hits = found.hits if isinstance(found, Found) else ()
        if hits and hits[0].entity.kind is not Kind.FUNCTION:
            return found
        table = self.table(name, unit).namespaces
        others = table.keys() - {hit.entity.namespace for hit in hits}
        if not others:
            return found
        associated = {
            path for value in arguments() if isinstance(value, Value) for path in self._associated(value.type, unit)
        }
        added = self.found([e for path in sorted(others & associated) for e in table[path]], (), Want.ANY, unit)
        if isinstance(added, Found) and added.hits[0].entity.kind is Kind.FUNCTION:
            say(lambda: f"the arguments add {name} in {', '.join(sorted(others & associated))}")
            explicit = (
                found.explicit
                if isinstance(found, Found)
                else found.arguments or None
                if isinstance(found, Foreign)
                else None
            )
            return Found(tuple(dict.fromkeys((*hits, *added.hits))), None, explicit)
        vague = any(isinstance(value, Value) and isinstance(bare(value.type), Unknown) for value in arguments())
        return (
            Unknown(name)
            if not hits and vague and any(e.kind is Kind.FUNCTION for p in others for e in table[p])
            else found
        )

    def _associated(self, type_: Meaning, unit: Unit) -> set[str]:
        type_ = self.complete(type_, unit)
        paths = {each.scope.path for each in self.ancestors(type_)} if isinstance(type_, Class) else set()
        if isinstance(type_, Incomplete) and isinstance(type_.owner, str):
            paths.add(type_.owner)
        return paths.union(*(self._associated(part, unit) for part in parts(type_)))


@cache
def _builtin(name: str) -> Builtin:
    return Builtin({"_Bool": "bool", "signed": "int", "unsigned": "unsigned int"}.get(name, name))


def _pointee(type_: Meaning) -> Meaning:
    type_ = bare(type_)
    return bare(type_.target) if isinstance(type_, Pointer) else type_


def _derived(how: str, type_: Meaning) -> Meaning:
    if how == "const":
        return made_const(type_)
    if how == "...":
        return type_ if isinstance(type_, Pack) else Pack((type_,))
    if isinstance(type_, Pack):
        return type_
    if how[0] == "&":
        if isinstance(type_, Reference):
            return Reference(type_.target, type_.rvalue and how == "&&")
        return Reference(type_, how == "&&")
    return Pointer(type_.target if isinstance(type_, Reference) else type_, how == "[]")
