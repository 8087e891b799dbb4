"""Which entries of a folder are left out: git's ignore rules, with or without git, and the settings' exclusions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xrefd_indexer import limits
from xrefd_indexer.workspace import sources
from xrefd_indexer.workspace.git import Repository

_END = "\x01"  # ends both pattern and path, or the pattern would also match all that lies beneath a match
_EVERYTHING = re.compile(r"^/?\*+/? *$", re.MULTILINE)
_WILDCARD = re.compile(r"\[.*\]|[*?]|\\.?")


class _Pattern(Struct):
    glob: str
    clue: str  # is part of every name that matches, so most folders need no regular expression
    lead: str  # starts every folder in which a name can match
    ignores: bool
    folders_only: bool


class _PatternFile:
    def __init__(self, base: str, text: str, path: str = "") -> None:
        self.path = path
        self.base = base
        self._text = text

    def judge(self, folder: str, entries: Mapping[str, bool], joined: str, verdicts: dict[str, bool]) -> None:
        """Note which entries (each with whether it is a folder) the patterns ignore, or bring back."""
        within = folder[len(self.base) :]
        for pattern in self._patterns:
            if pattern.clue in joined and within.startswith(pattern.lead) and (regex := _compile(pattern.glob)):
                for name, is_folder in entries.items():
                    if (
                        pattern.clue in name
                        and (is_folder or not pattern.folders_only)
                        and regex.match(within + name + _END)
                    ):
                        verdicts[name] = pattern.ignores

    @cached_property
    def _patterns(self) -> list[_Pattern]:
        patterns = []
        for line in self._text.split("\n"):
            trimmed = line.rstrip(" ")
            line = line[: len(trimmed) + trimmed.endswith("\\")]
            glob = line.removeprefix("!").removesuffix("/")
            if glob and not line.startswith("#") and len(re.findall(r"\*+", glob)) <= limits.MAX_WILDCARDS:
                clue = max(_WILDCARD.sub("/", glob.rpartition("/")[2]).split("/"), key=len)
                lead = _WILDCARD.split(glob.removeprefix("/"))[0].rpartition("/")[0]
                glob += "/*" if glob.endswith("/**") else ""
                patterns.append(_Pattern(glob, clue, lead, not line.startswith("!"), line.endswith("/")))
        return patterns


@cache
def _compile(glob: str) -> re.Pattern[str] | None:
    from pathspec import GitIgnoreSpec

    with suppress(ValueError, re.error):
        escaped = "\\" + glob if glob[0] in "!# " else glob
        regex: re.Pattern[str] | None = next(iter(GitIgnoreSpec.from_lines([escaped + _END]).patterns)).regex
        return regex
    return None


class Verdict(Struct):
    left_out: set[str]
    tracked_only: set[str]  # ignored folders that hold tracked files
    asked_git: bool


class Rules(Struct, frozen=True):
    """What holds in one folder. Folders are absolute here, and end in a slash."""

    exclusions: _PatternFile
    digest: int  # of all the rest, but for what the repository tracks
    files: tuple[_PatternFile, ...] = ()
    repository: Repository | None = None
    tracked_only: bool = False

    @classmethod
    def above(cls, root: str, exclude: Iterable[str]) -> Rules:
        """What a root inherits from a repository around it, unless that ignores the root as a whole."""
        text = "\n".join(exclude)
        rules = bare = cls(_PatternFile(root, text), sources.digest(text))
        chain = [Path(root), *Path(root).parents]
        top = next((depth for depth, folder in enumerate(chain) if os.path.exists(folder / ".git")), 0)
        for depth in range(top, 0, -1):
            folder = chain[depth].as_posix().rstrip("/") + "/"
            rules = rules.entering(folder, has_git=depth == top, has_ignore_file=True)
            if rules._ignored(folder, {chain[depth - 1].name: True}, chain[depth - 1].name):
                return bare
        return rules

    def entering(self, folder: str, *, has_git: bool, has_ignore_file: bool) -> Rules:
        rules = self
        if has_git:
            repository = Repository(folder)
            rules = replace(rules, files=(), repository=repository, tracked_only=False)
            rules = rules._adding(folder, repository.exclude_file)
        return rules._adding(folder, folder + ".gitignore") if has_ignore_file else rules

    def in_ignored_folder(self) -> Rules:
        return replace(self, tracked_only=True, digest=hash((self.digest, 0)))

    def judge(self, folder: str, entries: Mapping[str, bool]) -> Verdict:
        """`entries` says of each name whether it is a folder."""
        joined = "/".join(entries)
        ignored = set(entries) if self.tracked_only else self._ignored(folder, entries, joined)
        tracked = {name for name in ignored if self.repository and self.repository.tracks(folder + name)}
        excluded: dict[str, bool] = {}
        self.exclusions.judge(folder, entries, joined, excluded)
        left_out = ignored - tracked | {name for name, verdict in excluded.items() if verdict}
        return Verdict(left_out, {name for name in tracked if entries[name]}, bool(ignored))

    def _ignored(self, folder: str, entries: Mapping[str, bool], joined: str) -> set[str]:
        verdicts: dict[str, bool] = {}
        for file in self.files:
            file.judge(folder, entries, joined, verdicts)
        return {name for name, verdict in verdicts.items() if verdict}

    def _adding(self, base: str, path: str) -> Rules:
        text = sources.read(path, limits.MAX_SETTINGS_BYTES).text
        if self.repository is None and base == self.exclusions.base:
            # Such a rule leans on what git tracks, which is unknown here. Source archives ship with it.
            text = _EVERYTHING.sub("", text)
        digest = sources.digest(f"{self.digest}\n{path!a}\n{text}")
        return replace(self, files=(*self.files, _PatternFile(base, text, path)), digest=digest)
