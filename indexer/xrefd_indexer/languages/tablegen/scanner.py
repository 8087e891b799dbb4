"""Extracts the facts of a TableGen file."""

from __future__ import annotations

import re

import msgspec

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.declared import record_include
from xrefd_indexer.languages.scanning import COMMENT, TOO_DEEP, Tokens, is_name, quoted
from xrefd_indexer.languages.tablegen.model import Context, FieldDetail, Parents
from xrefd_indexer.limits import MAX_NESTING
from xrefd_indexer.model import Declaration, Kind, Role
from xrefd_indexer.text import words

_STRING = quoted('"') + r"|\[\{(?:[^}]++|\}(?!\]))*+(?:\}\])?"
_DIRECTIVE = r"#(?:ifdef|ifndef|define|else|endif)\b.*"
PROSE = re.compile(f"{COMMENT}|{_STRING}")
_TOKEN = re.compile(rf"\s+|{COMMENT}|{_DIRECTIVE}|({_STRING}|[!$]?\w+|\.\.\.|\S)")
_NUMBER = re.compile(r"\d+|0x[\da-fA-F]+|0b[01]+")
_RECORDS = {"class": Kind.CLASS, "multiclass": Kind.CLASS, "def": Kind.RECORD, "defm": Kind.RECORD}
_STATEMENTS = words("class multiclass def defm defset defvar deftype foreach let if include assert dump")
_BUILT_IN = words("bit bits int string list dag code true false NAME field in then else") | _STATEMENTS
_ENDS = _STATEMENTS | {"", ";", "in", "then", "else"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_VARIABLES = {"!foreach": (0,), "!filter": (0,), "!foldl": (2, 3)}  # which arguments declare one
_OPERAND_LISTS = frozenset({"ins", "outs", "region", "successor"})


class _Local(msgspec.Struct):
    context: str
    type: str = ""  # the class, if it is declared with one


def extract(text: str) -> FactsBuilder:
    scanner = _Scanner(text)
    while scanner.tokens.next:
        scanner.statement()
    return scanner.facts


def _is_identifier(token: str) -> bool:
    named = is_name(token) or (token[:1].isdigit() and not _NUMBER.fullmatch(token))
    return named and token not in _BUILT_IN


class _Scanner:
    def __init__(self, text: str) -> None:
        self.facts = FactsBuilder()
        self.tokens = Tokens(_TOKEN, text)
        self.locals: dict[str, _Local] = {}
        self.operands: dict[str, str] = {}  # the contexts of the current record's `$names`
        self.record = ""
        self.container = ""
        self.lets: list[int] = []
        self.depth = 0
        self.lists = 0  # how many are open
        self.declared = 0

    # Statements

    def statement(self) -> None:
        """Takes at least one token."""
        tokens = self.tokens
        start, word = tokens.offset, tokens.next
        if not self._descend():
            return
        if word in _STATEMENTS or not self.record:
            tokens.take()
        if word in _RECORDS:
            self._record(word, start)
        elif word == "include" and tokens.next.startswith('"'):
            offset = tokens.offset
            record_include(self.facts, tokens.take(), offset, public=True)
        elif word == "let":
            self._let(start)
        elif word in ("defvar", "deftype", "defset"):
            self._variable(word, start)
        elif word == "foreach":
            self._foreach()
        elif word == "if":
            self._values()
            while tokens.accept("then") or tokens.accept("else"):
                self._block()
        elif word in _STATEMENTS:
            self._values()
        elif self.record:
            self._field(start)
        self.depth -= 1

    def _descend(self) -> bool:
        if self.depth >= MAX_NESTING:
            self.facts.problem = TOO_DEEP
            self.tokens.take()
            return False
        self.depth += 1
        return True

    def _block(self) -> None:
        """Statements in braces, or else one."""
        tokens, outer = self.tokens, self.locals
        self.locals = dict(outer)
        if not tokens.accept("{"):
            self.statement()
        else:
            while tokens.next and not tokens.accept("}") and not (self.record and tokens.next in _RECORDS):
                self.statement()
        self.locals = outer

    def _record(self, keyword: str, start: int) -> None:
        tokens, outer, container = self.tokens, self.locals, self.container
        self.locals, self.operands = dict(outer), {}
        offset, name = tokens.offset, ""
        if _is_identifier(tokens.next) and (tokens.next not in outer or _RECORDS[keyword] is Kind.CLASS):
            name = tokens.take()
        while tokens.next not in _ENDS and tokens.next not in (":", "{", "<", "}"):  # pasted to the name
            self._value(pasted=True)
        self.record, self.container = str(start), ".".join(filter(None, (container, name)))
        if tokens.accept("<"):
            self._template_arguments()
        parents: list[str] = []
        while tokens.accept(",") if parents else tokens.accept(":"):
            parents.append(self._parent())
        if parents:
            self.facts.notes.append(msgspec.json.encode(Parents(start, parents, self.lets)).decode())
        if keyword == "multiclass":
            self.record = ""
        defines = tokens.next == "{" or keyword != "class" or bool(parents) or len(self.locals) > len(outer)
        if tokens.next == "{":
            self._block()
        tokens.accept(";")
        self.locals, self.record, self.container = outer, "", container
        if name:
            self._declare(Declaration(name, _RECORDS[keyword], offset, start, tokens.end, container, defines))

    def _template_arguments(self) -> None:
        tokens = self.tokens
        while tokens.next not in _ENDS and not tokens.accept(">"):
            written = self._type()
            if _is_identifier(tokens.next):
                self._local(Role.PARAMETER, written)
            if tokens.accept("="):
                self._values(",", ">")
            if not tokens.accept(",") and tokens.next != ">":
                break

    def _parent(self) -> str:
        tokens, name = self.tokens, ""
        if _is_identifier(tokens.next):
            name = self._use(Role.BASE, Context.GLOBAL)
        if tokens.next == "<":
            self._group(name)
        return name

    def _type(self) -> str:
        """Returns the class that it names, even within lists."""
        tokens, opened, name = self.tokens, 0, ""
        while tokens.next in ("list", "bits") and tokens.peek(1) == "<":
            tokens.take()
            opened += bool(tokens.take())
        if _is_identifier(tokens.next):
            name = self._use(Role.READ, Context.GLOBAL)
        elif tokens.next not in _ENDS and tokens.next != "}":
            tokens.take()
        while opened and tokens.accept(">"):
            opened -= 1
        return name

    def _field(self, start: int) -> None:
        tokens = self.tokens
        if tokens.accept(";") or tokens.next in _ENDS or tokens.next == "}":
            if tokens.offset == start:
                tokens.take()
            return
        tokens.accept("field")
        detail = msgspec.Raw(msgspec.json.encode(FieldDetail(int(self.record), self._type())))
        if _is_identifier(tokens.next) and (not tokens.starts_line or tokens.peek(1) in ("=", ";")):
            offset, name = tokens.offset, tokens.take()
            if tokens.next in ("=", "{"):
                self._values()
            tokens.accept(";")
            self._declare(Declaration(name, Kind.FIELD, offset, start, tokens.end, self.container, True, detail))

    def _let(self, start: int) -> None:
        tokens = self.tokens
        while _is_identifier(tokens.next):
            if tokens.next in ("append", "prepend") and is_name(tokens.peek(1)):
                tokens.take()
            self._use(Role.WRITE, Context.FIELD + self.record if self.record else f"{Context.LET}{start}")
            self._values(",")
            tokens.accept(",")
            if self.record:
                return
        if tokens.accept("in"):
            outer, self.lets = self.lets, [*self.lets, start]
            self._block()
            self.lets = outer

    def _variable(self, keyword: str, start: int) -> None:
        tokens = self.tokens
        if keyword == "defset":
            self._type()
        if not _is_identifier(tokens.next):
            return
        offset, name = tokens.offset, tokens.take()
        tokens.accept("=")
        if keyword == "defset":
            self._block()
        else:
            self._values()
        if self.depth > 1 and keyword == "defvar":
            self._local(Role.LOCAL, "", name, offset)
        else:
            kind = Kind.TYPEDEF if keyword == "deftype" else Kind.VARIABLE
            self._declare(Declaration(name, kind, offset, start, tokens.end, "", True))

    def _foreach(self) -> None:
        tokens, outer = self.tokens, self.locals
        if _is_identifier(tokens.next):
            offset, name = tokens.offset, tokens.take()
            self._values()
            self.locals = dict(outer)
            self._local(Role.LOCAL, "", name, offset)
        if tokens.accept("in"):
            self._block()
        self.locals = outer

    # Values

    def _values(self, *stops: str) -> None:
        """Up to the end of the statement, or to one of `stops` outside brackets."""
        tokens = self.tokens
        while (token := tokens.next) not in _ENDS and token != "}" and token not in stops:
            self._value()

    def _value(self, *, pasted: bool = False) -> None:
        tokens = self.tokens
        token = tokens.next
        if token in _CLOSERS:
            self._group("")
        elif token[0] == "$" and len(token) > 1:
            self._operand(declares=False)
        elif token[0] == "!":
            self._operator()
        elif not _is_identifier(token) or (pasted and token not in self.locals):
            tokens.take()
        elif local := self.locals.get(token):
            self._use(Role.READ, local.context)
            self._members(local.type)
        elif tokens.peek(1) == "<" and not pasted:
            self._group(self._use(Role.READ, Context.GLOBAL))
            self._members(token)
        else:
            self._members(self._use(Role.READ, Context.VALUE + self.record))
        if tokens.next == ".":
            self._members("")

    def _members(self, path: str) -> None:
        tokens = self.tokens
        while tokens.next == "." and _is_identifier(tokens.peek(1)):
            tokens.take()
            name = self._use(Role.READ, f"{Context.MEMBER}{self.record}.{path}")
            path = f"{path}.{name}" if path.count(".") < MAX_NESTING else ""

    def _operator(self) -> None:
        tokens, outer = self.tokens, self.locals
        operator, cast = tokens.take(), ""
        if tokens.accept("<"):
            cast = self._type()
            tokens.accept(">")
        if tokens.next == "(":
            self.locals = dict(outer) if operator in _VARIABLES else outer
            self._group("", _VARIABLES.get(operator, ()))
            self.locals = outer
        self._members(cast)

    def _group(self, callee: str, variables: tuple[int, ...] = ()) -> None:
        """What is in brackets. `callee` is the class that takes it as arguments."""
        if not self._descend():
            return
        tokens = self.tokens
        opener, position = tokens.take(), 0
        closer, declares = _CLOSERS[opener], opener == "(" and tokens.next in _OPERAND_LISTS
        self.lists += opener == "["
        while (token := tokens.next) not in _ENDS and not tokens.accept(closer) and token != "}":
            if token == ",":
                position += bool(tokens.take())
            elif declares and token[0] == "$" and len(token) > 1:
                self._operand(declares=True)
            elif position in variables and _is_identifier(token):
                self._local(Role.LOCAL, "")
            elif callee and tokens.peek(1) == "=" and _is_identifier(token):
                self._use(Role.READ, Context.ARGUMENT + callee)
            else:
                self._value()
        self.lists -= opener == "["
        self.depth -= 1

    def _operand(self, *, declares: bool) -> None:
        """A `$name`. One of a named record's own operands is a member; any other is local to the record."""
        tokens = self.tokens
        offset, name = tokens.offset + 1, tokens.take()[1:]
        if not declares and name in self.operands:
            self.facts.occur(name, offset, Role.READ, self.operands[name])
        elif declares and self.container and not self.lists:
            operand = Declaration(name, Kind.FIELD, offset, offset - 1, tokens.end, self.container, True)
            self.operands[name] = self._declare(operand)
        else:
            self.operands[name] = self._declaring(name, offset, Role.PARAMETER if declares else Role.LOCAL)

    # Facts

    def _use(self, role: Role, context: str) -> str:
        offset, name = self.tokens.offset, self.tokens.take()
        self.facts.occur(name, offset, role, context)
        return name

    def _declaring(self, name: str, offset: int, role: Role) -> str:
        self.declared += 1
        context = f"{Context.DECLARED}{self.declared}"
        self.facts.occur(name, offset, role, context)
        return context

    def _local(self, role: Role, written: str, name: str = "", offset: int = 0) -> None:
        """Declares a name that is given, or else the next token."""
        if not name:
            offset, name = self.tokens.offset, self.tokens.take()
        self.locals[name] = _Local(self._declaring(name, offset, role), written)

    def _declare(self, declaration: Declaration) -> str:
        self.facts.declare(declaration, member=bool(declaration.container) or declaration.kind is Kind.FIELD)
        if declaration.defines:
            return self._declaring(declaration.name, declaration.offset, Role.DEFINITION)
        self.facts.occur(declaration.name, declaration.offset, Role.DECLARATION, Context.GLOBAL)
        return ""
