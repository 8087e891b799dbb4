"""The shapes of the macros that a workspace's headers define."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.shapes import Form, Shape, merged, parse_macro, shape_of
from xrefd_indexer.languages.cpp.terms import DIRECTIVE, LISTING
from xrefd_indexer.languages.paths import shared_folders
from xrefd_indexer.text import WORD, words

_NAMED_LINE = re.compile(r"^(\w+).*", re.MULTILINE)
_PASTED = re.compile(r"(\w*)\s*##\s*(\w*)")
_FLAG = re.compile(r"[A-Z]+_(?=[a-z])")  # an unknown macro may have added it
_ARGUMENT = re.compile(r"[(,]\s*(\w+)\s*(?=[,)])")
_MOST_VARIANTS = 8
_MOST_REACHED = 400  # macros that one leads to
_SHALLOW = 60  # and so few that following them cannot recurse too deep


class MacroTable:
    """Built from each header's path and `Directives.defines`; the settings' definitions come under the path ``.

    Where headers disagree about a macro, a file takes the definitions nearest to it by path. That keeps its facts
    independent of the include graph.
    """

    def __init__(self, defines: Mapping[str, str]) -> None:
        self.defines = defines
        self._shapes: dict[tuple[str, tuple[str, ...]], Shape | None] = {}
        self._reach: dict[str, dict[str, None] | None] = {}
        self._mentions: dict[str, list[str]] = {}
        self._spellings: dict[str, tuple[str, ...]] = {}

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
            if name not in found and (shape := self._shape(name, path)):
                found[name] = shape
                if shape.form is Form.LIST:
                    pending += self._lines.keys() & WORD.findall(shape.template)
        return dict(sorted(found.items()))

    def _shape(self, name: str, asker: str, outer: str = "") -> Shape | None:
        definitions = self._lines.get(name)
        if not definitions or (outer and self._is_tangled(name, outer)):
            return None
        if len(definitions) > 1:
            definitions = _nearest(definitions, asker)
        key = name, tuple(path for path, _ in definitions)
        if key not in self._shapes:
            if not outer and len(reached := self._reached(name) or ()) > _SHALLOW:
                for inner in list(reached)[: 0 : -_SHALLOW // 4]:
                    self._shape(inner, asker, name)
            self._shapes[key] = merged([self._defined(path, line) for path, line in definitions])
        return self._shapes[key]

    def _defined(self, path: str, line: str) -> Shape | None:
        if (macro := parse_macro(lexing.blank_prose(line.replace("\v", " \n")))) is None:
            return None
        return shape_of(macro, lambda inner: self._shape(inner, path, macro.name))

    def _is_tangled(self, name: str, outer: str) -> bool:
        """Whether to leave a macro unexpanded inside another: it leads back to that one, or into too long a chain.

        It depends on the two alone, so that a shape is the same whichever macro was asked for first.
        """
        reached = self._reached(name)
        return reached is None or outer in reached

    def _reached(self, name: str) -> dict[str, None] | None:
        """The macros that one leads to, nearest first; or None if they are too many to follow."""
        if name not in self._reach:
            seen, pending = {name: None}, [name]
            for each in pending:
                fresh = (
                    [inner for inner in self._mentioned(each) if inner not in seen]
                    if len(seen) <= _MOST_REACHED
                    else []
                )
                seen |= dict.fromkeys(fresh)
                pending += fresh
            self._reach[name] = seen if len(seen) <= _MOST_REACHED else None
        return self._reach[name]

    def _mentioned(self, name: str) -> list[str]:
        if name not in self._mentions:
            text = " ".join(line for _, line in self._lines[name])
            self._mentions[name] = sorted(self._lines.keys() & WORD.findall(text))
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
        shapes = [(self._shape(name, path), earlier._shape(name, path)) for path in {*now, *then, "\0"}]
        if len({*now, *then}) > 1 or any(a and a.form is Form.LIST for a, _ in shapes):
            return any(table._defined(*each) for table in (self, earlier) for each in table._lines.get(name, ()))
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

    def spellings(self, name: str) -> tuple[str, ...]:
        """The other words through which a file can declare a name: a stem that is pasted, or a macro that holds it."""
        if name not in self._spellings:
            word = "inline" if name == DIRECTIVE else name.rpartition(":")[2].lstrip("#")
            stems = set() if name == LISTING else self._stems(word)
            makers = {macro for macro in self._users(stems) - stems if self._makes(macro, word, stems)}
            cuts = [cut for cut, letter in enumerate(word[:-1]) if letter == "_" and cut]
            affixes = {
                part for cut in cuts for part in (word[: cut + 1], word[cut:])
            }  # a source file's own macro may paste
            self._spellings[name] = tuple(sorted(filter(WORD.fullmatch, (stems | makers | affixes) - {word})))
        return self._spellings[name]

    def _stems(self, name: str) -> set[str]:
        heads = [cut for cut in range(len(name)) if not cut or name[:cut] in self._affixes]
        tails = [cut for cut in range(1, len(name) + 1) if cut == len(name) or name[cut:] in self._affixes]
        if flag := _FLAG.match(name):
            heads.append(flag.end())
        return {name[head:tail] for head in heads for tail in tails if head < tail}

    def _makes(self, macro: str, name: str, stems: set[str]) -> bool:
        for shape in filter(None, (self._shape(macro, path) for path, _ in self._lines[macro])):
            template = shape.template
            if shape.form is Form.LIST:
                found = not stems.isdisjoint(_ARGUMENT.findall(template))
            elif shape.form is Form.ALIAS or "namespace" in template:
                found = name in WORD.findall(template)
            else:
                outline = template if "enum" in template else lexing.skeleton(template)
                found = bool(re.search(rf"(?<![.:>])\b{re.escape(name)}\s*(?:$|[(=\[,;{{}}]|:(?!:))", outline))
            if found:
                return True
        return False


def _nearest(definitions: list[tuple[str, str]], asker: str) -> list[tuple[str, str]]:
    if configured := [definition for definition in definitions if not definition[0]]:
        return configured
    ranks = [_nearness(path, asker) for path, _ in definitions]
    best = max(ranks)
    return [definition for definition, rank in zip(definitions, ranks, strict=True) if rank == best][:_MOST_VARIANTS]


def _nearness(header: str, asker: str) -> tuple[bool, int]:
    """First come the headers in the asker's folder, in one above it, or under an `include` folder in one of those."""
    shared = shared_folders(header, asker)
    rest = header.split("/")[shared:]
    return len(rest) == 1 or rest[0] == "include", shared
