"""What is asked of a worker process, and what it answers."""

from __future__ import annotations

from enum import IntEnum
from typing import IO, TypeVar

from msgspec import Struct

from xrefd_indexer.store import NewFacts, Stamp
from xrefd_indexer.workspace import wire
from xrefd_indexer.workspace.sources import Needle

T = TypeVar("T")


class Action(IntEnum):
    SURVEY = 1  # read a file as it is now, for its digest and directives
    SCAN = 2  # look for a needle
    WORDS = 3  # store the words
    FACTS = 4  # store the words and the facts
    EXTRACT = 5  # return the facts of a given text


class Job(Struct, array_like=True, gc=False):
    """One file, with what it is expected to be."""

    file: int
    path: str
    language: str
    signature: int = 0
    digest: int = 0
    text: str = ""
    failure: str = ""  # if set, the file's extraction kills workers: record this in place of its facts


class Task(Struct):
    action: Action
    root: str = ""
    cache: str = ""
    stamp: Stamp = Stamp()
    needle: Needle = Needle(())
    seconds: float = 0.1  # after which the jobs not yet begun are handed back
    jobs: list[Job] = []
    defines: bytes | None = None  # the macros from now on, packed


class Outcome(Struct, array_like=True, gc=False):
    file: int
    digest: int = 0
    skipped: str = ""
    changed: bool = False  # the file is not what the job expected, and nothing was done
    found: bool = False
    content: int = 0
    facts: int = 0
    includes: str = ""
    defines: str = ""
    extracted: NewFacts | None = None


class Reply(Struct):
    outcomes: list[Outcome] = []  # for the first so many jobs
    error: str = ""  # the name of an exception's class
    message: str = ""


def send(pipe: IO[bytes], message: Struct) -> None:
    data = wire.encode(message)
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def receive(pipe: IO[bytes], kind: type[T]) -> T:
    size = int.from_bytes(pipe.read(8))
    if not 0 < size < 1 << 32 or len(data := pipe.read(size)) < size:
        raise EOFError
    return wire.decode(data, kind)
