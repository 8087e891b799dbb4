"""Damage, deaths and rivals cost at most time."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from harness import XREFD

SOURCES = {f"{name}.cc": f"// {name}\nvoid {name}() {{ int needle; }}\n" for name in ("first", "second", "third")}
MANY = {f"f{n}.cc": f"// f{n}\nvoid f{n}() {{ int needle; }}\n" for n in range(400)}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def scopes(xrefd) -> list[str]:
    return sorted(row["scope"] for row in xrefd.rows("search", "needle"))


def database(cache: Path) -> Path:
    [path] = cache.glob("xrefd/index-*.db")
    return path


def sql(cache: Path, statement: str) -> list:
    with closing(sqlite3.connect(database(cache), timeout=60, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def until(condition) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def children(pid: int) -> list[int]:
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def overwrite(path: Path, start: int) -> None:
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xa5" * (len(data) - start))


DAMAGE = {
    "not a database": lambda cache: overwrite(database(cache), 0),
    "overwritten pages": lambda cache: overwrite(database(cache), 16384),
    "truncated": lambda cache: os.truncate(database(cache), 10_000),
    "emptied": lambda cache: os.truncate(database(cache), 0),
    "another version": lambda cache: sql(cache, "PRAGMA user_version=9999"),
    "a missing table": lambda cache: sql(cache, "DROP TABLE words"),
    "missing facts": lambda cache: sql(cache, "DELETE FROM declarations"),
    "altered facts": lambda cache: sql(cache, "UPDATE occurrences SET packed = substr(packed, 2)"),
    "an altered manifest": lambda cache: sql(cache, "UPDATE workspaces SET manifest = substr(manifest, 2)"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_unasked(write, xrefd, cache, damage):
    write(SOURCES)
    xrefd("index")
    DAMAGE[damage](cache)
    assert scopes(xrefd) == ["first", "second", "third"]


@pytest.mark.parametrize("how", ["deleted", "cleaned", "cleaned entirely", "rebuilt"])
def test_a_running_server_outlives_its_index(write, serve, xrefd, cache, how):
    write(SOURCES)
    client = serve()
    client.wait_for_index()
    if how == "deleted":
        cache.rename(cache.with_name("gone"))
    else:
        xrefd(*{"cleaned": ["clean"], "cleaned entirely": ["clean", "--all"], "rebuilt": ["index", "--rebuild"]}[how])
    assert len(client.request("xrefd/search", {"query": "needle"})["lines"]) == 3
    assert [symbol["name"] for symbol in client.symbols("second")] == ["second"]
    assert not client.received("window/showMessage")
    assert scopes(xrefd) == ["first", "second", "third"]


def test_facts_from_other_extractor_code_are_made_again(write, spy, inject, xrefd):
    parsed = spy()
    write(SOURCES)
    xrefd("index")
    parsed()
    inject("from xrefd_indexer.workspace import versions; versions._grammars = lambda: ['tree_sitter_cpp-99']")
    xrefd("index")
    assert parsed() == ["first", "second", "third"]


@pytest.mark.parametrize("room", [1000, 200_000])
def test_a_full_disk_gets_one_clear_message(write, inject, xrefd, room):
    write(MANY | {"words.txt": " ".join(f"word{n * 7919}" for n in range(100_000))})
    inject(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))")
    xrefd.env["PYTHONDONTWRITEBYTECODE"] = "1"
    done = xrefd("index")
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and "cannot write the index" in line and "full" in line
    del xrefd.env["PYTHONPATH"]
    assert len(scopes(xrefd)) == len(MANY)


@pytest.mark.parametrize("cause", ["not a directory", "permission denied"])
def test_so_does_a_cache_that_cannot_be_written(write, serve, xrefd, cache, cause):
    if cause == "not a directory":
        cache.touch()
    elif os.geteuid() == 0:
        pytest.skip("root can write anywhere")
    else:
        cache.mkdir(0o500)
    write(SOURCES)
    [line] = xrefd("search", "needle").stderr.splitlines()
    assert str(cache) in line and cause in line
    client = serve()
    client.wait_until(lambda: client.received("window/showMessage"))
    client.wait_for_index()
    assert [cause in message["message"] for message in client.received("window/showMessage")] == [True]


def test_the_cache_is_for_its_owner_only_and_the_workspace_is_untouched(root, write, xrefd, cache):
    write(SOURCES)
    (cache / "xrefd").mkdir(0o755, parents=True)
    xrefd("index")
    assert [path for path in cache.rglob("*") if path.stat().st_mode & 0o077] == []
    assert sorted(os.listdir(root)) == sorted(SOURCES)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("os.abort()", "crashed"), ("1 / 0", "ZeroDivisionError"), ("sum(range(10**15))", "too long")],
)
def test_an_extractor_s_fault_costs_only_that_file_s_facts(write, spy, inject, xrefd, skipped, fault, reason):
    inject("from xrefd_indexer import limits; limits.PARSE_SECONDS = 2.0")
    parsed = spy(f"if 'second' in text: {fault}")
    write(SOURCES)
    assert xrefd("index").returncode == 0
    parsed()
    assert scopes(xrefd) == ["", "first", "third"]
    assert [(path, reason in why) for path, why in skipped().items()] == [("second.cc", True)]
    assert parsed() == []


def test_a_buffer_that_crashes_the_extractor_does_not_end_the_server(write, spy, serve):
    spy("if 'poison' in text: os.abort()")
    write(SOURCES)
    client = serve()
    client.open("first.cc", "int poison;")
    assert [symbol["name"] for symbol in client.symbols("second")] == ["second"]


@on_linux
def test_a_worker_killed_from_outside_costs_nothing(write, serve, skipped):
    write(SOURCES)
    client = serve()
    client.wait_for_index()
    for worker in children(client.process.pid):
        os.kill(worker, signal.SIGKILL)
    client.open("first.cc", "int afterwards;")
    assert [symbol["name"] for symbol in client.symbols("afterwards")] == ["afterwards"]
    assert skipped() == {}


@on_linux
def test_even_a_hung_worker_dies_with_the_server(write, spy, inject, serve):
    inject("from xrefd_indexer import limits; limits.PARSE_SECONDS = 200.0")
    parsed = spy("sum(range(10**15))")
    write(SOURCES)
    client = serve()
    until(parsed)
    workers = children(client.process.pid)
    client.process.kill()
    assert workers
    until(lambda: not any(map(running, workers)))


def test_after_a_kill_the_next_start_carries_on(root, write, spy, xrefd, cache):
    parsed = spy("import time; time.sleep(0.003)")
    write(MANY)
    with subprocess.Popen([XREFD, "index"], cwd=root, env=xrefd.env) as process:
        until(lambda: list(cache.glob("xrefd/index-*.db")) and sql(cache, "SELECT 1 FROM facts"))
        process.kill()
    [(committed,)] = sql(cache, "SELECT count(*) FROM facts")
    parsed()
    assert scopes(xrefd) == sorted(path.removesuffix(".cc") for path in MANY)
    assert len(parsed()) <= len(MANY) - committed


def test_two_editors_and_a_command_index_a_workspace_once(write, spy, serve, xrefd):
    parsed = spy("import time; time.sleep(0.003)")
    write(MANY)
    clients = [serve(), serve()]
    done = xrefd("index")
    for client in clients:
        client.wait_for_index()
        assert client.symbols("f399")[0]["name"] == "f399"
        assert not client.received("window/showMessage")
    assert (done.returncode, done.stderr) == (0, "")
    assert parsed() == sorted(path.removesuffix(".cc") for path in MANY)


def test_the_index_of_a_vanished_workspace_goes(tmp_path, write, xrefd, cache):
    write(SOURCES)
    write(SOURCES | {"own.cc": "int unheard_of;"}, tmp_path / "other")
    xrefd("index", cwd=tmp_path / "other")
    shutil.rmtree(tmp_path / "other")
    xrefd("index")
    assert sql(cache, "SELECT (SELECT count(*) FROM workspaces), (SELECT count(*) FROM facts)") == [(1, 3)]
    assert sql(cache, "SELECT rowid FROM words('unheard_of')") == []
    assert scopes(xrefd) == ["first", "second", "third"]


def test_old_facts_go_and_clean_removes_the_rest(write, inject, xrefd, cache):
    inject("from xrefd_indexer import limits; limits.SPARE_ROWS = 4")
    for version in range(4):
        write(
            {
                path: f"{text}// {version}\n" + " ".join(f"w{n}{path}" for n in range(3000))
                for path, text in SOURCES.items()
            }
        )
        xrefd("index")
        assert sql(cache, "SELECT count(*) FROM facts")[0][0] <= 2 * len(SOURCES)
    assert scopes(xrefd) == ["first", "second", "third"]
    size = database(cache).stat().st_size
    xrefd("clean")
    assert sql(cache, "SELECT id FROM contents UNION ALL SELECT id FROM facts") == []
    assert database(cache).stat().st_size < size / 2
    xrefd("clean", "--all")
    assert not list(cache.glob("xrefd/index*"))
