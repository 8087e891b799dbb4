"""The database file: where it is, how it is made, and what each way of failing means."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from xrefd_indexer.errors import XrefdError

FORMAT = 1  # of the schema and of the words; a change to an extractor needs no new one
_DRAFT = "new.db"
_WAIT_SECONDS = 3600  # for the one writer's turn
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT}
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_CANTOPEN: "it is read-only or cannot be opened",
}
_POSTINGS = """USING fts5(tokens, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'")"""


class StoreChanged(Exception):
    """The store was replaced or lost rows, so the ids in hand must be checked."""


class Damaged(StoreChanged):
    """The store must be thrown away."""


class Stamp(Struct, frozen=True, array_like=True):
    """Ids are never reused under one identity, and no row goes during one epoch."""

    identity: int = 0
    epoch: int = 0


def cache_folder() -> Path:
    if os.path.isabs(base := os.environ.get("XDG_CACHE_HOME", "")):
        return Path(base, "xrefd")
    from platformdirs import user_cache_path

    return user_cache_path("xrefd", appauthor=False)


class Database:
    """One connection for each thread. SQLite's errors leave it as `StoreChanged`, `Damaged` or `XrefdError`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / f"index-{FORMAT}.db"
        self._local = threading.local()
        self._inode: int | None = None

    def open(self, *, create: bool = True) -> Stamp:
        """Start afresh with whatever file is there now."""
        if create and not self.path.exists():
            with self.lock("store"):
                if not self.path.exists():
                    self._create()
        self._local, self._inode = threading.local(), self._present_inode()
        if self.rows("PRAGMA user_version") != [(FORMAT,)]:
            raise Damaged
        return self.stamp()

    def close(self) -> None:
        self._local = threading.local()

    def discard(self) -> None:
        """Delete the file that was opened, unless another process has replaced it already."""
        with self.lock("store"):
            if not self.replaced():
                self.close()
                self._delete()
                self._inode = None

    def delete_all(self) -> None:
        """Of every format."""
        if self.folder.is_dir():
            with self.lock("store"), self._on_disk():
                for path in sorted(self.folder.glob("index-*")):
                    path.unlink(missing_ok=True)

    def replaced(self) -> bool:
        return self._inode is None or self._present_inode() != self._inode

    def size(self) -> int:
        total = 0
        for path in self.folder.glob("index-*"):
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def stamp(self) -> Stamp:
        if not (rows := self.rows("SELECT identity, epoch FROM store")):
            raise Damaged
        return Stamp(*rows[0])

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connection().execute(sql, parameters).fetchall()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._meaning(error) from error

    def script(self, sql: str) -> None:
        """Unlike `rows`, it runs to the end a statement that has no columns."""
        try:
            self._connection().executescript(sql)
        except sqlite3.DatabaseError as error:
            raise self._meaning(error) from error

    @contextmanager
    def writing(self, stamp: Stamp | None = None) -> Iterator[sqlite3.Connection]:
        """A transaction, as the only writer. With a stamp, only on a store that still has it."""
        try:
            with self._connection() as connection:
                connection.execute("BEGIN IMMEDIATE")
                if stamp is not None and self.stamp() != stamp:
                    raise StoreChanged
                yield connection
        except sqlite3.DatabaseError as error:
            raise self._meaning(error) from error

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """Exclude other processes, and say whether that succeeded. The lock dies with its holder."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / "locks" / name, mode=0o600)
        with self._on_disk():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if (mode := self.folder.stat().st_mode) & 0o077:
                self.folder.chmod(mode & 0o700)
            (self.folder / "locks").mkdir(0o700, exist_ok=True)
            with suppress(Timeout):
                lock.acquire(blocking=wait, poll_interval=0.01)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _connection(self) -> sqlite3.Connection:
        local = self._local
        connection: sqlite3.Connection | None = getattr(local, "connection", None)
        if connection is None:
            if self.replaced():
                raise StoreChanged
            uri = f"{self.path.as_uri()}?mode=rw"
            connection = sqlite3.connect(uri, _WAIT_SECONDS, isolation_level=None, uri=True)
            for setting in ("synchronous=NORMAL", "wal_autocheckpoint=4000", f"journal_size_limit={32 << 20}"):
                connection.execute(f"PRAGMA {setting}")
            local.connection = connection
        return connection

    def _present_inode(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def _delete(self) -> None:
        with self._on_disk():
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _create(self) -> None:
        """Build an empty store aside and move it into place, so that nobody ever opens half of one."""
        import sqlite_utils

        with self._on_disk():
            for leftover in self.folder.glob(f"{_DRAFT}*"):
                leftover.unlink()
            (draft := self.folder / _DRAFT).touch(0o600)
            db = sqlite_utils.Database(draft, execute_plugins=False)
            try:
                db.executescript("PRAGMA synchronous=OFF; PRAGMA auto_vacuum=INCREMENTAL")
                db.table("store").insert(
                    {"identity": int.from_bytes(os.urandom(7)) + 1, "epoch": 0, "last_id": 0, "collected_at_id": 0}
                )
                db.table("contents").create({"id": int, "digest": int}, pk="id").create_index(["digest"], unique=True)
                facts = {"id": int, "content": int, "key": int, "problem": str, "names": bytes}
                db.table("facts").create(facts, pk="id").create_index(["content", "key"], unique=True)
                for section in ("declarations", "occurrences"):
                    db.table(section).create({"id": int, "packed": bytes}, pk="id")
                workspaces = {"root": bytes, "revision": int, "used": float, "ids": bytes, "manifest": bytes}
                db.table("workspaces").create(workspaces, pk="root")
                for table in ("words", "names"):
                    db.executescript(
                        f"CREATE VIRTUAL TABLE {table} {_POSTINGS};"
                        f"CREATE VIRTUAL TABLE {table}_postings USING fts5vocab({table}, instance);"
                        f"INSERT INTO {table}({table}, rank) VALUES ('automerge', 8)"
                    )
                db.execute(f"PRAGMA user_version={FORMAT}")
                db.enable_wal()
            finally:
                db.close()
            self._delete()
            draft.replace(self.path)

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise StoreChanged from error
        except OSError as error:
            raise self._unwritable((error.strerror or str(error)).lower()) from error
        except sqlite3.DatabaseError as error:
            time.sleep(0.1)
            if not (self.folder / _DRAFT).exists():
                raise StoreChanged from error
            raise self._unwritable(_CAUSES.get(error.sqlite_errorcode & 0xFF, str(error))) from error

    def _meaning(self, error: Exception) -> Exception:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        damaged = code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_IOERR_SHORT_READ
        if not damaged:
            time.sleep(0.1)  # someone may be halfway through deleting the folder
        if self.replaced():
            return StoreChanged()
        if damaged:
            return Damaged(str(error))
        return self._unwritable(_CAUSES.get(code & 0xFF, str(error)))

    def _unwritable(self, cause: str) -> XrefdError:
        return XrefdError(f"cannot write the index in {self.folder}: {cause} (XDG_CACHE_HOME chooses another place)")
