"""Gets the most out of code that does not parse as it stands.

The code is split into pieces, and a piece that still fails is parsed again with parts left out: first its blocks, which
are then read in the same way, and next whatever could be a macro.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.extraction.pieces import Pieces
from xrefd_indexer.languages.cpp.extraction.statements import Statements
from xrefd_indexer.languages.cpp.extraction.walker import READ, Place, Where
from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.neighbours import DECLARES
from xrefd_indexer.languages.cpp.reading.wrappings import CLOSERS, OPENERS, Wrapping
from xrefd_indexer.languages.cpp.terms import UNKNOWN

Span = tuple[int, int]

_WORD = re.compile(r"(?<![\w$])[^\W\d][\w$]*")
_NEXT_LINE = re.compile(r"\n[ \t]*+(?=[^\W\d])")
_ONE_NAME = re.compile(r"\s*([^\W\d]\w*)\s*")
_RESERVED = lexing.KEYWORDS | {"true", "false", "nullptr"}
_OPEN = re.compile(r"\s*\(")
_ENUMERATORS = nodes.kind("enumerator_list")
_MOST_SUSPECTS = 6
_LONGEST_RETRY = 4000
_UNPARSED = "too much of it does not parse, so some declarations were not read"
_OVERDRAFT = 20_000  # of `retries`: past none, a piece gets one parse; past this, it gets none


class Repair(Statements):
    pieces: Pieces
    root: Node | None = None  # the tree whose sound nodes can be used again
    retries = 0  # how many bytes may still be parsed again

    def statements(self, node: Node) -> str:
        start = node.start_byte
        if start in self.hollow and not node.named_child_count:
            if node.kind_id == _ENUMERATORS:
                self._items(start + 1, self.hollow[start], Wrapping.ENUM)
            else:
                self.region(start + 1, self.hollow[start])
            return UNKNOWN
        return self.in_order(node.named_children, node.end_byte)

    def region(self, start: int, end: int) -> str:
        """Walk the statements or declarations in a stretch of the buffer. Returns the last one's term."""
        term = UNKNOWN
        for first, last in self.pieces.split(start, end):
            if self.next_aside < first:
                self.read_asides(first)
            sound = self._sound(first, last)
            term = self.in_order([sound], first) if sound else self._piece(first, last)
        if self.next_aside <= end:
            self.read_asides(end + 1)
        return term

    def _sound(self, start: int, end: int) -> Node | None:
        """The node of the first parse that is exactly this piece, if it is whole."""
        if self.root is None:
            return None
        node = self.root.named_descendant_for_byte_range(start, end - 1)
        if node is None or node.start_byte != start or node.has_error or node.kind_id == nodes.ERROR:
            return None
        if node.end_byte != end and node.parent and node.parent.byte_range == (start, end):
            node = node.parent
        whole = node.end_byte == end or (
            node.kind_id in nodes.TAGGED and not self.text[node.end_byte : end - 1].strip()
        )
        in_class = node.parent is not None and node.parent.type == "field_declaration_list"
        return node if whole and not node.has_error and in_class == (self.place.where is Where.CLASS) else None

    def _piece(self, start: int, end: int) -> str:
        if not _WORD.search(self.text, start, end):
            return UNKNOWN
        if (plain := self._unparsed(start, end)) is not None:
            return plain
        for opener, closer in self.pieces.blocks(start, end):
            if opener not in self.pieces.closed:
                return self._unclosed(start, opener, closer)
        wrappings = [Wrapping.CLASS, Wrapping.STATEMENT] if self.place.where is Where.CLASS else [Wrapping.STATEMENT]
        if cut := self._unfinished_line(start, end, wrappings[0]):
            self._piece(start, cut)
            return self._piece(cut, end)
        count, found = self.facts.count, self._best_reading(start, end, wrappings)
        term = self.in_order(found, start)
        if not found or any(node.has_error for node in found):
            self._sweep(start, end, count)
        return term

    def _unparsed(self, start: int, end: int) -> str | None:
        """The term of a stretch that gets no parse: it is one name, or too much has been parsed again already."""
        if self.retries < -_OVERDRAFT:
            self.facts.problem = (
                _UNPARSED if self.hidden is None else self.facts.problem
            )  # a macro's body need not be code
            self._sweep(start, end, self.facts.count, blocks=False)
            return UNKNOWN
        match = _ONE_NAME.fullmatch(self.text, start, end)
        return self.name_at(match[1], match.start(1)) if match and match[1] not in _RESERVED else None

    def _unfinished_line(self, start: int, end: int, wrapping: Wrapping) -> int:
        """Where a whole statement starts on a line of its own, after one that is still being typed; or 0."""
        head = min(end, self.text.find("{", start, end) % (end + 1))
        lines = [line.end() for line in islice(_NEXT_LINE.finditer(self.text, start, head), 3)]
        if not lines or (self.place.where is Where.NAMESPACE and "(" not in self.text[start : lines[-1]]):
            return 0
        holes = [(opener + 1, closer) for opener, closer in self.pieces.blocks(start, end)]
        indentation = start - self.text.rfind("\n", 0, start)
        aligned = [cut for cut in lines if cut - self.text.rfind("\n", 0, cut) <= indentation]
        if not aligned or self._parse(start, end, holes, wrapping)[1]:
            return 0
        return next(
            (
                cut
                for cut in aligned
                if _is_unfinished(self.text[start:cut]) and self._parse(cut, end, holes, wrapping)[1]
            ),
            0,
        )

    def _sweep(self, start: int, end: int, count: int, *, blocks: bool = True) -> None:
        """Record the names in a stretch that have no occurrence yet. One after `.`, `->` or `::` has its owner.

        With `blocks`, those have been walked apart.
        """
        done, text, term, previous = self.facts.offsets_since(count), self.text, UNKNOWN, start
        for first, last in _between(start, end, self.pieces.blocks(start, end) if blocks else []):
            for match in _WORD.finditer(text, first, last):
                word, position = match[0], match.start()
                link = text[previous:position].strip()
                local = None
                if link.endswith((".", "->", "::")) and not link.endswith("..."):
                    owner = self.short(term) if link in (".", "->", "::") else UNKNOWN
                    term = (
                        terms.qualified(owner, word) if link[-1] == ":" else terms.member(owner, word, link[-1] == ">")
                    )
                elif local := self.locals.get(word):
                    term = local.term
                else:
                    term = terms.THIS if word == "this" else terms.name(word)
                previous = match.end()
                if word in lexing.KEYWORDS or self.offset(position) in done:
                    continue
                if local:
                    self.occur(word, position, READ, local.context)
                else:
                    self.use(word, position, READ, term)

    def _best_reading(self, start: int, end: int, wrappings: list[Wrapping]) -> list[Node]:
        """The nodes of the first reading that is whole, or else of the first. What they lack is walked here."""
        blocks = [(opener, closer) for opener, closer in self.pieces.blocks(start, end) if closer - opener > 1]
        holes = [(opener + 1, closer) for opener, closer in blocks]
        self.hollow |= dict(blocks)
        first: list[Node] = []
        for dropped, emptied in self._attempts(start, end, holes):
            for wrapping in wrappings:
                found, whole = self._parse(
                    start, end, [*holes, *dropped, *((a + 1, b - 1) for a, b in emptied)], wrapping
                )
                first = first or found
                if whole and all(self._can_fill(found, opener) for opener, _ in emptied):
                    self.hollow |= dict(emptied)
                    for span in dropped:
                        self.fragments(*span)
                    return found
            if self.retries < 0:
                break
        for opener, closer in blocks:
            if not any(_holds_block(node, opener) for node in first):
                self._lost_block(opener, closer)
        return first

    def _can_fill(self, found: list[Node], opener: int) -> bool:
        """Whether emptied parentheses were read as arguments, which can be walked apart."""
        listed = (node.named_descendant_for_byte_range(opener, opener + 1) for node in found)
        kinds = {each.kind_id for each in listed if each and each.start_byte == opener}
        return nodes.ARGUMENTS in kinds or (nodes.PARAMETER_LIST in kinds and self.place.where is Where.BLOCK)

    def _unclosed(self, start: int, opener: int, closer: int) -> str:
        self.hollow[opener] = closer
        wrapping = Wrapping.UNCLOSED_MEMBER if self.place.where is Where.CLASS else Wrapping.UNCLOSED
        count, (found, _) = self.facts.count, self._parse(start, opener + 1, [], wrapping)
        self._walk_all(found)
        self._sweep(start, opener, count)
        if not any(_holds_block(node, opener) for node in found):
            self._lost_block(opener, closer)
        return UNKNOWN

    def _lost_block(self, opener: int, closer: int) -> None:
        """Read a block whose head made no sense."""
        state, place = self.enter(), self.place
        if place.where is not Where.NAMESPACE or ")" in self.text[max(0, opener - 20) : opener]:
            self.place = Place(self.scope, Where.BLOCK, place.container, member=True)
        self.region(opener + 1, closer)
        self.place = place
        self.leave(state)

    def _walk_all(self, found: list[Node]) -> str:
        term = UNKNOWN
        for node in found:
            term = self.walk(node)
        return term

    def _attempts(self, start: int, end: int, holes: list[Span]) -> Iterator[tuple[list[Span], list[Span]]]:
        """What else to leave out: spans to drop, and parentheses to empty."""
        yield [], []
        if end - start - sum(b - a for a, b in holes) > _LONGEST_RETRY:
            return
        text, macros, words, calls = self.text, list[Span](), list[Span](), list[tuple[bool, int, int]]()
        for first, last in _between(start, end, holes):
            for word in _WORD.finditer(text, first, last):
                if word[0] in lexing.KEYWORDS or (macros and word.start() < macros[-1][1] and not calls):
                    continue
                opening = _OPEN.match(text, word.end(), end)
                close = lexing.after_parentheses(text, opening.end() - 1, end) if opening else -1
                if opening and close > opening.end() + 1:
                    calls.append((not lexing.looks_like_macro(word[0]), opening.end() - 1, close))
                if lexing.looks_like_macro(word[0]):
                    if text[start : word.start()].strip() or text[max(word.end(), close) : end].strip(" ;\n"):
                        macros.append((word.start(), max(word.end(), close)))  # unless it is all there is
                elif close < 0:
                    words.append(word.span())
        for plain, opener, close in calls[:_MOST_SUSPECTS]:
            if not plain:
                yield [], [(opener, close)]
        for span in macros[:_MOST_SUSPECTS]:
            yield [span], []
        if len(macros) > 1:
            outermost = [span for span in macros if not any(a < span[0] < b for a, b in macros)]
            yield outermost, []
            for kept in outermost[:_MOST_SUSPECTS]:
                yield [span for span in outermost if span != kept], []
        if self.place.where is not Where.BLOCK or (words and words[0][0] == start):
            for span in [*words[:2], *words[2:][-1:]]:
                yield [span], []
        for plain, opener, close in reversed(calls[:_MOST_SUSPECTS]):
            if plain:
                yield [], [(opener, close)]

    def _parse(self, start: int, end: int, gaps: list[Span], wrapping: Wrapping) -> tuple[list[Node], bool]:
        """The nodes of a stretch with some gaps, and whether they are whole."""
        tail = len(self.text) - len(CLOSERS)
        spans = _between(max(start, len(OPENERS)), min(end, tail), gaps)  # a node may reach into its wrapping
        self.retries -= 200 + sum(b - a for a, b in spans)
        node = root = nodes.parse(self.buffer, wrapping.around(spans, tail))
        while node.named_child_count and node.start_byte < len(OPENERS):
            inside = [child for child in node.named_children if child.start_byte < len(OPENERS) < child.end_byte]
            if not inside:
                break
            node = inside[-1]
        found = [child for child in node.named_children if len(OPENERS) <= child.start_byte < tail]
        self.retries -= 1000 * root.has_error  # recovering from errors is what takes the parser long
        return (found, not root.has_error) if root.kind_id != nodes.ERROR else ([root], False)

    def fragments(self, start: int, end: int) -> list[str]:
        if (plain := self._unparsed(start, end)) is not None:
            return [plain]
        place, pieces, root = self.place, self.pieces, self.root
        if place.where is not Where.BLOCK:
            self.place = Place(self.scope, Where.BLOCK, place.container, member=True)
        self.pieces, self.root = Pieces(self.text, start, end), None
        state = self.enter()
        found, whole = self._parse(start, end, [], Wrapping.CALL)
        if whole:
            results = [self.short(self.walk(node)) for node in found]
        else:
            results = [self._fragment(*span) for span in lexing.split_arguments(self.text, start, end)]
        self.leave(state)
        self.place, self.pieces, self.root = place, pieces, root
        return results

    def _fragment(self, start: int, end: int) -> str:
        if not _WORD.search(self.text, start, end):
            return UNKNOWN
        if (plain := self._unparsed(start, end)) is not None:
            return plain
        for wrapping in (Wrapping.CALL, Wrapping.TYPE):
            if wrapping is Wrapping.CALL or not DECLARES.fullmatch(self.text, start, end):
                found, whole = self._parse(start, end, [], wrapping)
                if whole:
                    return self.short(self._walk_all(found))
        self.region(start, end)
        return UNKNOWN

    def hollow_items(self, start: int, type_: str) -> list[str]:
        return self._items(start + 1, self.hollow[start], Wrapping.BRACES, type_)

    def _items(self, start: int, end: int, wrapping: Wrapping, type_: str = UNKNOWN) -> list[str]:
        if self.retries < 0 and self._unparsed(start, end) is not None:
            return []
        found, whole = self._parse(start, end, [], wrapping)
        spans = [(start, end)] if whole else lexing.split_arguments(self.text, start, end)
        results: list[str] = []
        for span in spans:
            if not whole and not _WORD.search(self.text, *span):
                continue
            count = self.facts.count
            for node in found if whole else self._best_reading(*span, [wrapping]):
                if node.kind_id == nodes.INITIALIZER_PAIR:
                    self.designated(node, type_)
                elif node.kind_id == nodes.INITIALIZER_LIST and type_ != UNKNOWN:
                    self.items(node, self.part_of(type_, len(results)))
                else:
                    self.walk(node)
                results.append(UNKNOWN)
            if not whole:
                self._sweep(*span, count)
        if self.next_aside <= end:
            self.read_asides(end + 1)
        return results[:32]


def _is_unfinished(code: str) -> bool:
    """As opposed to a line that starts a declaration with a macro or a result type."""
    code = code.rstrip()
    return (
        code.endswith((".", "->", "::", "=", ",", "+", "&&", "||"))
        or code.count("(") > code.count(")")
        or " " not in code
        or ("=" in code and "template" not in code)
    )


def _between(start: int, end: int, gaps: list[Span]) -> list[Span]:
    spans = []
    for first, last in sorted(gaps):
        if start < min(first, end):
            spans.append((start, min(first, end)))
        start = max(start, last)
    return [*spans, (start, end)] if start < end else spans


def _holds_block(node: Node, opener: int) -> bool:
    block = node.named_descendant_for_byte_range(opener, opener + 1)
    return block is not None and block.start_byte == opener and block.type.endswith(("_list", "compound_statement"))
