"""Keeps the store from growing without bound."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from contextlib import suppress

from pyroaring import BitMap

from xrefd_indexer import limits
from xrefd_indexer.store.store import Store

_DAY = 24 * 3600


def collect(store: Store, root: str) -> None:
    """Note that a workspace is in use, and drop what is old. It is cheap when there is nothing to drop."""
    now = time.time()
    used = {os.fsdecode(path): when for path, when in store.rows("SELECT root, used FROM workspaces")}
    if used.pop(root, now) < now - _DAY:
        with store.writing() as db:
            db.execute("UPDATE workspaces SET used = ? WHERE root = ?", (now, os.fsencode(root)))
    gone = [path for path, when in used.items() if when < now - limits.UNUSED_DAYS * _DAY or not os.path.isdir(path)]
    [(added,)] = store.rows("SELECT last_id - collected_at_id FROM store")
    if gone or added > limits.SPARE_ROWS:
        forget(store, gone, keep_spare=True)
    for path in store.folder.glob("index-*"):
        with suppress(OSError):
            if not path.name.startswith(store.path.name) and path.stat().st_mtime < now - _DAY:
                path.unlink()


def forget(store: Store, roots: Collection[str], *, keep_spare: bool) -> None:
    """Drop some workspaces, and the rows that no other uses.

    Spare rows are the newest of those that no workspace uses. They make the switch back to a branch cheap.
    """
    with store.writing() as db:
        holdings = store.holdings()
        released = BitMap().union(*[holdings.pop(root) for root in roots if root in holdings])
        held = BitMap().union(*holdings.values())
        unused = store.ids() - held
        allowance = limits.SPARE_ROWS + len(held) // 2
        if not keep_spare:
            doomed = unused
        elif len(spare := unused - released) > allowance:
            doomed = unused - spare[len(spare) - allowance // 2 :]
        else:
            doomed = unused & released
        db.executemany("DELETE FROM workspaces WHERE root = ?", [(os.fsencode(root),) for root in roots])
        store.delete(db, doomed)
        db.execute("UPDATE store SET collected_at_id = last_id")
    store.settle()
