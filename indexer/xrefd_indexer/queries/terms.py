"""The language of text search: words, "phrases", wild*cards, /patterns/, -exclusions and field:filters."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from math import prod
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from xrefd_indexer.limits import MAX_QUERY, MAX_REPEATS, REGEX_SECONDS
from xrefd_indexer.queries import QueryError
from xrefd_indexer.queries.filters import FileFilter
from xrefd_indexer.queries.references import whole_word
from xrefd_indexer.text import WORD

if TYPE_CHECKING:
    from xrefd_indexer.languages.base import Files
    from xrefd_indexer.workspace import State


_TERM = re.compile(
    r"""(?P<minus>-(?=[\w"/*?]))?  (?:(?P<field>path|lang|defs?|refs?):(?!:))?
        (?: "(?P<phrase>(?:[^"\\]|\\.)*+)"(?!\S) | /(?P<pattern>(?:[^/\\]|\\.)++)/(?!\S) | (?P<bare>\S+) )""",
    re.VERBOSE,
)


class Only(StrEnum):
    DEFINITIONS = "definitions"  # declarations too
    REFERENCES = "references"  # the other names in code


class Term:
    """One thing to look for. Unless told, it ignores case if it has no capital."""

    def __init__(self, text: str, *, wild: bool = False, regex: bool = False, ignore_case: bool | None = None) -> None:
        _check_length(text)
        if not text.strip():
            raise QueryError("there is nothing to search for")
        self.text = text
        self.only: Only | None = None
        letters = re.sub(r"\\[pP]\{\w*\}|\\.", "", text) if regex else text
        self._ignore_case = letters == letters.lower() if ignore_case is None else ignore_case
        self._wild = wild and bool(WORD.search(text)) and ("*" in text or "?" in text)
        self._tokens = [] if regex else re.findall(r"[\w*?]+" if self._wild else r"\w+", text)
        if regex or self._wild:
            self._find = self._guarded(text if regex else self._literal())
        else:
            self._find = re.compile(self._literal(), re.IGNORECASE if self._ignore_case else 0).finditer

    def candidates(self, state: State, within: Files) -> Files:
        """The files that may match, going by their words."""
        for token in self._tokens:
            if not (prefix := WORD.match(token)):
                continue
            if prefix[0] == token:
                within = state.mentioning(token, within, ignore_case=self._ignore_case)
            else:
                within = state.mentioning_pattern(prefix[0], within)
        return within

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        try:
            yield from (match.span() for match in self._find(text) if match.start() < len(text))
        except (TimeoutError, MemoryError):
            raise QueryError(f"{self.text} takes over {REGEX_SECONDS:g} s on one file; simplify it") from None

    def _literal(self) -> str:
        text = self.text.strip()
        if WORD.fullmatch(text):
            return whole_word(text)
        pattern = r"\s+".join(map(re.escape, text.split()))
        letter = r"[\w*?]" if self._wild else r"\w"
        if self._wild:
            pattern = re.sub(r"(\\\*)+|\\.", lambda m: r"\w*" if m[1] else r"\w" if m[0] == r"\?" else m[0], pattern)
        before = r"(?<!\w)" if re.match(letter, text[0]) else ""
        after = r"(?!\w)" if re.match(letter, text[-1]) else ""
        return before + pattern + after

    def _guarded(self, pattern: str) -> Callable[[str], Iterator[Any]]:
        import regex

        if prod(max(int(count[:9]), 1) for count in re.findall(r"\{\s*0*([0-9]+)", pattern)) > MAX_REPEATS:
            raise QueryError(f"the counts in {self.text} multiply to over {MAX_REPEATS}")
        try:
            compiled = regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if self._ignore_case else 0))
        except Exception as error:  # `regex` also raises ValueError, KeyError and RecursionError for bad patterns
            raise QueryError(f"{self.text} is not a regular expression: {error}") from None
        return lambda text: compiled.finditer(text, concurrent=True, timeout=REGEX_SECONDS)


class Search(Struct):
    """The lines that hold any of `wanted`, in the files that hold all of those and none of `unwanted`."""

    wanted: list[Term] = []
    unwanted: list[Term] = []
    files: FileFilter = FileFilter()
    only: Only | None = None
    ignore_case: bool | None = None

    def add(self, query: str) -> None:
        _check_length(query)
        for match in _TERM.finditer(query):
            field, minus, bare = match["field"], match["minus"], match["bare"]
            if bare and bare.startswith('"'):
                raise QueryError(f"the quote in {bare} is not closed")
            text = bare or match["pattern"] or re.sub(r'\\(["\\])', r"\1", match["phrase"])
            if field == "path":
                path = (f"/{text}/" if match["pattern"] else text,)
                self.files |= FileFilter(exclude=path) if minus else FileFilter(paths=path)
            elif field == "lang":
                self.files |= FileFilter(exclude_languages=(text,)) if minus else FileFilter(languages=(text,))
            else:
                term = Term(text, wild=bool(bare), regex=bool(match["pattern"]), ignore_case=self.ignore_case)
                if field:
                    term.only = Only.DEFINITIONS if field.startswith("def") else Only.REFERENCES
                (self.unwanted if minus else self.wanted).append(term)


def _check_length(query: str) -> None:
    if len(query) > MAX_QUERY:
        raise QueryError(f"a query may have {MAX_QUERY} characters at most")


def is_plain(query: str) -> bool:
    """Whether a query is only bare terms, with none of the syntax."""
    return all(match[0] == match["bare"] and not match[0].startswith('"') for match in _TERM.finditer(query))
