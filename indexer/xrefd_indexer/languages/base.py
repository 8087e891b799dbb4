"""What a language provides, and what it may ask of the index."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from pyroaring import AbstractBitMap

from xrefd_indexer.cancellation import checkpoint
from xrefd_indexer.facts import Declarations, FactsBuilder, Occurrences
from xrefd_indexer.model import CLASSES, Binding, Description, Link, Occurrence, Reference, Role, Site, Symbol

if TYPE_CHECKING:
    from xrefd_indexer.languages.cpp.includes import IncludeGraph
    from xrefd_indexer.languages.cpp.macros import MacroTable

Files = AbstractBitMap
Trace = Callable[[str], None]


class Index(Protocol):
    """One unchanging state of a workspace, open buffers included. Any thread may use it.

    It answers alike however far indexing has come: what is not indexed yet is scanned or parsed on the spot.
    """

    @property
    def complete(self) -> bool:
        """Whether every file has facts, so that no question costs a parse."""

    @property
    def includes(self) -> IncludeGraph: ...

    @property
    def macros(self) -> MacroTable: ...

    def path(self, file: int) -> str:
        """Relative to the root, with forward slashes; absolute for a file outside it."""

    def file(self, path: str) -> int | None: ...

    def files(self, language: str | None = None) -> Files:
        """The text files of one language, or all of them."""

    def files_named(self, basename: str) -> Sequence[int]: ...

    def language(self, file: int) -> str:
        """A key of `languages.LANGUAGES`."""

    def binder(self, language: str) -> Binder:
        """The one binder of that language for this state, so its memos never outlive what they were made from."""

    def text(self, file: int) -> str: ...

    def mentioning(self, word: str, within: Files) -> Files:
        """The files of `within` that hold a word, and perhaps a few that do not."""

    def declaring(self, name: str, within: Files, *, members: bool = False, shape: str = "") -> Files:
        """The files of `within` whose `top_names` (or `member_names`) hold a name, and perhaps a few more.

        Their facts are ready. A file that has none yet is parsed if it could declare the name: if it mentions one of
        `MacroTable.spellings`, or mentions the name and matches the regular expression `shape`.
        """

    def prepare(self, files: Files) -> None:
        """Extract the missing facts of these files on all cores, ahead of the background work."""

    def declarations(self, file: int) -> Declarations: ...

    def occurrences(self, file: int) -> Occurrences: ...


class Language(ABC):
    """Extracts facts. They are a pure function of a text and a dialect, and are stored under a hash of both."""

    separator = "::"  # between the parts of a qualified name

    def dialect(self, path: str, text: str, macros: Callable[[], MacroTable]) -> str:
        """All that `extract` must know besides the text."""
        return ""

    def in_prose(self, text: str, offset: int) -> bool:
        """Whether a word that is no occurrence lies in a comment or a string, rather than being a keyword or number."""
        return True

    @abstractmethod
    def extract(self, text: str, dialect: str) -> FactsBuilder: ...

    @abstractmethod
    def binder(self, index: Index) -> Binder: ...


class Binder(ABC):
    """Turns occurrences into symbols, for one state of the index. Several threads may use it at once."""

    language: str

    def __init__(self, index: Index) -> None:
        self.index = index

    @property
    def full(self) -> bool:
        """Whether it remembers so much that the next request should start with a new one."""
        return False

    @abstractmethod
    def bind(self, file: int, occurrence: Occurrence, trace: Trace | None = None) -> Binding:
        """What an occurrence means. With `trace`, also says how that was found, a line at a time."""

    def sites(self, symbol: Symbol, asker: int) -> list[Site]:
        """Every declaration and definition of a symbol, those that suit the asking file best first."""
        return [symbol.site]

    def guesses(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        """For an occurrence bound to `UNKNOWN`, a few symbols that it could mean, likeliest first."""
        return []

    def could_be(self, file: int, occurrence: Occurrence, symbol: Symbol) -> bool:
        """Whether an occurrence bound to `UNKNOWN` could mean a symbol."""
        return False

    def reach(self, symbol: Symbol) -> Files:
        """The files in which a symbol can occur."""
        return self.index.files(self.language)

    def references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        """A symbol's occurrences in this language, declarations too, file by file. A place may come twice."""
        for file, occurrence, binding in self.bound(symbol.name, within & self.reach(symbol)):
            if symbol in binding.symbols:
                yield Reference(file, occurrence.offset, occurrence.role, binding.certain)
            elif not binding.certain and not binding.symbols and self.could_be(file, occurrence, symbol):
                yield Reference(file, occurrence.offset, occurrence.role, certain=False)

    def foreign_references(self, symbol: Symbol, within: Files) -> Iterator[Reference]:
        """The occurrences in this language of another language's symbol."""
        return iter(())

    def bound(self, name: str, within: Files, written: str = "") -> Iterator[tuple[int, Occurrence, Binding]]:
        """Every occurrence of a name in some files of this language, each with its meaning.

        `written` is another word that can stand for the name.
        """
        files = self.index.mentioning(name, within)
        if written:
            files = files | self.index.mentioning(written, within)
        self.index.prepare(files)
        for file in files:
            checkpoint()
            bindings: dict[tuple[Role, str], Binding] = {}
            for occurrence in self.index.occurrences(file).named(name):
                key = occurrence.role, occurrence.context
                if (binding := bindings.get(key)) is None:
                    binding = bindings[key] = self.bind(file, occurrence)
                yield file, occurrence, binding

    def declared_at(self, file: int, offset: int) -> list[Symbol]:
        """The symbols that the occurrences starting at an offset mean."""
        return [s for o in self.index.occurrences(file).at(offset) for s in self.bind(file, o).symbols]

    def declared(self, file: int, offset: int, name: str) -> list[Symbol]:
        """What a `Declaration` declares."""
        symbols = self.declared_at(file, offset)
        return [symbol for symbol in symbols if symbol.name == name] or symbols

    @abstractmethod
    def describe(self, symbol: Symbol) -> Description: ...

    def types_of(self, file: int, occurrence: Occurrence) -> list[Symbol]:
        """The declared types behind an occurrence, for go-to-type-definition."""
        return []

    def supertypes(self, symbol: Symbol) -> list[Symbol]:
        """A class's direct bases."""
        return []

    def subtypes(self, symbol: Symbol) -> list[Symbol]:
        """The classes that have a class as a direct base."""
        found: dict[Symbol, None] = {}
        for reference in self.references(symbol, self.index.files()):
            if reference.role is Role.BASE and reference.certain:
                around = [
                    declaration
                    for declaration in self.index.declarations(reference.file)
                    if declaration.kind in CLASSES and declaration.start <= reference.offset < declaration.end
                ]
                if around:
                    innermost = max(around, key=lambda declaration: declaration.start)
                    found.update(dict.fromkeys(self.declared(reference.file, innermost.offset, innermost.name)))
        return list(found)

    def overriders(self, symbol: Symbol) -> list[Symbol]:
        """The methods that override a method, however far down."""
        return []

    def links(self, file: int) -> list[Link]:
        return []
