"""Where a declaration is written, when a macro has made it."""

from __future__ import annotations

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp.binding.evaluation import Evaluation
from xrefd_indexer.languages.cpp.binding.meanings import (
    Env,
)  # fmt: skip
from xrefd_indexer.languages.cpp.binding.units import (
    MACRO,
    Entity,
    Scope,
    Unit,
    is_fragment,
)
from xrefd_indexer.languages.cpp.binding.visibility import Range
from xrefd_indexer.languages.cpp.reading.lexing import blank_prose
from xrefd_indexer.languages.cpp.reading.shapes import Form, parse_macro, shape_of
from xrefd_indexer.languages.cpp.terms import Flag
from xrefd_indexer.model import DECLARING, Site
from xrefd_indexer.text import WORD

_MOST_MACROS = 30


class Origins(Evaluation):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._made: dict[Scope, dict[str, list[Entity]]] = {}

    def site(self, entity: Entity) -> Site:
        """Where a declaration's name is written. For one that a macro made, that may be in the macro."""
        declaration = entity.declaration
        if self.is_constructed(entity):
            return Site(entity.unit.file, declaration.offset)
        if entity.detail.macro and not entity.flags & Flag.PASTED and (place := self._spelt(entity)):
            return Site(*place, declaration.defines)
        return entity.spelt or Site(entity.unit.file, declaration.offset, declaration.defines)

    def _spelt(self, entity: Entity) -> tuple[int, int] | None:
        """Search the macro that made a declaration, then those that it calls, for the name or the stem it came from."""
        macros = self._definitions_of(entity.detail.macro, entity.unit)
        stem: tuple[int, int, int] | None = None
        for macro in macros:  # it grows meanwhile
            text, declaration = self.index.text(macro.unit.file), macro.declaration
            occurrences = self.index.occurrences(macro.unit.file)
            start = declaration.offset + len(macro.name)
            exact = [each for each in occurrences.named(entity.name) if start < each.offset < declaration.end]
            if exact:
                return macro.unit.file, min(exact, key=lambda each: (each.role not in DECLARING, each.offset)).offset
            for word in WORD.finditer(text, start, declaration.end):
                name = word[0]
                if len(name) > (stem[0] if stem else 0) and (
                    entity.name.endswith(name) or entity.name.startswith(name)
                ):
                    if (
                        text[word.start() - 1 : word.start()] in "(, "
                        and "##" not in text[word.start() - 4 : word.end() + 4]
                        and name not in macro.detail.parameters
                    ):
                        stem = len(name), macro.unit.file, word.start()
                elif len(macros) < _MOST_MACROS and name.isupper() and all(name != each.name for each in macros):
                    macros += self._definitions_of(name, entity.unit, reaches=self.NEAR)
        return stem[1:] if stem and self.index.occurrences(stem[1]).at(stem[2]) else None

    def made_from(self, word: str, env: Env) -> list[Entity]:
        """What is declared from a word in a list of macro calls: an included file, or the body of a macro."""
        unit, scope = env.unit, env.scope
        if scope.kind is not MACRO:
            return self.listed_from(word, unit) if is_fragment(unit.path) or not env.scope.number else []
        if (made := self._made.get(scope)) is None:
            made = self._made[scope] = self._made_by(scope)
        return made.get(word, [])

    def _made_by(self, body: Scope) -> dict[str, list[Entity]]:
        unit, text = body.unit, self.index.text(body.unit.file)
        made: dict[str, list[Entity]] = {}
        extent = next((each.declaration for each in unit.entities(body.name) if each.detail.inner == body.number), None)
        macro = extent and parse_macro(blank_prose(text[extent.offset : extent.end]).replace("\\\n", " "))
        shape = shape_of(macro, lambda name: None) if macro else None
        if not extent or not shape or shape.form is not Form.LIST:
            return made
        users = self.index.mentioning(body.name, self.index.includes.dependents(unit.file))
        self.index.prepare(users)
        for user in map(self.unit, users):
            for name in user.section().names_holding(f',"{body.name}",'):
                for entity in user.entities(name):
                    site = self.site(entity) if entity.detail.macro == body.name else None
                    if site and site.file == unit.file and extent.offset < site.offset < extent.end:
                        made.setdefault(WORD.findall(text, site.offset, extent.end)[0], []).append(entity)
        return made

    def _definitions_of(self, name: str, unit: Unit, reaches: tuple[Range, ...] = tuple(Range)) -> list[Entity]:
        for reach in reaches:
            if macros := self.table(name, unit, reach).macros:
                return self.nearest_first(macros, unit)
        return []
