"""Finding a workspace's files, and what changed since they were last found."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from xrefd_indexer.settings import Settings
from xrefd_indexer.workspace.ignore import Rules
from xrefd_indexer.workspace.sources import RACY, UNREADABLE, settled_signature

_NEVER = frozenset({".git", ".hg", ".svn", ".jj"})
_BY_DESCRIPTOR = os.stat in os.supports_dir_fd and os.scandir in os.supports_fd


class Listing(Struct, array_like=True, gc=False):
    """What one folder holds, but for what is ignored. It stands while its signature and rules do."""

    signature: int = RACY
    rules: int = 0
    index_signature: int = 0  # of git's index, if what git tracks mattered here
    has_git: bool = False
    has_ignore_file: bool = False
    files: dict[str, int] = {}  # name to signature
    folders: dict[str, bool] = {}  # name to whether only tracked files count in it
    links: list[str] = []
    skipped: dict[str, str] = {}  # name to reason


Tree = dict[str, Listing]  # by folder: `` for the root, `a/b/` below it, `/usr/include/` outside it


class Changes(Struct):
    added: list[str] = []
    modified: list[str] = []  # or perhaps only touched
    removed: list[str] = []


def paths_of(tree: Tree) -> list[str]:
    return [folder + name for folder, listing in tree.items() for name in listing.files]


def split(path: str) -> tuple[str, str]:
    """A path's folder, as a key of a tree, and its name."""
    cut = path.rfind("/") + 1
    return path[:cut], path[cut:]


def signature_in(tree: Tree, path: str) -> int | None:
    folder, name = split(path)
    return listing.files.get(name) if (listing := tree.get(folder)) else None


def holds(tree: Tree, path: str) -> bool:
    """Whether a path is one of a tree's files or folders."""
    return path == "." or path + "/" in tree or signature_in(tree, path) is not None


def compare(old: Tree, new: Tree) -> Changes:
    changes = Changes()
    for folder in old.keys() - new.keys():
        changes.removed += [folder + name for name in old[folder].files]
    for folder, listing in new.items():
        if (earlier := old.get(folder)) is None:
            changes.added += [folder + name for name in listing.files]
        elif earlier is not listing:
            changes.removed += [folder + name for name in earlier.files.keys() - listing.files.keys()]
            for name, signature in listing.files.items():
                if name not in earlier.files:
                    changes.added.append(folder + name)
                elif signature == RACY or signature != earlier.files[name]:
                    changes.modified.append(folder + name)
    return changes


class Walker:
    """Follows no link. A listing in which nothing changed stays the same object.

    `root` is resolved, and ends in a slash; so does `cache`, which is never entered. `watch` hears of a folder before
    it is read, and `watch_file` of each file outside the tree that rules depend on.
    """

    def __init__(self, root: str, cache: str, watch: Callable[[str], None], watch_file: Callable[[str], None]) -> None:
        self._root = root
        self._cache = cache
        self._watch = watch
        self._watch_file = watch_file
        self._inherited: dict[str, Rules] = {}

    def walk(self, old: Tree, settings: Settings, found: Callable[[str, Listing], None] | None = None) -> Tree:
        tree: Tree = {}
        self._inherited = {}
        pending = [(folder, Rules.above(self._absolute(folder), ())) for folder in settings.outside_roots if folder]
        pending.append(("", Rules.above(self._root, settings.exclude)))
        for _, rules in pending:
            for file in rules.files:
                self._watch_file(file.path)
        repositories = set()
        while pending:
            folder, inherited = pending.pop()
            absolute = self._absolute(folder)
            if folder in tree or absolute == self._cache or folder == self._root:
                continue
            self._watch(absolute)
            self._inherited[folder] = inherited
            tree[folder], rules = self._visit(folder, old.get(folder))
            if found:
                found(folder, tree[folder])
            if (repository := rules.repository) and repository not in repositories:
                repositories.add(repository)
                self._watch_file(f"{repository.folder}/index")
                self._watch_file(repository.exclude_file)
            for name, tracked_only in tree[folder].folders.items():
                pending.append((f"{folder}{name}/", rules.in_ignored_folder() if tracked_only else rules))
        return tree

    def revisit(self, old: Tree, folders: Iterable[str]) -> Tree | None:
        """Look again at the files of some folders. None if more than files changed, so that a walk is needed."""
        tree = old.copy()
        for folder in folders:
            before = old[folder]
            tree[folder] = after = self._visit(folder, before)[0]
            if (after.rules, after.folders) != (before.rules, before.folders):
                return None
        return tree

    def _absolute(self, folder: str) -> str:
        return os.path.join(self._root, folder)

    def _visit(self, folder: str, old: Listing | None) -> tuple[Listing, Rules]:
        absolute, inherited, now = self._absolute(folder), self._inherited[folder], time.time_ns()
        descriptor = None
        try:
            if _BY_DESCRIPTOR:
                descriptor = os.open(absolute[:-1] or "/", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            where = absolute if descriptor is None else descriptor
            signature = settled_signature(os.stat(where), now)
            if old and old.signature == signature != RACY:
                rules = inherited.entering(absolute, has_git=old.has_git, has_ignore_file=old.has_ignore_file)
                if old.rules == rules.digest and old.index_signature in (0, _index_signature(rules)):
                    files = _signatures(old.files, where, now)
                    unchanged = files == old.files and RACY not in files.values()
                    return old if unchanged else replace(old, files=files), rules
            listing, rules = _list(absolute, where, inherited, now)
            listing.signature = signature
            return listing, rules
        except OSError as error:
            return Listing(skipped={"": f"{UNREADABLE}: {error.strerror}"}), inherited
        finally:
            if descriptor is not None:
                os.close(descriptor)


def _list(absolute: str, where: int | str, inherited: Rules, now: int) -> tuple[Listing, Rules]:
    with os.scandir(where) as scan:
        entries = {entry.name: entry for entry in scan}
    listing = Listing(has_git=".git" in entries, has_ignore_file=".gitignore" in entries)
    rules = inherited.entering(absolute, has_git=listing.has_git, has_ignore_file=listing.has_ignore_file)
    kinds = {name: entry.is_dir(follow_symlinks=False) for name, entry in entries.items() if name not in _NEVER}
    verdict = rules.judge(absolute, kinds)
    listing.rules, listing.index_signature = rules.digest, _index_signature(rules) if verdict.asked_git else 0
    files = []
    for name, is_folder in kinds.items():
        if name in verdict.left_out:
            continue
        if is_folder:
            listing.folders[name] = name in verdict.tracked_only
        elif entries[name].is_file(follow_symlinks=False):
            files.append(name)
        elif entries[name].is_symlink():
            listing.links.append(name)
        else:
            listing.skipped[name] = "not a regular file"
    listing.files = _signatures(files, where, now)
    return listing, rules


def _index_signature(rules: Rules) -> int:
    return rules.repository.index_signature if rules.repository else 0


def _signatures(names: Iterable[str], where: int | str, now: int) -> dict[str, int]:
    prefix, descriptor = ("", where) if isinstance(where, int) else (where, None)
    signatures = {}
    for name in names:
        try:
            signatures[name] = settled_signature(os.lstat(prefix + name, dir_fd=descriptor), now)
        except FileNotFoundError:
            continue
    return signatures


def link_targets(root: str, tree: Tree) -> dict[str, str]:
    """Where each symbolic link leads, spelled as the index spells paths. The root itself is `.`."""
    links = [folder + name for folder, listing in tree.items() for name in listing.links]
    targets = {link: os.path.realpath(os.path.join(root, link)).replace(os.sep, "/") for link in links}
    return {link: "." if target + "/" == root else target.removeprefix(root) for link, target in targets.items()}
