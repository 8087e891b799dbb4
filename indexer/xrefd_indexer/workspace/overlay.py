"""Makes the state for a snapshot and the open buffers, and a new one only when the text of a file has changed."""

from __future__ import annotations

import threading
from collections.abc import Mapping

from xrefd_indexer.languages import CPP, TEXT, language_of
from xrefd_indexer.workspace import jobs
from xrefd_indexer.workspace.buffers import Buffer
from xrefd_indexer.workspace.snapshot import Snapshot
from xrefd_indexer.workspace.state import DeclaredNames, State
from xrefd_indexer.workspace.tasks import Outcome


class Overlay:
    def __init__(self) -> None:
        self._buffers: dict[str, Buffer] = {}
        self._lock = threading.Lock()
        self._names = DeclaredNames()
        self._disk: Snapshot | None = None
        self._state: State | None = None
        self._shape: object = None  # all that the state's layout depends on

    def set(self, path: str, text: str | None) -> None:
        if text is None:
            self._buffers.pop(path, None)
        else:
            self._buffers[path] = Buffer(text)

    def state(self, disk: Snapshot) -> State:
        with self._lock:
            unsaved, state = self._unsaved(disk), self._state
            if state and disk is self._disk and state.snapshot.facts is not disk.facts:
                _catch_up(state.snapshot, disk)
            if state is None or state.full or disk is not self._disk or _digests(unsaved) != _digests(state.buffers):
                surveyed = {file: _survey(disk, file, buffer) for file, buffer in unsaved.items()}
                shape = {file: (outcome.includes, outcome.defines) for file, outcome in surveyed.items()}
                same = state and disk is self._disk and shape == self._shape
                snapshot = state.snapshot if state and same else _under(disk, unsaved, surveyed)
                state = self._state = State(snapshot, unsaved, self._names)
                self._disk, self._shape = disk, shape
            return state

    def _unsaved(self, disk: Snapshot) -> dict[int, Buffer]:
        """The buffers that differ from the disk."""
        layout, unsaved = disk.layout, {}
        for given, buffer in self._buffers.copy().items():
            if (path := layout.through_links(given)) not in layout.paths.ids:
                layout.paths.add([path])
            file = layout.paths.ids[path]
            if layout.has(file) and not disk.digests[file]:
                disk.text(file)
            if not layout.has(file) or disk.digests[file] != buffer.digest:
                unsaved[file] = buffer
        return unsaved


def _survey(disk: Snapshot, file: int, buffer: Buffer) -> Outcome:
    """A file of no language is read as C++, since a buffer may come to include it."""
    language = language_of(disk.layout.paths.names[file])
    return buffer.survey(file, CPP if language == TEXT else language)


def _digests(buffers: Mapping[int, Buffer]) -> dict[int, int]:
    return {file: buffer.digest for file, buffer in buffers.items()}


def _under(disk: Snapshot, unsaved: dict[int, Buffer], surveyed: dict[int, Outcome]) -> Snapshot:
    """The snapshot as the buffers' includes and macros make it."""

    def survey_as_cpp(files: list[int]) -> list[Outcome]:
        return [unsaved[f].survey(f, CPP) if f in unsaved else jobs.survey_text(f, CPP, disk.text(f)) for f in files]

    if not unsaved:
        return disk
    added = [file for file in unsaved if not disk.layout.has(file)]
    layout = disk.layout.derive(added, (), surveyed, disk.layout.surroundings, survey_as_cpp)
    return disk if layout is disk.layout else disk.with_layout(layout)


def _catch_up(ours: Snapshot, disk: Snapshot) -> None:
    """Take the facts that background work has made since, where the buffers' macros do not bear on them."""
    if new := (disk.facts.known & ours.facts.missing) - ours.apart:
        ours.apart |= disk.outdated_by(ours.layout, new)
        ours.facts.learn({file: disk.facts.ids[file] for file in new - ours.apart})
