"""On a cold start, workers survey the first folders' files while the walk goes on."""

from __future__ import annotations

from xrefd_indexer.languages import language_of
from xrefd_indexer.workspace.jobs import WITH_DIRECTIVES
from xrefd_indexer.workspace.pool import Pool, Work
from xrefd_indexer.workspace.tasks import Action, Job, Outcome, Task
from xrefd_indexer.workspace.tree import Listing

_FILES_AT_ONCE = 400


class HeadStart:
    """Files have no numbers until the walk ends, so they go by their order of finding."""

    def __init__(self, pool: Pool, root: str) -> None:
        self._pool = pool
        self._jobs: list[Job] = []
        self._sent = 0
        self._outcomes: list[Outcome] = []
        self._work = Work(Task(Action.SURVEY, root), (), self._jobs.__getitem__, self._outcomes.extend)

    def found(self, folder: str, listing: Listing) -> None:
        jobs = self._jobs
        for name in listing.files:
            if (language := language_of(name)) in WITH_DIRECTIVES:
                jobs.append(Job(len(jobs), folder + name, language))
        if len(jobs) >= self._sent + _FILES_AT_ONCE:
            self._pool.submit(self._work, range(self._sent, len(jobs)))
            self._sent = len(jobs)

    def finish(self) -> dict[str, Outcome]:
        """What was surveyed, by path. The last few files are left out."""
        if self._sent:
            self._sent = 0
            self._pool.run(self._work, lambda: None)
        return {self._jobs[outcome.file].path: outcome for outcome in self._outcomes}
