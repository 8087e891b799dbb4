"""Splits code at its braces and semicolons, so that what does not parse spoils only one statement or declaration."""

from __future__ import annotations

import re
from functools import cached_property

from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.neighbours import following, is_word

_BRACE = re.compile(r"[{}]")
_STOP = re.compile(r"[;{}]|\bfor\s*\(|\b(?:if|switch)\s*\((?=[^;{}()]*=)")
_CODE = re.compile(r"\S")
_LABEL = re.compile(r"(?:public|private|protected|default|case\b[^;{}?]*?(?<!:)|\w+\s+\w+(?=\s*:\s*\n))\s*:(?!:)")
_TAG_HEAD = re.compile(r"\b(?:class|struct|union|enum)\b(?:[^()=;]|<[^;]*>)*$")
_DECLARATORS = re.compile(r"[\w\s*&,\[\]]{0,300}[;=]")


class Pieces:
    """Of one stretch of the buffer."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end = text, start, end

    @cached_property
    def closers(self) -> dict[int, int]:
        """For each `{`, where its block ends. If the braces do not pair up, indentation says which one is at fault."""
        text, closers = self.text, {}
        surplus = text.count("{", self.start, self.end) - text.count("}", self.start, self.end)
        opened: list[int] = []
        for match in _BRACE.finditer(text, self.start, self.end):
            at = match.start()
            if match[0] == "{":
                while surplus > 0 and opened and self._outdents(opened[-1], at):
                    closers[opened.pop()] = self._statement_start(at)
                    surplus -= 1
                opened.append(at)
                continue
            if surplus and opened and not text[text.rfind("\n", 0, at) + 1 : at].strip():
                while surplus > 0 and len(opened) > 1 and self._indentation(opened[-1]) > self._indentation(at):
                    closers[opened.pop()] = at
                    surplus -= 1
                if surplus < 0 and self._indentation(opened[-1]) < self._indentation(at):
                    surplus += 1
                    continue
            if opened:
                closers[opened.pop()] = at
        return closers | dict.fromkeys(opened, self.end)

    def _statement_start(self, at: int) -> int:
        return max(self.text.rfind(mark, 0, at) for mark in ";{}") + 1

    def _indentation(self, at: int) -> int:
        """Of the statement that a brace belongs to."""
        if self.text[at] == "{" and (first := _CODE.search(self.text, self._statement_start(at), at + 1)):
            at = first.start()
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at + 1]
        return len(line) - len(line.lstrip())

    def _outdents(self, opener: int, at: int) -> bool:
        """Whether the brace at `at` starts a function that cannot be within the function at `opener`."""
        heads = (lexing.token_ending(self.text, lexing.preceding(self.text, brace)) for brace in (opener, at))
        return all(head in (")", "const", "override") for head in heads) and (
            self._indentation(at) <= self._indentation(opener) and "\n" in self.text[opener:at]
        )

    def split(self, start: int, end: int) -> list[tuple[int, int]]:
        text, spans = self.text, []
        while first := _CODE.search(text, start, end):
            start = first.start()
            if text[start] in ";})]/" or text.startswith("*/", start):  # no statement starts so
                start += 1
            elif label := _LABEL.match(text, start, end):
                spans += [(start + len("case"), label.end() - 1)] if label[0].startswith("case") else []
                start = label.end()
            else:
                stop = self._piece_end(start, end)
                spans.append((start, stop))
                start = stop
        return spans

    def _piece_end(self, start: int, end: int) -> int:
        text, at = self.text, start
        while stop := _STOP.search(text, at, end):
            at = stop.end()
            if stop[0] == "}":
                return stop.start()
            if stop[0] == "{":
                at = self.after_block(stop.start(), end)
                if self._continues(start, stop.start(), at):
                    continue
            elif stop[0] != ";":
                at = max(at, lexing.after_parentheses(text, at - 1, end))
                continue
            if following(text, at) not in ("else", "catch"):
                return at
        return end

    def after_block(self, opener: int, end: int) -> int:
        closer = min(self.closers.get(opener, end), end)
        return closer + 1 if closer < end and opener in self.closed else closer

    @cached_property
    def closed(self) -> set[int]:
        """The openers that have a `}` of their own."""
        outermost = {closer: opener for opener, closer in sorted(self.closers.items(), reverse=True)}
        return {opener for closer, opener in outermost.items() if closer < self.end and self.text[closer] == "}"}

    def _continues(self, start: int, opener: int, after: int) -> bool:
        text = self.text
        token = following(text, after)
        if token in (";", ",", ")", ".", "-", "{", "=", "]", ">", "?") or (
            token == "while" and text.startswith("do", start)
        ):
            return True
        if token == "(":
            return "[" in text[start:opener]
        declares = bool(_DECLARATORS.match(text, after)) and token not in lexing.KEYWORDS
        return (
            (is_word(token) or token == "*")
            and declares
            and bool(_TAG_HEAD.search(text, max(start, opener - 300), opener))
        )

    def blocks(self, start: int, end: int) -> list[tuple[int, int]]:
        """The outermost blocks of a piece, each from its `{` to its `}` or to where that is missing."""
        found = []
        while (opener := self.text.find("{", start, end)) >= 0:
            found.append((opener, min(self.closers.get(opener, end), end)))
            start = max(self.after_block(opener, end), opener + 1)
        return found
