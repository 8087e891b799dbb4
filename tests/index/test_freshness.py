"""Answers follow the disk with no word from the editor, and only new content is parsed."""

import os
import shutil
import time

import pytest

N = "needle\n"
NO_WATCHES = """
import errno, inotify_simple
def add_watch(*_):
    raise OSError(errno.ENOSPC, "No space left on device")
inotify_simple.INotify.add_watch = add_watch
"""


def comes_to_find(client, *paths: str) -> None:
    deadline = time.monotonic() + 60
    while (found := sorted({line["path"] for line in search(client)})) != sorted(paths):
        assert time.monotonic() < deadline, found
        time.sleep(0.02)


def search(client) -> list:
    return client.request("xrefd/search", {"query": "needle"})["lines"]


@pytest.mark.parametrize("watches", ["this system's", "recursive", "none"])
def test_every_kind_of_change_shows(root, write, serve, inject, watches):
    if watches == "recursive":
        inject("from xrefd_indexer.workspace import watch; watch._Inotify = watch._Recursive")
    elif watches == "none":
        pytest.importorskip("inotify_simple")
        inject(NO_WATCHES)
    write({"a.c": N, "dir/b.c": "hay\n"})
    client = serve()
    client.wait_for_index()
    write({"dir/b.c": N, "new/deep/c.c": N})
    comes_to_find(client, "a.c", "dir/b.c", "new/deep/c.c")
    (root / "a.c").rename(root / "dir/d.c")
    (root / "new").rename(root / "moved")
    comes_to_find(client, "dir/b.c", "dir/d.c", "moved/deep/c.c")
    write({"moved/deep/e.c": N})
    shutil.rmtree(root / "dir")
    comes_to_find(client, "moved/deep/c.c", "moved/deep/e.c")
    write({".gitignore": "c.c"})
    comes_to_find(client, "moved/deep/e.c")
    write({".gitignore": "", ".xrefd.toml": 'exclude = ["e.c"]'})
    comes_to_find(client, "moved/deep/c.c")


def test_so_do_changes_to_what_git_tracks_and_to_the_user_s_settings(tmp_path, write, git, serve):
    write({".gitignore": "*.gen", "a.gen": N})
    write({"outside/b.h": N}, tmp_path)
    git("init")
    client = serve()
    comes_to_find(client)
    git("add", "-f", "a.gen")
    comes_to_find(client, "a.gen")
    write({"config/xrefd/settings.toml": f'roots = ["{tmp_path}/outside"]'}, tmp_path)
    comes_to_find(client, "a.gen", f"{tmp_path}/outside/b.h")


def test_a_root_may_be_deleted_and_made_again(root, tmp_path, write, launch):
    write({"a.txt": N})
    client = launch(cwd=tmp_path).initialize()
    comes_to_find(client, "a.txt")
    shutil.rmtree(root)
    comes_to_find(client)
    write({"b.txt": N})
    comes_to_find(client, "b.txt")


def test_a_checkout_of_thousands_of_files_shows(write, git, serve):
    paths = [f"{number % 20}/{number}.txt" for number in range(2000)]
    git("init", "-b", "first")
    for branch, special in ("first", paths[7]), ("second", paths[-7]):
        git("checkout", "-B", branch)
        write(dict.fromkeys(paths, branch) | {special: N})
        git("add", ".")
        git("commit", "-m", branch)
    client = serve()
    comes_to_find(client, paths[-7])
    git("checkout", "first")
    comes_to_find(client, paths[7])


def test_an_edit_that_keeps_size_and_time_shows_after_a_restart(root, write, xrefd, found):
    write({"a.c": "int noodle;"})
    before = (root / "a.c").stat()
    xrefd("index")
    write({"a.c": "int needle;"})
    os.utime(root / "a.c", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert xrefd.rows("status")[0]["changed"] == 1
    assert found() == ["a.c"]


def test_so_does_one_within_the_tick_of_a_coarse_clock(write, inject, xrefd, found):
    inject("""
        import os, time
        def lstat(path, real=os.lstat, **options):
            return os.stat_result(real(path, **options), {"st_mtime_ns": 10**18, "st_ctime_ns": 10**18})
        os.lstat, time.time_ns = lstat, lambda: 10**18 + 10**9
    """)
    write({"a.txt": "noodle"})
    xrefd("index")
    write({"a.txt": "needle"})
    assert found() == ["a.txt"]


def test_only_content_not_seen_before_is_parsed(root, tmp_path, write, spy, xrefd):
    parsed = spy()
    write({"a.cc": "// a\nint a;", "b.cc": "// b\nint b;"})
    xrefd("index")
    assert parsed() == ["a", "b"]
    write({"a.cc": "// a2\nint a2;", "b.cc": "// b\r\nint b;"})
    xrefd("index")
    assert parsed() == ["a2"]
    write({"a.cc": "// a\nint a;"})
    (root / "b.cc").rename(root / "c.cc")
    xrefd("index")
    xrefd("index", cwd=shutil.copytree(root, tmp_path / "second"))
    assert parsed() == []
    xrefd("index", "--rebuild")
    assert parsed() == ["a", "b"]


def test_a_query_parses_only_what_it_needs_and_keeps_it(write, spy, xrefd, found):
    parsed = spy()
    write({"a.cc": "// a\nvoid f() { int needle; }", "b.cc": "// b\nint b;"})
    assert found() == ["a.cc"]
    assert parsed() == ["a"]
    xrefd("index")
    assert parsed() == ["b"]


def test_a_macro_that_changes_shape_has_only_its_users_parsed_again(write, spy, xrefd):
    parsed = spy()
    write({"m.h": "#define OPEN namespace one {\n", "a.cc": "// a\nOPEN\nint needle;\n}", "b.cc": "// b\nint b;"})
    xrefd("index")
    assert parsed() == ["a", "b"]
    write({"m.h": "#define OPEN namespace two {\n"})
    xrefd("index")
    assert parsed() == ["a"]
    assert len(xrefd.places("symbols", "two::needle")) == 1
    write({".xrefd.toml": 'defines = ["OPEN=namespace three {"]'})
    assert [len(xrefd.places("symbols", f"{name}::needle")) for name in ("two", "three")] == [0, 1]


def test_a_buffer_s_macros_and_includes_count_until_it_is_closed(write, serve):
    write({"m.h": "#define OPEN namespace one {\n", "a.cc": "OPEN\nint needle;\n}", "list.def": "int listed;"})
    client = serve()
    client.wait_for_index()

    def symbols():
        return [
            (s["name"], s.get("containerName") or "") for name in ("needle", "listed") for s in client.symbols(name)
        ]

    client.open("m.h", '#define OPEN namespace two {\n#include "list.def"\n')
    assert symbols() == [("needle", "two"), ("listed", "")]
    client.close("m.h")
    assert symbols() == [("needle", "one")]


def test_files_as_people_save_them_give_the_same_answers(write, xrefd):
    lines = ["// note", "struct Box { int größe; };", "int use(Box b) { return b.größe; }"]
    clean = "\n".join([*lines, ""]).encode()
    variants = {
        "clean.cc": clean,
        "bom.cc": b"\xef\xbb\xbf" + clean,
        "crlf.cc": clean.replace(b"\n", b"\r\n"),
        "cr.cc": clean.replace(b"\n", b"\r"),
        "formfeed.cc": clean.replace(b"note", b"\x0c"),
        "latin1.cc": clean.replace(b"note", "été".encode("latin-1")),
        "sjis.cc": clean.replace(b"note", "注釈です".encode("shift-jis")),
        "unended.cc": clean.rstrip(),
        "UPPER.C": clean,
        "UPPER.H": clean,
        "kernel.cu.cc": clean,
        "part.inc": clean,
    }
    write(variants | {"includer.cc": '#include "part.inc"'})
    answers = {}
    for row in xrefd.rows("search", "größe"):
        answers.setdefault(row["path"], []).append(
            {key: row[key] for key in ("line", "column", "text", "scope", "kind")}
        )
    assert [row["scope"] for row in answers["clean.cc"]] == ["", "use"]
    assert answers == dict.fromkeys(variants, answers["clean.cc"])
