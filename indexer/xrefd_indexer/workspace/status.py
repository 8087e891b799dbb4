"""What `xrefd status` reports."""

from __future__ import annotations

import os
from pathlib import Path

from msgspec import Struct

from xrefd_indexer.languages import LANGUAGES
from xrefd_indexer.workspace.snapshot import Snapshot
from xrefd_indexer.workspace.tree import holds, link_targets


class Skipped(Struct, frozen=True, order=True):
    path: str
    reason: str


class Status(Struct, frozen=True):
    root: Path | None
    files: dict[str, int]  # text files, by language
    with_facts: int  # files whose facts are current
    changed: int  # files that are new or changed since they were last indexed
    size: int  # bytes on disk, of the store that all workspaces share
    cache: Path
    skipped: list[Skipped]  # files that are left out, or whose facts are incomplete


def status_of(root: Path | None, snapshot: Snapshot) -> Status:
    services, layout, tree = snapshot.services, snapshot.layout, snapshot.tree
    for outcome in snapshot.survey(
        [snapshot.job(file) for file in snapshot.contents.missing if not snapshot.digests[file]]
    ):
        if outcome.skipped:
            snapshot.skipped[outcome.file] = outcome.skipped
    unread = snapshot.skipped.copy()
    problems = services.store.problems() if snapshot.facts.known else {}
    incomplete = {file: problems[row] for file, row in enumerate(snapshot.facts.ids) if row in problems}

    skipped = [Skipped(layout.paths.names[file], reason) for file, reason in (incomplete | unread).items()]
    for folder, listing in tree.items():
        skipped += [Skipped(folder + name or ".", reason) for name, reason in listing.skipped.items()]
    for link, target in link_targets(services.root, tree).items():
        if not holds(tree, target):
            exists = os.path.exists(os.path.join(services.root, link))
            skipped.append(Skipped(link, "a link out of the indexed tree" if exists else "a dangling link"))

    counts = {language: sum(file not in unread for file in layout.files(language)) for language in LANGUAGES}
    return Status(
        root,
        {language: count for language, count in counts.items() if count},
        sum(file not in unread for file in snapshot.facts.known),
        sum(file not in unread for file in snapshot.missing),
        services.store.size(),
        services.store.folder,
        sorted(skipped),
    )
