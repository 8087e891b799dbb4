"""What the parts of the extractor share: the place, the scope, the locals, and the way to record a name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

from msgspec import Struct
from tree_sitter import Node

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.extraction import nodes
from xrefd_indexer.languages.cpp.reading.preprocessor import NEVER
from xrefd_indexer.languages.cpp.reading.rewriting import PASTE, Rewriter
from xrefd_indexer.languages.cpp.reading.shapes import UNIQUE
from xrefd_indexer.languages.cpp.terms import Flag, ScopeKind
from xrefd_indexer.model import Declaration, Kind, Role

READ, WRITE, CALL, BASE = Role.READ.value, Role.WRITE.value, Role.CALL.value, Role.BASE.value
LONGEST_TERM = 160  # a longer one becomes a note, so that terms made from terms stay short

Handler = Callable[[Node], str]


class Where(Enum):
    NAMESPACE = auto()
    CLASS = auto()
    BLOCK = auto()


class Local(Struct, gc=False):
    context: str
    term: str
    block: int


class Place(Struct, frozen=True, gc=False):
    """Where declarations go."""

    scope: int
    where: Where
    container: str  # as users see it
    class_name: str = ""
    member: bool = False


class Walker(ABC):
    """Each node kind has a handler, which records the names under the node and returns its term."""

    def __init__(self, rewritten: Rewriter, buffer: bytes, *, plain_c: bool, names_parameters: bool) -> None:
        self.facts = FactsBuilder()
        self.rewritten = rewritten
        self.text = rewritten.text
        self.buffer = buffer
        self.file_flags = Flag.C if plain_c else 0
        self.names_parameters = names_parameters  # whether a definition must, so that a lone word is a name
        self.labels: list[tuple[str, int, bool]] = []  # the current function's, each with whether it is the target
        self.handlers: dict[int, Handler] = defaultdict(lambda: self.children)
        self.locals: dict[str, Local] = {}
        self.own_macros = rewritten.file.by_name
        self.hidden: frozenset[str] | None = None  # within a macro's body, its parameters
        self.scope = self.new_scope(terms.scope(ScopeKind.NAMESPACE, -1))
        self.place = Place(self.scope, Where.NAMESPACE, "")
        self.template: list[str] = []  # the parameters for the next declaration
        self.result = terms.UNKNOWN  # the current function's declared result, or the first that a lambda returns
        self.last_call = terms.UNKNOWN, 0  # in a macro's body, with where it ends
        self.block = 0
        self.next_aside = NEVER
        self.hollow: dict[int, int] = {}  # bodies that were left out of a parse, by their start
        self._blocks = 0
        self._shadowed: list[tuple[str, Local | None]] = []
        self._shared_scopes: dict[str, int] = {}
        self._used: set[str] = set()
        self._notes: dict[str, str] = {}
        self._starts, self._shifts = rewritten.starts, rewritten.shifts
        self._record = self.facts.occur

    def handle(self, names: str, handler: Handler) -> None:
        for number in nodes.kinds(names):
            self.handlers[number] = handler

    def walk(self, node: Node | None) -> str:
        return self.handlers[node.kind_id](node) if node else terms.UNKNOWN

    def children(self, node: Node) -> str:
        handlers = self.handlers
        for child in node.named_children:
            handlers[child.kind_id](child)
        return terms.UNKNOWN

    def word(self, node: Node) -> str:
        """A node's text, if it is one word. In broken code, a place for a name may hold anything."""
        return self.text[node.start_byte : node.end_byte] if node.kind_id in nodes.WORDS else ""

    def source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def short(self, term: str) -> str:
        if len(term) <= LONGEST_TERM:
            return term
        if (number := self._notes.get(term)) is None:
            number = self._notes[term] = str(len(self.facts.scopes))
            self.facts.scopes.append(term)
        return number

    # Recording

    def offset(self, position: int) -> int:
        """The file's offset for one in the buffer. What a macro made is at the macro, or the argument it came from."""
        segment = bisect_right(self._starts, position)
        shift = self._shifts[segment]
        if shift is not None:
            return position + shift
        made = self.rewritten.made.get(segment)
        if made:
            return made.offset
        while segment and self._shifts[segment] is None:
            segment -= 1
        return self._starts[segment] + (self._shifts[segment] or 0) if segment else 0

    def occur(self, name: str, position: int, role: str, context: str) -> None:
        shift = self._shifts[bisect_right(self._starts, position)]
        if shift is not None and name and (self.hidden is None or (name not in self.hidden and PASTE not in name)):
            self._record(name, position + shift, role, context)

    def use(self, name: str, position: int, role: str, term: str) -> None:
        """Record a use. This is `occur` and `terms.context` in one, since most of a file's names come through here."""
        segment = bisect_right(self._starts, position)
        if not name or (self.hidden is not None and (name in self.hidden or PASTE in name)):
            return
        if (shift := self._shifts[segment]) is not None:
            self._used.add(name)
            self._record(name, position + shift, role, f"{self.scope} {term}")
        elif (made := self.rewritten.made.get(segment)) and made.pasted:
            self._record(name, made.offset, role, f"{terms.PASTED} {self.scope} {term}")

    def own_macro(self, name: str, offset: int) -> str | None:
        """The term for a name that this file defines as a macro, if that definition counts at an offset."""
        if defines := self.rewritten.file.in_force(name, offset):
            return terms.macro_name(name, defines[-1].first)
        later = self.hidden is not None and next((each for each in self.own_macros[name] if each.offset > offset), None)
        return terms.macro_name(name, later.first) if later else None

    def declare(
        self,
        name: str,
        position: int,
        kind: Kind,
        extent: Node,
        *,
        type_: str = terms.UNKNOWN,
        defines: bool = True,
        flags: int = 0,
        inner: int = -1,
        parameters: Sequence[str] = (),
        required: int = 0,
        template: Sequence[str] = (),
        specialises: Iterable[str] | None = None,
        qualifier: str = "",
        spelt: bool = True,
    ) -> None:
        """Record a declaration that lookups can find, and its occurrence unless it is not `spelt`."""
        segment = bisect_right(self._starts, position)
        shift, macro, place = self._shifts[segment], "", self.place
        if self.hidden is not None and (name in self.hidden or PASTE in name):
            return
        if shift is not None:
            offset = position + shift
        elif (made := self.rewritten.made.get(segment)) and not UNIQUE.search(name):
            offset, macro = made.offset, made.macro
            flags |= Flag.PASTED if made.pasted else 0
            spelt = spelt and made.pasted
        else:
            return
        if not name:
            return
        flags |= self.file_flags | self.rewritten.file.doubt(offset) << terms.DOUBT
        detail = terms.detail(self.scope, inner, flags, type_, parameters, required, template, specialises, macro)
        container = f"{place.container}::{qualifier}" if place.container and qualifier else place.container or qualifier
        start, end = min(offset, self.offset(extent.start_byte)), max(offset, self.offset(extent.end_byte - 1)) + 1
        declaration = Declaration(name, kind, offset, start, end, container, defines, detail)
        opens = kind is Kind.NAMESPACE and inner >= 0
        self.facts.declare(declaration, member=place.member or bool(qualifier) or opens)
        if spelt:
            role = Role.DEFINITION if defines else Role.DECLARATION
            self._record(name, offset, role.value, f"{terms.DECLARED}{offset}")

    # Scopes

    def new_scope(self, record: str) -> int:
        self.facts.scopes.append(record)
        return len(self.facts.scopes) - 1

    def shared_scope(self, record: str) -> int:
        """A scope that declares nothing, and so can serve every function that needs its like."""
        if (number := self._shared_scopes.get(record)) is None:
            number = self._shared_scopes[record] = self.new_scope(record)
        return number

    def make_room(self) -> None:
        """Before a block declares something that lookups must find, give the rest of it a scope."""
        if self.place.where is Where.BLOCK:
            self.scope = self.new_scope(terms.scope(ScopeKind.BLOCK, self.scope))

    def lateness(self, name: str) -> int:
        """Before declaring a name that the file has already used, start a scope, so that those uses do not see it."""
        if name not in self._used or self.place.where is not Where.NAMESPACE:
            return 0
        self._used.remove(name)
        self.scope = self.new_scope(
            terms.scope(ScopeKind.NAMESPACE, self.place.scope, "", Flag.TRANSPARENT | Flag.LATE)
        )
        return Flag.LATE

    def enter(self) -> tuple[int, int, int]:
        """Open a block. Give `leave` the result."""
        state = len(self._shadowed), self.scope, self.block
        self._blocks += 1
        self.block = self._blocks
        return state

    def leave(self, state: tuple[int, int, int]) -> None:
        count, self.scope, self.block = state
        shadowed, names = self._shadowed, self.locals
        while len(shadowed) > count:
            name, earlier = shadowed.pop()
            if earlier is None:
                names.pop(name, None)
            else:
                names[name] = earlier

    def bind_local(self, name: str, context: str, term: str) -> None:
        self._shadowed.append((name, self.locals.get(name)))
        self.locals[name] = Local(context, term, self.block)

    def unbind_local(self, name: str) -> None:
        """Let a name mean what lookups find, until the block ends."""
        if name in self.locals:
            self._shadowed.append((name, self.locals.pop(name)))

    def declare_local(self, name: str, position: int, role: Role, term: str) -> None:
        if not name or (self.hidden is not None and name in self.hidden):
            return
        term, earlier = self.short(term), self.locals.get(name)
        if earlier and earlier.block == self.block:
            context = earlier.context  # another branch of a conditional declares it too
        else:
            mark = terms.ARGUMENT if role is Role.PARAMETER else terms.LOCAL if self.hidden is None else terms.SHARED
            context = f"{mark}{self.offset(position)}"
        self.bind_local(name, context, term)
        self.occur(name, position, role.value, f"{context} {self.scope} {term}")

    # What one part needs of another

    @abstractmethod
    def hollow_items(self, start: int, type_: str) -> list[str]:
        """Parse and walk, one by one, the items of an initialiser or an enumeration that did not parse whole."""

    @abstractmethod
    def statements(self, node: Node) -> str:
        """Walk what stands between a pair of braces, in the current block."""

    @abstractmethod
    def fragments(self, start: int, end: int) -> list[str]:
        """Parse and walk some comma-separated code that the main parse did not see."""

    @abstractmethod
    def read_asides(self, position: int) -> None:
        """Walk what was set aside before a position."""
