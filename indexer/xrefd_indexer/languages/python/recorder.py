"""Keeps track of scopes, and of the assignments that reach each point, while a file is walked."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec

from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages.python.model import (
    DEFINING,
    EVERY_ASSIGNMENT,
    SHARED,
    VERSION,
    Assignment,
    Form,
    Op,
    Scope,
    ScopeKind,
)
from xrefd_indexer.model import Declaration, Role

_MAX_REACHING = 8
_FIRST = VERSION + "0"
_WRITE, _LOCAL, _PARAMETER = Role.WRITE.value, Role.LOCAL.value, Role.PARAMETER.value
_encode = msgspec.json.Encoder().encode
Versions = dict[str, str]


class Receiver(msgspec.Struct):
    """A method's first parameter."""

    name: str
    owner: Frame


class Frame:
    """A scope that is being walked."""

    def __init__(self, number: int, scope: Scope, parent: Frame | None) -> None:
        self.number = number
        self.prefix = str(number)
        self.scope = scope
        self.parent = parent
        self.shared = scope.kind in SHARED
        self.qualified: str = ".".join(filter(None, (parent.qualified, scope.name))) if parent else ""
        self.live: Versions = {}
        self.replaced: Versions = {}  # what `live` held before the current branch, for the names that it changed
        self.owners: dict[str, Frame | None] = {}  # of `global` names; None for `nonlocal` ones
        self.receiver: Receiver | None = parent.receiver if parent else None
        self.annotated = False  # its annotation says what it returns

    def set_version(self, name: str, version: str) -> None:
        if name not in self.replaced:
            self.replaced[name] = self.live.get(name, "")
        self.live[name] = version

    def narrow(self, name: str, classes: str) -> None:
        self.set_version(name, f"{self.live.get(name, '').partition(' ')[0]} {classes} {Op.NARROW}")

    def begin_branch(self) -> Versions:
        """Returns what `end_branch` needs."""
        outer, self.replaced = self.replaced, {}
        return outer

    def end_branch(self, outer: Versions) -> Versions:
        """Undoes a branch, and returns the versions that it changed."""
        changed = {name: self.live[name] for name in self.replaced}
        self.live.update(self.replaced)
        self.replaced = outer
        return changed

    def join(self, branches: list[Versions]) -> None:
        """Carries on after one of several branches."""
        for name in {name: None for branch in branches for name in branch}:
            before = self.live.get(name, "")
            self.set_version(name, _merged(branch.get(name, before) for branch in branches))


def _merged(versions: Iterable[str]) -> str:
    distinct = set(versions)
    if len(distinct) == 1:
        return distinct.pop()
    numbers = {number for version in distinct for number in version.partition(" ")[0].split(VERSION)[1:]}
    if len(numbers) > _MAX_REACHING or EVERY_ASSIGNMENT[1:] in numbers:
        return EVERY_ASSIGNMENT
    return "".join(VERSION + number for number in sorted(numbers, key=int))


class _Distant(msgspec.Struct):
    """An assignment to a name of another scope. It waits until that scope's own are known."""

    name: str
    assignment: Assignment
    context: str
    origin: Frame
    owner: Frame | None


class Recorder:
    def __init__(self) -> None:
        self.facts = FactsBuilder()
        self.occur = self.facts.occur
        self.frame = Frame(0, Scope(ScopeKind.MODULE, -1, "", {}), None)
        self.frames = [self.frame]
        self._distant: list[_Distant] = []

    def enter(self, kind: str, name: str = "") -> Frame:
        self.frame = Frame(len(self.frames), Scope(kind, self.frame.number, name, {}), self.frame)
        self.frames.append(self.frame)
        return self.frame

    def assign(self, name: str, offset: int, form: str, value: str, extent: range | None = None) -> None:
        """Records a name that is given a value in the current scope, and its occurrence."""
        frame = self.frame
        if name in frame.owners and form == Form.VARIABLE:
            self.assign_in(frame.owners[name], name, Assignment(offset, form, value), frame.prefix)
            return
        version = self.introduce(name, offset, form, value)
        if form in DEFINING or (version == _FIRST and frame.shared):
            role = self._declare(frame, name, offset, form, extent).value
        else:
            role = _WRITE if version != _FIRST else _LOCAL if form == Form.VARIABLE else _PARAMETER
        self.occur(name, offset, role, frame.prefix + version)

    def introduce(self, name: str, offset: int, form: str, value: str) -> str:
        """The same without the occurrence. Returns the name's new version."""
        frame = self.frame
        if frame.owners.get(name) and form != Form.VARIABLE:
            self.frames[0].scope.names.setdefault(name, []).append(Assignment(offset, form, value))
            return ""
        assignments = frame.scope.names.setdefault(name, [])
        version = f"{VERSION}{len(assignments)}"
        assignments.append(Assignment(offset, form, value))
        frame.set_version(name, version)
        return version

    def assign_in(self, owner: Frame | None, name: str, assignment: Assignment, context: str) -> None:
        """Records an assignment through `self`, `global` or, with no owner, `nonlocal`."""
        assignment.value = f"{Op.WITHIN}{self.frame.number} {assignment.value}"
        self._distant.append(_Distant(name, assignment, context, self.frame, owner))

    def _declare(self, frame: Frame, name: str, offset: int, form: str, extent: range | None) -> Role:
        extent = extent or range(offset, offset + len(name))
        kind = frame.scope.kind_of(name, form)
        declaration = Declaration(name, kind, offset, extent.start, extent.stop, frame.qualified, True)
        self.facts.declare(declaration, member=frame.number > 0)
        return Role.DEFINITION

    def finish(self) -> FactsBuilder:
        for distant in sorted(self._distant, key=lambda distant: distant.origin.scope.name != "__init__"):
            name, assignment, role = distant.name, distant.assignment, Role.WRITE
            if owner := distant.owner or _enclosing_owner(distant.origin, name):
                if name not in owner.scope.names:
                    role = self._declare(owner, name, assignment.offset, assignment.form, None)
                owner.scope.names.setdefault(name, []).append(assignment)
            self.occur(name, assignment.offset, role.value, distant.context)
        for frame in self.frames:
            line, shared = _encode(frame.scope).decode(), frame.shared
            self.facts.scopes.append(line if shared else "")
            self.facts.notes.append("" if shared else line)
        return self.facts


def _enclosing_owner(origin: Frame, name: str) -> Frame | None:
    frame = origin.parent
    while frame and not (frame.scope.kind == ScopeKind.FUNCTION and name in frame.scope.names):
        frame = frame.parent
    return frame
