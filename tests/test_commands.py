"""Every command but `search`, run as a user would."""

from __future__ import annotations

import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import click
import pytest

from harness import XREFD, lay_out
from xrefd_server.cli.commands import xrefd as command_group

TWO_CLASSES = """
    --- lib/pool.h
    namespace mem {
    struct Forward { int $1!depth; void $4Grow(); };
    struct Backward { int $2!depth; };
    }
    --- lib/pool.cc
    #include "pool.h"
    namespace mem {
    void Forward::$4!Grow() { $1depth += 1; }
    int Total(Forward f, Backward b) {
      int $3!depth = f.$1depth + b.$2depth;  // depth
      f.$4Grow();
      return $3depth;
    }
    }
    --- tests/pool_test.cc
    #include "lib/pool.h"
    int Check(mem::Forward f) { return f.$1depth; }
"""


@pytest.fixture
def marks(root):
    return lay_out(root, TWO_CLASSES)


def on_terminal(xrefd, *arguments: str) -> str:
    ours, theirs = pty.openpty()
    env = {name: value for name, value in xrefd.env.items() if name != "NO_COLOR"}
    shown = b""
    with subprocess.Popen([XREFD, *arguments], cwd=xrefd.root, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with open(ours, "rb", 0) as terminal, suppress(OSError):
            while part := terminal.read(4096):
                shown += part
    return shown.decode()


def test_refs_at_a_place_are_one_symbol_s(marks, xrefd):
    assert xrefd.places("refs", repr(marks[1][0])) == sorted(marks[1])


def test_refs_of_a_name_are_grouped_by_symbol(marks, xrefd):
    rows = xrefd.rows("refs", "depth")
    groups = ["member mem::Forward::depth"] * 4 + ["member mem::Backward::depth"] * 2
    assert [row["symbol"] for row in rows[:6]] == groups
    assert [(row["line"] - 1, row["symbol"].split()[0]) for row in rows[6:]] == [(p.line, "local") for p in marks[3]]
    assert "== member mem::Backward::depth\nlib/\n  pool.cc\n" in xrefd("refs", "depth").stdout


def test_among_many_namesakes_each_place_comes_once(root, xrefd):
    for number in range(25):
        (root / f"m{number}.py").write_text("def go(): ...\n")
    (root / "use.py").write_text("from m7 import go as run\nrun()\ndef f(thing): thing.go()\n")
    rows = [(row["symbol"], row["path"], row["line"], row["possible"]) for row in xrefd.rows("refs", "go")]
    assert len({symbol for symbol, *_ in rows}) == 26
    assert {row[1:3] for row in rows if row[0] == "function m7.go"} == {("m7.py", 1), ("use.py", 1), ("use.py", 2)}
    assert [row for row in rows if row[1:3] == ("use.py", 3)] == [("", "use.py", 3, True)]


def test_a_proto_field_is_used_from_other_languages(root, xrefd):
    fixture = """
        --- job.proto
        message Job { int32 $1!size = 1; }
        --- a.cc
        #include "job.pb.h"
        void F(Job job) { job.$1set_size(1); }
        --- a.py
        import job_pb2
        print(job_pb2.Job().$1size)
    """
    marks = lay_out(root, fixture)
    assert xrefd.places("refs", "Job.size") == xrefd.places("refs", "set_size") == sorted(marks[1])


def test_a_name_can_be_qualified(marks, xrefd):
    for name in "Backward::depth", "mem::Backward::depth", "::mem::Backward::depth", "Backward.depth":
        assert xrefd.places("refs", name) == sorted(marks[2])
    assert xrefd.places("refs", "::Backward::depth") == xrefd.places("refs", "ward::depth") == []


def test_a_module_qualifies_its_names(root, xrefd):
    marks = lay_out(root, "--- old/dnn.py\nclass $1!Model: ...\n--- new/dnn/__init__.py\nclass $2!Model: ...\n")
    assert xrefd.places("def", "dnn.Model") == sorted(xrefd.places("symbols", "dnn.Mod")) == marks[2] + marks[1]
    assert xrefd.places("def", "old.dnn.Model") == marks[1]


def test_a_pasted_name_is_found_before_anything_is_indexed(root, xrefd):
    fixture = """
        --- flag.h
        #define FLAG(name) int FLAGS_##name
        --- verbose.h
        #include "flag.h"
        FLAG($1!verbose);
        --- main.cc
        #include "verbose.h"
        int main() { return $1FLAGS_verbose; }
    """
    marks = lay_out(root, fixture)
    assert xrefd.places("refs", "FLAGS_verbose") == sorted(marks[1])


def test_refs_can_keep_writes_or_calls_and_leave_out_paths(marks, xrefd):
    assert xrefd.places("refs", "Forward::depth", "--writes") == [marks[1][1]]
    assert xrefd.places("refs", "Grow", "--calls") == [marks[4][2]]
    assert xrefd.places("refs", "Forward::depth", "--exclude", "*_test.cc") == sorted(marks[1][:3])
    assert xrefd.places("refs", repr(marks[1][0]), "--path", "tests/") == marks[1][3:]


def test_what_cannot_be_bound_is_marked_possible_and_comes_last(root, xrefd):
    fixture = """
        --- a.cc
        struct Box { int $1!lid; };
        template <class T> int Peek(T t) { return t.$2lid; }
        int Open(Box b) { return b.$1lid; }
    """
    marks = lay_out(root, fixture)
    assert [(row["line"], row["possible"]) for row in xrefd.rows("refs", "Box::lid")] == [
        (1, False),
        (3, False),
        (2, True),
    ]
    assert xrefd("refs", "Box::lid").stdout.endswith("in Peek() [possible]\n")
    assert xrefd("refs", "Box::lid", "--vimgrep").stdout.endswith("[possible]\n")
    assert [(row["line"], row["possible"]) for row in xrefd.rows("def", repr(marks[2][0]))] == [(1, True)]
    assert "unknown\nguess: member Box::lid\n" in xrefd("explain", repr(marks[2][0])).stdout


def test_def_takes_a_place_a_name_or_an_include(marks, xrefd):
    assert xrefd.places("def", repr(marks[4][2])) == xrefd.places("def", "Grow") == marks.definitions(4)
    assert xrefd.places("def", "Grow", "--declaration") == [marks[4][0]]
    assert xrefd.places("def", "depth") == [marks[1][0], marks[2][0]]
    assert xrefd.places("def", "lib/pool.cc:1:12") == [("lib/pool.h", 0, 0)]


def test_json_has_the_line_and_its_notes(marks, xrefd):
    assert xrefd.rows("def", repr(marks[1][1])) == [
        {
            "path": "lib/pool.h",
            "line": 2,
            "column": 22,
            "text": "struct Forward { int depth; void Grow(); };",
            "scope": "",
            "kind": "member",
            "container": "mem::Forward",
            "role": "definition",
            "possible": False,
            "symbol": "member mem::Forward::depth",
        }
    ]


def test_the_root_is_found_upward_and_vimgrep_opens_from_here(root, xrefd, tmp_path):
    lay_out(root, "--- .xrefd.toml\n--- src/a.txt\nné word\n--- doc/b.txt\nword\n")
    for target in "a.txt:1:4", "src/a.txt:1:4", f"{root}/src/a.txt:1:4":
        done = xrefd("refs", target, "--vimgrep", cwd=root / "src")
        assert done.stdout == "../doc/b.txt:1:1:word\na.txt:1:5:né word\n"
    elsewhere = xrefd("--root", root, "search", "né", "--vimgrep", cwd=tmp_path.parent)
    assert elsewhere.stdout == f"{root}/src/a.txt:1:1:né word\n"


def test_symbols_are_ranked_and_say_when_cut_short(marks, xrefd):
    assert xrefd("symbols", "mem::Forw").stdout == "mem::Forward  struct  lib/pool.h:2:8\n"
    done = xrefd("symbols", "ward", "--limit", "1")
    assert done.stdout.startswith("mem::Forward ")
    assert "more matches" in done.stderr
    assert xrefd("symbols", "ward").stderr == ""


def test_explain_tells_how_a_name_was_bound(marks, xrefd):
    lines = xrefd("explain", repr(marks[2][1])).stdout.splitlines()
    assert lines[0] == f"depth at {marks[2][1]!r} (cpp, read)"
    assert lines[1].startswith("  ")
    assert lines[-2:] == ["bound to member mem::Backward::depth", f"  defined at {marks[2][0]!r}"]
    assert "comment" in xrefd("explain", "lib/pool.cc:5:40").stdout
    assert xrefd("explain", "lib/pool.cc:7:3").stdout == "return is not a name\n"


def test_index_status_and_clean(marks, root, xrefd):
    def facts_and_changes():
        [status] = xrefd.rows("status")
        return status["with_facts"], status["changed"]

    assert facts_and_changes() == (0, 3)
    done = xrefd("index")
    assert (done.returncode, done.stdout, done.stderr) == (0, f"Indexed 3 files in {root}\n", "")
    assert facts_and_changes() == (3, 0)
    assert xrefd("index", "--rebuild").returncode == 0
    assert facts_and_changes() == (3, 0)
    assert xrefd("clean").stdout.startswith("Freed ")
    assert facts_and_changes() == (0, 3)
    xrefd("index")
    assert xrefd("clean", "--all").returncode == 0
    assert facts_and_changes() == (0, 3)


def test_status_names_what_it_skips(root, xrefd):
    (root / "wide\x1b.cc").write_text("int x;\n", encoding="utf-16")
    assert re.search(r"wide\ufffd\.cc: .*NUL", xrefd("status").stdout)


def test_colour_and_the_progress_bar_are_for_terminals(marks, xrefd):
    assert "100%" in on_terminal(xrefd, "index")
    assert "\x1b[31mGrow\x1b[0m" in on_terminal(xrefd, "refs", "Grow")
    assert "\x1b" not in xrefd("refs", "Grow").stdout


def test_escape_sequences_do_not_reach_the_terminal(root, xrefd):
    line = "word \x1b]0;title\x07 \x9b31m \u202e \x7f\x08"
    (root / "a\x1b[2J.txt").write_text(line, encoding="utf-8")
    for style in [], ["--vimgrep"], ["--json"]:
        shown = xrefd("search", "word", *style).stdout
        assert "word" in shown
        assert shown.replace("\n", "").isprintable()
    assert xrefd.rows("search", "word")[0]["text"] == line
    assert "\x1b" not in xrefd("refs", "\x1b[2J:1:1").stderr


def test_a_reader_that_stops_early_is_no_error(root, xrefd):
    (root / "a.txt").write_text("word\n" * 30_000)
    command = [XREFD, "search", "word", "--all"]
    with subprocess.Popen(command, cwd=root, env=xrefd.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("refs", "TARGET"),
        ("refs lib/pool.cc:3", "PATH:LINE:COL"),
        ("refs nowhere.cc:1:1", "no such file"),
        ("def lib/pool.cc:99:1", "ends at line 9"),
        ("def lib/pool.cc:0:0", "count from 1"),
        ("explain depth", "PATH:LINE:COL"),
        ("refs depth --json --vimgrep", "together"),
        ("refs depth --lang cobol", "cobol"),
        ("status --root nowhere", "nowhere"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_a_bad_argument_gets_one_line(marks, xrefd, arguments, named):
    done = xrefd(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr


def test_the_sample_s_namesakes_are_told_apart(root, xrefd):
    shutil.copytree(Path(__file__).parent / "sample", root, dirs_exist_ok=True)
    symbols = [row["symbol"] for row in xrefd.rows("refs", "radius_")]
    assert symbols == ["member imaging::Blur::radius_"] * 6 + ["member imaging::Sharpen::radius_"] * 3


@pytest.mark.parametrize("command", [command_group, *command_group.commands.values()], ids=lambda c: c.name)
def test_each_command_and_option_has_help_and_docs(command):
    page = (Path(__file__).parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    sections = {part.partition("\n")[0]: part for part in page.split("\n## ")}
    documented = sections["Shared options"] + ("" if command is command_group else sections[f"xrefd {command.name}"])
    assert command.help
    for option in command.params:
        if isinstance(option, click.Option):
            assert option.help, option
            for spelling in option.opts + option.secondary_opts:
                assert re.search(rf"`{spelling}[` ]", documented), spelling
