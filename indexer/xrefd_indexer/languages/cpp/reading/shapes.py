"""What a macro does to the syntax around it, learnt from its definition.

Most macros read as a call or a constant, and have no shape. The rest are written out before parsing, from a template:
the body with its inner macros expanded, and one private-use character for each parameter.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import IntEnum

from msgspec import Struct

from xrefd_indexer.languages.cpp.reading import lexing
from xrefd_indexer.languages.cpp.reading.lexing import KEYWORDS, PARENTHESES, SPECIFIERS, STATEMENTS, TAGS
from xrefd_indexer.limits import MAX_EXPANSION

FIRST_MARK = 0xE000
MARK = "[\ue000-\ue0ff]"
NAME = "[\\w\ue000-\ue0ff]"
LONGEST_TEMPLATE = 3000


class Form(IntEnum):
    BLANK = 1  # an annotation: nothing, attributes or specifiers
    SYNTAX = 2  # declares, opens, closes, loops, pastes, or uses an argument as a type or a member
    LIST = 3  # calls other macros, which the place of use chooses
    ALIAS = 4  # another name
    HUGE = 5  # expands past the limit, so it is read as a call


class Shape(Struct, frozen=True, array_like=True):
    form: Form
    template: str
    arity: int  # -1 without parentheses
    variadic: bool = False


class Macro(Struct, frozen=True):
    name: str
    parameters: tuple[str, ...] | None
    variadic: bool
    body: str


Shapes = Callable[[str], Shape | None]

HEAD = re.compile(r"(\w+)(?:\(([^)]*)\))?")
TOKEN = re.compile(f"{NAME}+")
CALLED_PARAMETER = re.compile(rf"(?<!{NAME})({MARK})\s*\(")
UNIQUE = re.compile("__LINE__|__COUNTER__")
_STRINGIFIED = re.compile(rf"(?<!#)#\s*{MARK}")
_OPEN = re.compile(r"\s*\(")
_ATTRIBUTE = re.compile(
    rf"(?:__attribute(?:__)?|__declspec|_Pragma|__pragma|alignas|_Alignas|noexcept|throw)\s*{PARENTHESES}"
    r'|\[\[.*?\]\]|extern\s*"\s*"(?!\s*\{)|__(?:\w+__|cdecl|\w+call)\b(?<!__LINE__)(?<!__FILE__)(?<!__func__)(?<!__COUNTER__)'
    rf"(?<!__FUNCTION__)(?!\s*\(|{MARK})"
)
_CALLS = re.compile(r"(?:\s*[A-Z]\w*\s*\(\)\s*[;,]?){2,}\s*")
_PARAMETER_CALLS = re.compile(rf"(?:\s*{MARK}\s*\(\)\s*[;,]?)+\s*")
_ENUMERATOR = re.compile(rf"\s*({NAME}+)\s*(?:=[^;]*)?,\s*")
_LOOP = re.compile(r"(?:\b(?:for|if|while|switch|catch)\s*\(\)|\belse|\btry)\s*$")
_DO_WHILE = re.compile(r"\}\s*while\s*\(\)\s*$")
_SPECIAL_ARGUMENT = re.compile(
    rf"(?:\.|->|::|~|\b(?:struct|union|enum|new))\s*{MARK}|offsetof\s*\([^()]*{MARK}|{MARK}\s*(?:\*\s*\)|::)"
)
_DEFAULTED = re.compile(r">(?:\s*::\s*\w+)?[\s*]*= \w+\s*$")  # a template parameter
_TYPE = re.compile(
    rf"(?:(?:const|static|struct|union|enum|unsigned)\b[^;]*?\{{.*\}}|(?:{NAME}|[\s:])+(?:<[^()]*>|[*&])[\s*&]*|\([\w\s]*\*\s*{MARK}\s*\))"
)
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_INITIALISED = re.compile(rf"(?:^|(?<=;))([^;={{}}]{{1,300}}+)=((?:[^;(){{}}]++|{PARENTHESES}|{_BRACES})++)(?=;|$)")
_ASSERTION = re.compile(rf"\b(?:static_assert|_Static_assert)\s*{PARENTHESES}\s*;")
_VALUE_BLOCK = re.compile(r"\s*\(\{([^{}]*;)\s*(\((?:[^;]*))\s*;\s*\}\)\s*")  # `({ int n; (T *) f(n); })`
_CHECK = re.compile(rf"(?<=;)\s*if\s*{PARENTHESES}\s*(?:{_BRACES}|return\b[^;{{}}]*;)(?!\s*(?:else|$))")
_FUNCTION_BODY = re.compile(rf"(?:(?<=\))|(?<=\) const)|(?<= override))\s*{_BRACES}")
_ASSIGNED = re.compile(rf"(?:^|[;}}])\s*{MARK}\s*=(?!=)")
_DECLARATION = re.compile(
    rf"\s*((?:(?:{NAME}|::)+(?:\s*<.*?>(?:{NAME}|::)*|\(\))?[\s*&]+){{1,8}}?)((?:{NAME}|::|~)+)\s*(?:$|[(=\[,{{]|:(?!:))",
    re.DOTALL,
)
_TEMPLATE_HEAD = re.compile(r"\s*(?:(?:public|private|protected)\s*:|template\s*<[^<>]+>)")
_ALIAS = re.compile(r"(?:::)?[A-Za-z_]\w*(?:::\w+)*")


def parse_macro(definition: str) -> Macro | None:
    """From what follows `#define`, once comments and continuations are blank."""
    head = HEAD.match(definition)
    if not head:
        return None
    parameters = None
    if head[2] is not None:
        parameters = tuple(p.replace("...", "").strip() or "__VA_ARGS__" for p in head[2].split(",") if p.strip())
    return Macro(head[1], parameters, "..." in (head[2] or ""), definition[head.end() :].strip())


def shape_of(macro: Macro, shapes: Shapes) -> Shape | None:
    body, arity = macro.body, -1 if macro.parameters is None else len(macro.parameters)
    if macro.name in KEYWORDS or len(body) > 8 * MAX_EXPANSION or arity > 200:
        return None
    if macro.parameters:
        marks = {name: chr(FIRST_MARK + number) for number, name in enumerate(macro.parameters)}
        body = TOKEN.sub(lambda word: marks.get(word[0], word[0]), body)
    body = " ".join(body.split())
    if "#" in body:
        body = re.sub(r" ?## ?", "", _STRINGIFIED.sub('""', body))
    if arity <= 0 and _CALLS.fullmatch(lexing.skeleton(body)):
        return Shape(Form.LIST, body, arity)
    template = expand(body, lambda name: None if name == macro.name else shapes(name))
    if template is None:
        return Shape(Form.HUGE, "", arity, macro.variadic)
    bare = _ATTRIBUTE.sub(" ", template)
    words = bare.split()
    if all(word in SPECIFIERS or (bare != template and word.isidentifier() and word.isupper()) for word in words):
        # An empty lower-case function-like macro is usually the stand-in for a function in another configuration.
        stand_in = arity >= 0 and bare == template and not lexing.looks_like_macro(macro.name)
        kept = " ".join(word for word in words if word in SPECIFIERS)
        return None if stand_in else Shape(Form.BLANK, kept, arity, macro.variadic)
    if arity < 0 and _ALIAS.fullmatch(template):
        if template in KEYWORDS:
            return None if template in lexing.BUILTINS else Shape(Form.SYNTAX, template, arity)
        target = shapes(template) if template != macro.name else None
        return target if target and target.arity >= 0 else Shape(Form.ALIAS, template, arity)
    if len(bare) > LONGEST_TEMPLATE and not CALLED_PARAMETER.search(bare):  # worth expanding only for what it declares
        bare = _FUNCTION_BODY.sub(" {}", bare)
        if not _declares(lexing.skeleton(bare)):
            return None
    if not _PARAMETER_CALLS.fullmatch(lexing.skeleton(bare)) and _is_syntax(bare, arity):
        return Shape(Form.SYNTAX, _essential(bare), arity, macro.variadic)
    if CALLED_PARAMETER.search(bare) or (arity <= 0 and _CALLS.fullmatch(lexing.skeleton(bare))):
        return Shape(Form.LIST, bare, arity, macro.variadic)
    return None


def merged(variants: Sequence[Shape | None]) -> Shape | None:
    """One shape for a macro that several configurations define."""
    for form in (Form.SYNTAX, Form.LIST):
        if same := list(dict.fromkeys(shape for shape in variants if shape and shape.form is form)):
            if all(shape.arity < 0 and shape.template.rstrip().endswith(";") for shape in same):
                return Shape(form, " ".join(shape.template for shape in same)[: 8 * LONGEST_TEMPLATE], -1)  # members
            return min(same, key=lambda shape: (-len(set(re.findall(MARK, shape.template))), len(shape.template)))
    if not variants or None in variants:
        return None
    return min((shape for shape in variants if shape), key=lambda shape: shape.form)


def substituted(shape: Shape, arguments: Sequence[str]) -> str | None:
    """The template with arguments in place, or None if their count is wrong."""
    if shape.variadic and len(arguments) >= shape.arity - 1:
        arguments = [*arguments[: shape.arity - 1], ", ".join(arguments[shape.arity - 1 :])]
    if len(arguments) != shape.arity and (shape.arity or any(arguments)):
        return None
    if len(shape.template) + sum(map(len, arguments)) * len(re.findall(MARK, shape.template)) > 40 * MAX_EXPANSION:
        return None
    template = shape.template if arguments[-1:] != [""] or not shape.variadic else without_rest(shape)
    return template.translate({FIRST_MARK + number: argument for number, argument in enumerate(arguments)})


def without_rest(shape: Shape) -> str:
    """The template of a variadic macro that is given no further arguments."""
    return re.sub(rf",\s*{chr(FIRST_MARK + shape.arity - 1)}", "", shape.template)


def expand(text: str, shapes: Shapes) -> str | None:
    """The text with the macros that have a shape written out, or None if it grows past the limit."""
    budget = [8 * MAX_EXPANSION]
    result = _expand(text, shapes, (), budget)
    return result if budget[0] >= 0 else None


def _expand(text: str, shapes: Shapes, active: tuple[str, ...], budget: list[int]) -> str:
    parts, done = [], 0
    for word in TOKEN.finditer(text):
        if word.start() < done or word[0] in active or not (shape := shapes(word[0])):
            continue
        if shape.form is Form.ALIAS and not text.endswith("namespace ", 0, word.start()):
            continue
        end, result = word.end(), shape.template
        if shape.arity >= 0:
            opening = _OPEN.match(text, end)
            if not opening or (end := lexing.after_parentheses(text, opening.end() - 1, len(text))) < 0:
                continue
            arguments = [text[a:b].strip() for a, b in lexing.split_arguments(text, opening.end(), end - 1)]
            if (filled := substituted(shape, arguments)) is None:
                continue
            result = filled
        elif not lexing.looks_like_macro(word[0]) and not (shape.form is Form.BLANK and "_" in word[0]):
            continue
        budget[0] -= len(result) + 10 if shape.form is not Form.HUGE else 8 * MAX_EXPANSION
        if budget[0] < 0 or len(active) > 30:
            break
        inner = _expand(result, shapes, (*active, word[0]), budget).strip()
        parts += [text[done : word.start()], inner]
        done = end
    return "".join(parts) + text[done:]


def declared_word(shape: Shape) -> str:
    """The name, made from one argument, that a macro declares as an enumerator, a member, a variable or a function."""
    outline = lexing.skeleton(shape.template)
    declaration = _DECLARATION.match(outline[:300])
    word = found[1] if (found := _ENUMERATOR.fullmatch(outline)) else declaration[2] if declaration else ""
    return word if shape.form is Form.SYNTAX and re.fullmatch(rf"\w*{MARK}\w*", word) else ""


def _essential(template: str) -> str:
    """Without what would only take time to parse: checks, bodies and initialisers that no binding depends on."""
    template = _ASSERTION.sub("", template)
    if (block := _VALUE_BLOCK.fullmatch(template)) and not _SPECIAL_ARGUMENT.search(block[1]):
        template = block[2]
    template = _CHECK.sub(lambda found: found[0] if re.search(MARK, found[0]) else "", template)
    template = _FUNCTION_BODY.sub(lambda found: found[0] if re.search(MARK, found[0]) else " {}", template)
    if template.count("{") != template.count("}"):
        return template
    return _INITIALISED.sub(_without_initialiser, template)


def _without_initialiser(match: re.Match[str]) -> str:
    head, value = match[1], match[2]
    declaration, before = _DECLARATION.match(head + "="), match.string[: match.start()]
    if not declaration or before.count("(") != before.count(")") or before.count("{") != before.count("}"):
        return match[0]
    continued = match.end() == len(match.string) and value.rstrip().endswith(")")  # `REGISTER(x).Then()`
    if continued or "auto" in head or _SPECIAL_ARGUMENT.search(value):
        return match[0]
    return "" if UNIQUE.search(declaration[2]) or head[declaration.end(2) :].lstrip().startswith("(") else f"{head}= 0"


def _is_syntax(template: str, arity: int) -> bool:
    if all(word in SPECIFIERS or re.fullmatch(MARK, word) for word in template.split()):
        return True  # it wraps part of a declaration
    if (arity >= 0 or "{" in template) and _TYPE.fullmatch(template.strip()):
        return True
    if _DEFAULTED.search(template) or re.match(r"\s*:(?!:)", template):
        return True
    if template.count("{") != template.count("}") or template.rstrip().endswith(":"):
        return True
    outline = lexing.skeleton(template)
    if outline.rstrip().endswith(","):
        return not re.search(rf"{NAME}\s+{NAME}", outline)  # items of a list, and not assembly
    if _LOOP.search(outline) and not _DO_WHILE.search(outline):
        return True
    if arity > 0 and (_SPECIAL_ARGUMENT.search(template) or _ASSIGNED.search(outline) or _pastes(template)):
        return True
    return _declares(outline)


def _pastes(template: str) -> bool:
    """Whether it glues an argument to something, or is nothing but a glued name."""
    return any(len(word) > 1 and re.search(MARK, word) and not UNIQUE.search(word) for word in TOKEN.findall(template))


def _declares(outline: str) -> bool:
    """Whether a statement of a skeleton declares a name that other code could write."""
    for statement in re.split(r";|(?<=\})", outline):
        while head := _TEMPLATE_HEAD.match(statement):
            statement = statement[head.end() :]
        if (match := _DECLARATION.match(statement[:300])) and not UNIQUE.search(match[2]) and match[2] not in KEYWORDS:
            words = set(TOKEN.findall(match[1]))
            tag_only = words <= SPECIFIERS | TAGS and not (words & TAGS and "{" in statement)
            if not tag_only and not words & STATEMENTS and "template" not in words:
                return True
    return False
