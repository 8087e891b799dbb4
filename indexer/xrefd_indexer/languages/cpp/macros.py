"""The shapes of the macros that a workspace's headers define."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from os.path import commonprefix

from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.shapes import Form, Shape, merged, parse_macro, shape_of
from xrefd_indexer.text import WORD, words

_NAMED_LINE = re.compile(r"^(\w+).*", re.MULTILINE)
_PASTED = re.compile(r"(\w*)\s*##\s*(\w*)")
_MOST_VARIANTS = 8
_DEEPEST = 40


class MacroTable:
    """Built from each header's path and `Directives.defines`; the settings' definitions come under the path ``.

    Where headers disagree about a macro, a file takes the definitions nearest to it by path. That keeps its facts
    independent of the include graph.
    """

    def __init__(self, defines: Mapping[str, str]) -> None:
        self.defines = defines
        self._shapes: dict[tuple[str, tuple[str, ...]], Shape | None] = {}

    @cached_property
    def _lines(self) -> dict[str, list[tuple[str, str]]]:
        """Each name's definitions, as the header's path and the line."""
        lines = defaultdict(list)
        for path in sorted(self.defines):
            for match in _NAMED_LINE.finditer(self.defines[path]):
                lines[match[1]].append((path, match[0]))
        return dict(lines)

    def shapes_for(self, path: str, text: str) -> dict[str, Shape]:
        """The shapes that reading a file can need."""
        found: dict[str, Shape] = {}
        pending = list(self._lines.keys() & words(text))
        while pending:
            name = pending.pop()
            if name not in found and (shape := self._shape(name, path, ())):
                found[name] = shape
                if shape.form is Form.LIST:
                    pending += self._lines.keys() & words(shape.template)
        return dict(sorted(found.items()))

    def _shape(self, name: str, asker: str, active: tuple[str, ...]) -> Shape | None:
        definitions = self._lines.get(name)
        if not definitions or name in self._tangled(name, active):
            return None
        if len(definitions) > 1:
            definitions = _nearest(definitions, asker)
        key = name, tuple(path for path, _ in definitions)
        if key not in self._shapes:
            self._shapes[key] = merged([self._defined(path, line, (*active, name)) for path, line in definitions])
        return self._shapes[key]

    def _defined(self, path: str, line: str, active: tuple[str, ...]) -> Shape | None:
        macro = parse_macro(lexing.blank_prose(line.replace("\v", " \n")))
        return macro and shape_of(macro, lambda inner: self._shape(inner, path, active))

    def _tangled(self, name: str, active: tuple[str, ...]) -> Iterable[str]:
        """The macros to leave unexpanded inside another: those that lead back to it, or into too long a chain.

        It depends on the two alone, so that a shape is the same whichever macro was asked for first.
        """
        if active and (self._reached(name) is None or active[-1] in (self._reached(name) or ())):
            return (name,)
        return ()

    @cached_property
    def _reach(self) -> dict[str, frozenset[str] | None]:
        return {}

    def _reached(self, name: str) -> frozenset[str] | None:
        """The macros that one leads to, or None if they are too many to follow."""
        if name not in self._reach:
            seen, pending = {name}, [name]
            while pending and len(seen) <= 2 * _DEEPEST:
                fresh = self._mentioned(pending.pop()) - seen
                seen |= fresh
                pending += fresh
            self._reach[name] = None if pending else frozenset(seen)
        return self._reach[name]

    @cached_property
    def _mentions(self) -> dict[str, set[str]]:
        return {}

    def _mentioned(self, name: str) -> set[str]:
        if name not in self._mentions:
            self._mentions[name] = self._lines.keys() & words(" ".join(line for _, line in self._lines[name]))
        return self._mentions[name]

    def affected_since(self, earlier: MacroTable) -> Iterable[str]:
        """The words whose mention may give a file another dialect than it had under an earlier table."""
        changed: set[str] = set()
        for path in self.defines.keys() | earlier.defines.keys():
            now, then = self.defines.get(path, ""), earlier.defines.get(path, "")
            if now != then:
                changed |= {match[1] for match in _NAMED_LINE.finditer(f"{now}\n{then}")}
        changed = {name for name in changed if self._lines.get(name) != earlier._lines.get(name)}
        return [name for name in self._users(changed) if self._may_differ(name, earlier)] if changed else []

    def _may_differ(self, name: str, earlier: MacroTable) -> bool:
        now, then = ([path for path, _ in table._lines.get(name, ())] for table in (self, earlier))
        shapes = [(self._shape(name, path, ()), earlier._shape(name, path, ())) for path in {*now, *then, "\0"}]
        if len({*now, *then}) > 1 or any(a and a.form is Form.LIST for a, _ in shapes):
            return any(a or b for a, b in shapes) or any(self._defined(*d, (name,)) for d in self._lines.get(name, ()))
        return any(a != b for a, b in shapes)

    @cached_property
    def _mentioners(self) -> dict[str, list[str]]:
        """For each word, the macros whose definitions hold it."""
        mentioners = defaultdict(list)
        for name, definitions in self._lines.items():
            for word in words(" ".join(line[len(name) :] for _, line in definitions)):
                mentioners[word].append(name)
        return dict(mentioners)

    def _users(self, names: Iterable[str]) -> set[str]:
        """The words, and every macro that leads to one of them."""
        seen = set(names)
        pending = list(seen)
        while pending:
            fresh = set(self._mentioners.get(pending.pop(), ())) - seen
            seen |= fresh
            pending += fresh
        return seen

    @cached_property
    def _affixes(self) -> set[str]:
        pasting = (line for text in self.defines.values() if "##" in text for line in text.split("\n") if "##" in line)
        return {word for line in pasting for pair in _PASTED.findall(line.replace("\v", " ")) for word in pair if word}

    def spellings(self, name: str) -> set[str]:
        """The other words through which a file can declare a name: a stem that gets pasted, or a macro that holds it."""
        heads = [0, *(cut for cut in range(1, len(name)) if name[:cut] in self._affixes)]
        tails = [len(name), *(cut for cut in range(1, len(name)) if name[cut:] in self._affixes)]
        stems = {name[head:tail] for head in heads for tail in tails if head < tail}
        makers = {
            macro
            for macro in self._users(stems) - stems
            if any(
                (s := self._shape(macro, path, ())) and self._makes(s, name, stems) for path, _ in self._lines[macro]
            )
        }
        return {word for word in stems if WORD.fullmatch(word)} - {name} | makers

    @staticmethod
    def _makes(shape: Shape, name: str, stems: set[str]) -> bool:
        if shape.form is Form.LIST:
            return not stems.isdisjoint(WORD.findall(shape.template))
        outline = shape.template if "enum" in shape.template or "namespace" in shape.template else None
        outline = outline or lexing.skeleton(shape.template)
        return shape.form is Form.SYNTAX and bool(
            re.search(rf"\b{re.escape(name)}\s*(?:$|[(=\[,;{{}}]|:(?!:))", outline)
        )


def _nearest(definitions: list[tuple[str, str]], asker: str) -> list[tuple[str, str]]:
    if configured := [definition for definition in definitions if not definition[0]]:
        return configured
    shared = [commonprefix([path, asker]).count("/") for path, _ in definitions]
    most = max(shared)
    return [definition for definition, count in zip(definitions, shared, strict=True) if count == most][:_MOST_VARIANTS]
