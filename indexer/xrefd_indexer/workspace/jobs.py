"""Doing a task: the work itself, apart from the process that it runs in."""

from __future__ import annotations

import gc
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from xrefd_indexer import languages, limits
from xrefd_indexer.facts import FactsBuilder
from xrefd_indexer.languages import PROTO
from xrefd_indexer.store import NewFacts, Store, StoreChanged
from xrefd_indexer.text import words
from xrefd_indexer.workspace import sources, versions
from xrefd_indexer.workspace.packed import Defines
from xrefd_indexer.workspace.tasks import Action, Job, Outcome, Task

WITH_DIRECTIVES = (languages.CPP, PROTO)
_PIECE = 4 << 20
_NOT_WORD = re.compile(r"\W")


def survey(root: str, job: Job) -> Outcome:
    source = _read(root, job)
    return survey_text(job.file, job.language, source.text, source.skipped)


def survey_text(file: int, language: str, text: str, skipped: str = "") -> Outcome:
    outcome = Outcome(file, sources.digest(text), skipped)
    if language in WITH_DIRECTIVES:
        from xrefd_indexer.languages.cpp.directives import scan, scan_proto

        directives = scan_proto(text) if language == PROTO else scan(text)
        outcome.includes, outcome.defines = directives.includes, directives.defines
    return outcome


def no_facts(problem: str = "") -> NewFacts:
    builder = FactsBuilder()
    builder.problem = problem
    return _built(builder)


class Performer:
    """`allow` is told how many seconds the next extraction may take, and 0 once it is over."""

    def __init__(self, allow: Callable[[float], None]) -> None:
        self._allow = allow
        self._defines = Defines({})
        self._store: Store | None = None

    def perform(self, task: Task) -> list[Outcome]:
        if task.defines is not None:
            self._defines = Defines(task.defines)
        deadline = time.monotonic() + task.seconds
        batch = _Batch(self._open(task)) if task.action in (Action.WORDS, Action.FACTS) else None
        outcomes = []
        for job in task.jobs:
            if batch:
                outcomes.append(self._index(task, job, batch))
            elif task.action is Action.SURVEY:
                outcomes.append(survey(task.root, job))
            elif task.action is Action.SCAN:
                outcomes.append(_scan(task, job))
            else:
                outcomes.append(Outcome(job.file, extracted=self._extract(job, job.text, lambda key: False)[1]))
            if time.monotonic() > deadline:
                break
        if batch:
            batch.commit(task, outcomes)
        return outcomes

    def _open(self, task: Task) -> Store:
        if self._store is None or self._store.replaced():
            self._store = Store(Path(task.cache))
            self._store.open(create=False)
        if self._store.stamp() != task.stamp:
            raise StoreChanged
        return self._store

    def _index(self, task: Task, job: Job, batch: _Batch) -> Outcome:
        source = _read(task.root, job)
        digest = sources.digest(text := source.text)
        if digest != job.digest if job.digest else source.signature != job.signature:
            return Outcome(job.file, changed=True)
        if not (content := batch.store.content(digest)):
            batch.words[digest] = " ".join(_words(text))
        if task.action is Action.FACTS and job.language != languages.TEXT:
            key, facts = self._extract(job, text, lambda key: batch.has(digest, content, key))
            batch.keys[job.file] = key
            if facts:
                batch.facts[digest, key] = facts
        return Outcome(job.file, digest, source.skipped, content=content)

    def _extract(self, job: Job, text: str, stored: Callable[[int], bool]) -> tuple[int, NewFacts | None]:
        """A text's key, and its facts unless they are stored. A failure has a key of its own, so it is tried again."""
        problem, version = job.failure, versions.extractor(job.language)
        if len(text) > limits.MAX_PARSED_BYTES:
            problem = f"too large to parse (over {limits.MAX_PARSED_BYTES >> 20} MB)"
        if not problem:
            self._allow(limits.PARSE_SECONDS * (1 + len(text) / (4 << 20)))
            try:
                language = languages.load(job.language)
                dialect = language.dialect(job.path, text, lambda: self._defines.table)
                key = sources.digest(f"{version} {dialect}")
                return key, None if stored(key) else _built(language.extract(text, dialect))
            except StoreChanged:
                raise
            except Exception as error:
                problem = f"extraction failed: {error!r:.200}"
            finally:
                self._allow(0)
                gc.collect(1)  # a small cycle can hold a whole syntax tree, whose size the collector cannot see
        return -sources.digest(problem), no_facts(problem)


class _Batch:
    """What one task adds to the store. It is written at the end, so the writer's turn is short."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.words: dict[int, str] = {}
        self.facts: dict[tuple[int, int], NewFacts] = {}
        self.keys: dict[int, int] = {}

    def has(self, digest: int, content: int, key: int) -> bool:
        return (digest, key) in self.facts or bool(content and self.store.facts(content, key))

    def commit(self, task: Task, outcomes: list[Outcome]) -> None:
        if self.words or self.facts:
            self.store.add(task.stamp, self.words, self.facts)
        for outcome in outcomes:
            if not outcome.changed:
                outcome.content = outcome.content or self.store.content(outcome.digest)
                if outcome.file in self.keys:
                    outcome.facts = self.store.facts(outcome.content, self.keys[outcome.file])
        if self.store.stamp() != task.stamp:
            raise StoreChanged


def _read(root: str, job: Job) -> sources.Source:
    return sources.read(os.path.join(root, job.path))


def _words(text: str) -> frozenset[str]:
    """A piece at a time, since splitting takes ten times the text's memory."""
    found: frozenset[str] = frozenset()
    start = 0
    while gap := _NOT_WORD.search(text, start + _PIECE):
        found |= words(text[start : gap.start()])
        start = gap.start()
    return found | words(text[start:]) if start else words(text)


def _scan(task: Task, job: Job) -> Outcome:
    source = _read(task.root, job)
    changed = not source.matches(job.signature, job.digest)
    text = source.data.decode(errors="replace")  # line ends make no difference to words, and are slow to convert
    return Outcome(job.file, changed=changed, found=changed or task.needle.found_in(text))


def _built(builder: FactsBuilder) -> NewFacts:
    facts = builder.build()
    return NewFacts(
        facts.packed_declarations, facts.packed_occurrences, builder.top_names, builder.member_names, builder.problem
    )
