"""Reading and writing contents, words, facts and manifests."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import Literal
from zlib import crc32

import msgspec
import zstandard
from pyroaring import AbstractBitMap, BitMap

from xrefd_indexer.store.database import Damaged, Database, Stamp, StoreChanged

Section = Literal["declarations", "occurrences"]
_TERMS_AT_ONCE = 200
_CAPITAL = "§"  # no word holds it, and the tokenizer keeps it
_BEFORE_CAPITAL = re.compile(" (?=[A-Z])")
_decode_ids = msgspec.json.Decoder(list[int]).decode


class NewFacts(msgspec.Struct):
    """What an extractor made of one text."""

    declarations: bytes
    occurrences: bytes
    top_names: set[str]
    member_names: set[str]
    problem: str


class Store(Database):
    """Contents and facts draw their ids from one counter."""

    def content(self, digest: int) -> int:
        """A text's id, or 0."""
        return self._id("SELECT id FROM contents WHERE digest = ?", digest)

    def facts(self, content: int, key: int) -> int:
        """The id of a content's facts for one extractor and dialect, or 0."""
        return self._id("SELECT id FROM facts WHERE content = ? AND key = ?", content, key)

    def add(self, stamp: Stamp, words: Mapping[int, str], facts: Mapping[tuple[int, int], NewFacts]) -> None:
        """Store words (between spaces) by digest, and facts by digest and key, all or nothing. What is there stays."""
        tokens = {digest: _word_tokens(line) for digest, line in words.items()}
        names = {place: (_name_tokens(new), _pack_names(new)) for place, new in facts.items()}
        with self.writing(stamp) as db:
            last = self._id("SELECT last_id FROM store")
            for digest, line in tokens.items():
                if db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (last + 1, digest)).rowcount:
                    last += 1
                    db.execute("INSERT INTO words(rowid, tokens) VALUES (?, ?)", (last, line))
            for (digest, key), new in facts.items():
                line, packed = names[digest, key]
                row = last + 1, self.content(digest), key, new.problem, packed
                if db.execute("INSERT OR IGNORE INTO facts VALUES (?, ?, ?, ?, ?)", row).rowcount:
                    last += 1
                    db.execute("INSERT INTO declarations VALUES (?, ?)", (last, _seal(new.declarations)))
                    db.execute("INSERT INTO occurrences VALUES (?, ?)", (last, _seal(new.occurrences)))
                    db.execute("INSERT INTO names(rowid, tokens) VALUES (?, ?)", (last, line))
            db.execute("UPDATE store SET last_id = ?", (last,))

    def mentioning(
        self, stamp: Stamp, words: Sequence[str], *, prefix: bool = False, ignore_case: bool = False
    ) -> list[int]:
        """The contents that hold any of some words. Of their case, only a first capital counts."""
        tokens = _word_tokens(" ".join(words)).split()
        if ignore_case:
            tokens = [lead + token.lstrip(_CAPITAL) for token in tokens for lead in ("", _CAPITAL)]
        terms = ['"{}"{}'.format(token.replace('"', '""'), "*" * prefix) for token in tokens]
        return [
            content
            for start in range(0, len(terms), _TERMS_AT_ONCE)
            for content in self._matching(stamp, "words", " OR ".join(terms[start : start + _TERMS_AT_ONCE]))
        ]

    def declaring(self, stamp: Stamp, name: str, *, members: bool) -> list[int]:
        """The facts that declare a name, and rarely another."""
        return self._matching(stamp, "names", _name_token(name, members))

    def section(self, stamp: Stamp, section: Section, facts: int) -> bytes:
        sql = f"SELECT packed FROM {section}, store WHERE id = ? AND identity = ?"
        if not (rows := self.rows(sql, (facts, stamp.identity))):
            self._expect(stamp)
            raise Damaged
        return _unseal(rows[0][0])

    def names(self, stamp: Stamp, facts: Iterable[int]) -> Iterator[list[str]]:
        """The names that each of some facts declare."""
        rows = self.rows("SELECT names FROM json_each(?) JOIN facts ON facts.id = value", (id_list(facts),))
        self._expect(stamp)
        decompress = zstandard.ZstdDecompressor().decompress
        return (decompress(_unseal(packed)).decode().splitlines() for (packed,) in rows)

    def problems(self) -> dict[int, str]:
        """Why facts are incomplete, by their id."""
        return dict(self.rows("SELECT id, problem FROM facts WHERE problem != ''"))

    def ids(self) -> BitMap:
        """Of all contents and facts."""
        sql = "SELECT json_group_array(id) FROM (SELECT id FROM contents UNION ALL SELECT id FROM facts)"
        return BitMap(_decode_ids(self.rows(sql)[0][0]))

    def revision(self, root: str) -> int:
        """Changes whenever a workspace's manifest does; 0 if it has none."""
        return self._id("SELECT revision FROM workspaces WHERE root = ?", os.fsencode(root))

    def manifest(self, root: str) -> tuple[int, bytes | None]:
        """A workspace's revision and manifest."""
        rows = self.rows("SELECT revision, manifest FROM workspaces WHERE root = ?", (os.fsencode(root),))
        return (rows[0][0], _unseal(rows[0][1])) if rows else (0, None)

    def save_manifest(self, stamp: Stamp, root: str, manifest: bytes, ids: AbstractBitMap) -> int:
        """Replace a workspace's manifest, which keeps `ids` from being collected. Returns its revision."""
        revision = time.time_ns()
        row = os.fsencode(root), revision, time.time(), _seal(ids.serialize()), _seal(manifest)
        with self.writing(stamp) as db:
            db.execute("INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?, ?, ?)", row)
        return revision

    def holdings(self) -> dict[str, BitMap]:
        """The ids that each workspace's manifest uses."""
        rows = self.rows("SELECT root, ids FROM workspaces")
        return {os.fsdecode(root): BitMap.deserialize(_unseal(ids)) for root, ids in rows}

    def delete(self, db: Connection, ids: AbstractBitMap) -> None:
        """Within `writing`, delete contents and facts. The facts of a content go with it."""
        if not ids:
            return
        db.execute("CREATE TEMP TABLE IF NOT EXISTS doomed (id INTEGER PRIMARY KEY)")
        db.execute("DELETE FROM doomed")
        db.execute("INSERT INTO doomed SELECT value FROM json_each(?)", (id_list(ids),))
        db.execute("INSERT OR IGNORE INTO doomed SELECT id FROM facts WHERE content IN doomed")
        for table in ("words", "names"):  # a contentless table forgets a row only when told its tokens
            db.execute(
                f"INSERT INTO {table}({table}, rowid, tokens) SELECT 'delete', doc, group_concat(term, ' ')"
                f" FROM {table}_postings WHERE doc IN doomed GROUP BY doc ORDER BY doc"
            )
            db.execute(f"INSERT INTO {table}({table}) VALUES ('optimize')")
        for table in ("contents", "facts", "declarations", "occurrences"):
            db.execute(f"DELETE FROM {table} WHERE id IN doomed")
        db.execute("UPDATE store SET epoch = epoch + 1")

    def settle(self) -> None:
        """Give free pages and the log's space back, without waiting for readers."""
        if self._id("PRAGMA freelist_count") > 16:
            self.script("PRAGMA incremental_vacuum")
        patience = self._id("PRAGMA busy_timeout")
        self.rows("PRAGMA busy_timeout=100")
        try:
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.rows(f"PRAGMA busy_timeout={patience}")

    def _id(self, sql: str, *parameters: object) -> int:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else 0

    def _matching(self, stamp: Stamp, table: str, query: str) -> list[int]:
        matches = f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
        rows = self.rows(
            f"SELECT ({matches}) FROM store WHERE identity = ? AND epoch = ?", (query, stamp.identity, stamp.epoch)
        )
        if not rows:
            raise StoreChanged
        return _decode_ids(rows[0][0])

    def _expect(self, stamp: Stamp) -> None:
        if self.stamp() != stamp:
            raise StoreChanged


def id_list(ids: Iterable[int]) -> str:
    return msgspec.json.encode(sorted(ids)).decode()


def _word_tokens(words: str) -> str:
    """Case is folded, for searches that ignore it. `Shape` is marked, to spare references the files with `shape`."""
    return _BEFORE_CAPITAL.sub(f" {_CAPITAL}", f" {words}").casefold()


def _name_token(name: str, member: bool) -> str:
    """A hash, so that `operator==` is one token and `Shape` is not `shape`."""
    return f"{crc32(name.encode(errors='replace'), member):x}"


def _name_tokens(facts: NewFacts) -> str:
    tops = [_name_token(name, False) for name in facts.top_names]
    return " ".join(tops + [_name_token(name, True) for name in facts.member_names])


def _pack_names(facts: NewFacts) -> bytes:
    return _seal(zstandard.compress("\n".join(facts.top_names | facts.member_names).encode(), 1))


def _seal(data: bytes) -> bytes:
    """Add a checksum: SQLite notices damage to its own structure only."""
    return data + crc32(data).to_bytes(4)


def _unseal(sealed: object) -> bytes:
    if not isinstance(sealed, bytes) or crc32(data := sealed[:-4]).to_bytes(4) != sealed[-4:]:
        raise Damaged
    return data
