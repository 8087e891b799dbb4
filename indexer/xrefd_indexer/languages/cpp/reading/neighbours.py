"""Tells from its neighbours what a macro of unknown shape must be."""

from __future__ import annotations

import re
from enum import Enum, auto

from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.lexing import BUILTINS, KEYWORDS, PARENTHESES, SPECIFIERS, TAGS


class Use(Enum):
    PLAIN = auto()  # parses as it stands
    ANNOTATION = auto()  # `int n GUARDED_BY(mu);`, `class EXPORT Foo`, or a call that needs no semicolon
    TYPE = auto()  # `LIST_ENTRY(job) link;`
    HEAD = auto()  # `TEST(A, B) {`, `FOR_EACH(x, xs) {`


_NEXT = re.compile(r"\s*+([\w$]+|::|.|\Z)")
_MACRO = r"(?:[A-Z_][A-Z0-9_]{2,}+|__\w++)(?!\w)"
_OPENERS = "|".join(
    (BUILTINS | TAGS | SPECIFIERS | {"template", "namespace", "using", "typename", r"operator\s+\w+"}) - {"const"}
)
_DECLARATION = re.compile(
    rf"""\s*+(?:{_MACRO}(?:\s*{PARENTHESES})?\s++(?=[\w~:]))*+(?:
        (?:{_OPENERS})\b | ~ | (?:public|private|protected)\s*:
      | (?:const\s++)?(?!const\b)[\w:]++(?:\s*<[^;{{}}]{{0,200}}?>[\w:]*)?
        (?:\s++|\s*+[*&][\s*&]*+)(?!{_MACRO}\s*[(;=,])[^\W\d]
    )""",
    re.VERBOSE,
)
_CLASS_NAME = re.compile(rf"\s*+(?:{_MACRO}(?:\s*{PARENTHESES})?\s++)*(?!final\b)[\w:]+\s*+(?:[{{:<]|final\b|(;))")
_ONE_NAME = re.compile(r"[ \t*]*+([^\W\d]\w*+)\s*+(?:[;=,]|\[\w*\];)")
_DECLARATOR = re.compile(r"\s*+[\w:~]++\s*+[(;=\[,)]")
DECLARES = re.compile(
    r"\s*+(?!(?:new|sizeof|not|delete|return|throw|struct\s+\w+\s*$)\b)(?:(?:const|unsigned|struct|typename)\s++)*[\w:]++"
    r"(?:<.*>[\w:]*)?(?:\s+const\b)?(?:\s++|[*&]++\s*+|\s++[*&]++)(?:[^\W\d]\w*+|(?<=[&\s])\[[\w\s,]+\])\s*",
    re.DOTALL,
)


def following(code: str, offset: int) -> str:
    match = _NEXT.match(code, offset)
    return match[1] if match else ""


def is_word(token: str) -> bool:
    return token.isidentifier() or "$" in token


def starts_statement(code: str, before: int) -> bool:
    """Whether the token that ends at `before` is one after which a statement or declaration can start."""
    if code[before - 1 : before] == ":":
        return lexing.token_ending(code, lexing.preceding(code, before - 1)) in ("public", "private", "protected")
    return not before or code[before - 1] in ";{}"


def use_of(code: str, name: str, before: int, end: int, *, called: bool) -> Use:
    """Judge a macro whose call ends at `end`. The previous token ends at `before`."""
    previous, after = lexing.token_ending(code, before), following(code, end)
    if previous == "operator":
        return Use.PLAIN
    if previous in TAGS:
        head = _CLASS_NAME.match(code, end)
        return Use.ANNOTATION if head and (called or not head[1] or previous == "class") else Use.PLAIN
    first = starts_statement(code, before)
    if called and after == "{" and (first or previous in ("else", "do")):
        return Use.HEAD
    typed = called and (first or previous in SPECIFIERS) and _ONE_NAME.match(code, end)
    if typed and typed[1] not in KEYWORDS and not lexing.looks_like_macro(typed[1]):
        return Use.TYPE
    if after in ("*", "&") and not called and is_word(previous) and previous not in KEYWORDS and not previous.isupper():
        return Use.ANNOTATION  # `Window FAR* w`
    if (is_word(after) or after == "~") and after not in ("else", "and", "or"):
        return Use.ANNOTATION if _leads(code, name, previous, end, first=first, called=called) else Use.PLAIN
    if first:
        return Use.ANNOTATION if after in ("}", "") and (previous != "{" and (called or previous == ";")) else Use.PLAIN
    if after in (";", "{", "=", ",", ")", ":", "-", "[") and _trails(code, previous, before):
        return Use.ANNOTATION
    if called and after == "{" and previous == ")":
        return Use.HEAD
    return Use.PLAIN


def _leads(code: str, name: str, previous: str, end: int, *, first: bool, called: bool) -> bool:
    """Whether a macro that a word follows is an annotation, and not that word's type."""
    after = following(code, end)
    if previous == '"' or (previous in ("namespace", "using", "new", "goto", "return", "case", ".", ":") and not first):
        return previous == '"' and bool(_DECLARATION.match(code, end))
    if (name.startswith("_") and name.endswith("_")) or _DECLARATION.match(code, end):
        return not (is_word(previous) and previous not in SPECIFIERS and _is_declared_name(code, after, end))
    if previous in BUILTINS or previous in ("*", "&", ")") or (is_word(previous) and previous not in KEYWORDS):
        return (previous == ")" and after != "const") or not _is_declared_name(code, after, end)
    if lexing.looks_like_macro(after) and not _DECLARATOR.match(code, end):
        return True
    if called and first:
        return "\n" in code[end : code.find(after, end)] or lexing.looks_like_macro(after) or after in KEYWORDS
    if first and "\n" in code[end : code.find(after, end)]:
        return not _DECLARATOR.match(code, end) or after in KEYWORDS or lexing.looks_like_macro(after)
    return previous in ("const", "noexcept", "override") and after in SPECIFIERS - {"const"}


def _is_declared_name(code: str, after: str, end: int) -> bool:
    """`int SIZE() const`: what follows shows that the name is being declared."""
    return (after in ("const", "noexcept", "override", "final") and code[end - 1] == ")") or (
        lexing.looks_like_macro(after) and following(code, code.find(after, end) + len(after)) in (";", "=", ",")
    )


def _trails(code: str, previous: str, before: int) -> bool:
    """Whether a declarator has just ended."""
    earlier = lexing.preceding(code, before - len(previous))
    if previous == ")":
        opening = lexing.opening_parenthesis(code, before - 1)
        callee = lexing.token_ending(code, lexing.preceding(code, opening)) if opening > 0 else ""
        lambda_or_operator = callee == "]" or "operator" in code[max(0, opening - 12) : opening]
        return (is_word(callee) and callee not in KEYWORDS) or callee == "noexcept" or lambda_or_operator
    if previous in ("const", "noexcept", "override", "final"):
        return lexing.token_ending(code, earlier) in (")", "const", "noexcept", "override")
    if previous == "]":
        return code[before - 2] != "]" and lexing.token_ending(code, lexing.preceding(code, before - 1)) != "["
    if not is_word(previous) or previous in KEYWORDS:
        return False
    typed = lexing.token_ending(code, earlier)
    return (
        typed in BUILTINS
        or typed in ("*", "&", ">")
        or (is_word(typed) and typed not in KEYWORDS and not lexing.looks_like_macro(typed))
    )
