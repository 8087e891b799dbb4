"""An editor's unsaved text, which replaces its whole file."""

from __future__ import annotations

from functools import cached_property

from xrefd_indexer.facts import Declarations, Occurrences
from xrefd_indexer.languages import CPP, TEXT
from xrefd_indexer.store import NewFacts
from xrefd_indexer.text import words
from xrefd_indexer.workspace import jobs, sources
from xrefd_indexer.workspace.packed import Defines
from xrefd_indexer.workspace.pool import Work
from xrefd_indexer.workspace.snapshot import Snapshot
from xrefd_indexer.workspace.sources import Needle
from xrefd_indexer.workspace.tasks import Action, Job, Outcome


class OpenFacts:
    def __init__(self, facts: NewFacts) -> None:
        self.declarations = Declarations(facts.declarations)
        self.occurrences = Occurrences(facts.occurrences)
        self.top_names = facts.top_names
        self.member_names = facts.member_names


NO_FACTS = OpenFacts(jobs.no_facts())


class Buffer:
    """One version of one buffer. Its facts are never stored."""

    def __init__(self, text: str) -> None:
        self._given = text
        self._surveys: dict[str, Outcome] = {}
        self._facts: tuple[str, Defines | None, OpenFacts] = TEXT, None, NO_FACTS

    @cached_property
    def text(self) -> str:
        """With a stand-in for each half of a surrogate pair, which editors can hold and UTF-8 cannot."""
        return self._given if self._given.isascii() else self._given.encode(errors="replace").decode()

    @cached_property
    def digest(self) -> int:
        return sources.digest(self.text)

    @cached_property
    def _words(self) -> frozenset[str]:
        return words(self.text)

    def mentions(self, needle: Needle) -> bool:
        if needle.prefix or needle.ignore_case:
            return needle.found_in(self.text)
        return not self._words.isdisjoint(needle.words)

    def survey(self, file: int, language: str) -> Outcome:
        if language not in self._surveys:
            self._surveys[language] = jobs.survey_text(file, language, self.text)
        return self._surveys[language]

    def facts(self, file: int, snapshot: Snapshot) -> OpenFacts:
        """They are extracted in a worker, so that no text can crash or hang the server."""
        layout = snapshot.layout
        language = layout.language(file)
        defines = layout.defines if language == CPP else None
        if language == TEXT:
            return NO_FACTS
        if (made := self._facts)[:2] != (language, defines):
            job, outcomes = Job(file, layout.paths.names[file], language, text=self.text), list[Outcome]()
            work = Work(snapshot.task(Action.EXTRACT), [file], lambda _: job, outcomes.extend, defines)
            snapshot.services.pool.run(work)
            assert outcomes[0].extracted
            made = self._facts = language, defines, OpenFacts(outcomes[0].extracted)
        return made[2]
