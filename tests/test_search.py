"""Text search, from the command line and through `xrefd/search`."""

from __future__ import annotations

import random
import re

import pytest

from harness import Client, ResponseError, lay_out

WORKSPACE = """
    --- core/op.cc
    // The Launch config.
    struct Op { int launch; };
    int Run(int launch) { return launch; }
    int Use(Op op) { int launch = op.launch; return 0; }
    const char* name = "launch   config";
    --- core/op_test.cc
    int launcher = 0, relaunch = launcher;  // launch
    --- docs/NOTES
    “LAUNCH” the rocket, a->b
    --- tools/go.py
    def launch():
        pass
"""
CORE = "core/op.cc:1 core/op.cc:2 core/op.cc:3 core/op.cc:4 core/op.cc:5"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    lay_out(folder / "root", WORKSPACE)
    client = Client(folder / "root", folder / "cache").initialize()
    yield client
    client.stop()


def lines(client, query: str, **options) -> list[dict]:
    return client.request("xrefd/search", {"query": query, **options})["lines"]


def brief(found: list[dict]) -> str:
    return " ".join(f"{line['path']}:{line.get('line') or line['range']['start']['line'] + 1}" for line in found)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("launch", f"{CORE} core/op_test.cc:1 docs/NOTES:1 tools/go.py:1"),
        ("Launch", "core/op.cc:1"),
        ("aunch", ""),
        ('"launch config"', "core/op.cc:1 core/op.cc:5"),
        ('"config launch"', ""),
        ("a->b", "docs/NOTES:1"),
        ("op.launch", "core/op.cc:4"),
        ("Run Use", "core/op.cc:3 core/op.cc:4"),
        ("Run rocket", ""),
        ("launch -config -rocket", "core/op_test.cc:1 tools/go.py:1"),
        ("launch?*", "core/op_test.cc:1"),
        ("*elaunch", "core/op_test.cc:1"),
        ("LAU*", "docs/NOTES:1"),
        ('"LAU*"', ""),
        (r"/^int\s[RU]/", "core/op.cc:3 core/op.cc:4"),
        (r"/\Wlaunch” /", "docs/NOTES:1"),
        ("def:launch", "core/op.cc:2 core/op.cc:3 core/op.cc:4 tools/go.py:1"),
        ("ref:launch", "core/op.cc:3 core/op.cc:4"),
        ("launch -def:launch", "core/op_test.cc:1 docs/NOTES:1"),
        ("launch path:core -path:*_test.cc", CORE),
        ("launch path:/docs/", "docs/NOTES:1"),
        ("launch lang:py", "tools/go.py:1"),
        ("launch -lang:cpp -lang:python", "docs/NOTES:1"),
        ("launch'; OR NEAR(%", ""),
    ],
)
def test_each_kind_of_term(client, query, wanted):
    assert brief(lines(client, query)) == wanted


def test_options_and_limit(client):
    assert brief(lines(client, "launch", paths=["core"], exclude=["test"])) == CORE
    assert brief(lines(client, "launch", only="definitions", languages=["python"])) == "tools/go.py:1"
    assert brief(lines(client, "ROCKET", ignoreCase=True)) == "docs/NOTES:1"
    cut, whole = (client.request("xrefd/search", {"query": "launch", "limit": limit}) for limit in (5, 8))
    assert (brief(cut["lines"]), cut["truncated"], whole["truncated"]) == (CORE, True, False)


def test_lines_say_where_they_are_and_what_they_declare(client):
    found = lines(client, "launch path:op.cc")
    assert [(line["annotation"], line["role"]) for line in found] == [
        ("", "text"),
        ("member in Op", "definition"),
        ("in Run() argument", "definition"),
        ("in Use() local", "definition"),
        ("", "text"),
    ]
    assert found[1]["text"] == "struct Op { int launch; };"
    assert found[1]["range"] == {"start": {"line": 1, "character": 16}, "end": {"line": 1, "character": 22}}


def test_lines_can_be_grouped_by_symbol(client):
    groups: dict[str, list[dict]] = {}
    for line in lines(client, "launch path:op.cc", symbols=True):
        groups.setdefault(line["symbolId"], []).append(line)
    assert [(group[0]["symbol"].partition(" ")[0], brief(group)) for group in groups.values()] == [
        ("", "core/op.cc:1 core/op.cc:5"),
        ("member", "core/op.cc:2 core/op.cc:4"),
        ("argument", "core/op.cc:3"),
        ("local", "core/op.cc:4"),
    ]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("", "nothing"),
        ("-launch", "nothing"),
        ('"launch', "quote"),
        ("/(/", "regular expression"),
        (f"/{'(' * 900}{')' * 900}/", "regular expression"),
        ("/((a{999}){999}){999}/", "counts"),
        ("a" * 3000, "characters"),
        ("launch lang:cobol", "cobol"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_query_is_refused_in_one_line(client, query, named):
    with pytest.raises(ResponseError) as caught:
        lines(client, query)
    assert caught.value.code == -32602
    assert named in caught.value.message


def test_any_query_is_answered_or_refused(client):
    chance = random.Random(1)
    pieces = [*'"/\\-*? :()[]{}.|^$\n\0é😀\ud800', "launch", "path:", "lang:", "def:", "::", "{2}"]
    for _ in range(300):
        query = "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        try:
            client.symbols(query)
            assert all(line["range"]["start"]["line"] == line["range"]["end"]["line"] for line in lines(client, query))
        except ResponseError as error:
            assert error.code == -32602, (query, error)


def test_a_pattern_that_never_ends_is_stopped(root, xrefd):
    (root / "a.txt").write_text("a" * 200 + "!b\n")
    done = xrefd("search", "-e", r"(a|aa)+(b|c)\1$")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "simplify" in done.stderr


def test_the_listing_goes_by_folder_and_file(root, xrefd):
    lay_out(root, WORKSPACE)
    assert xrefd("search", "launch", "--defs").stdout.splitlines() == [
        "core/",
        "  op.cc",
        "      2  struct Op { int launch; };  member in Op",
        "      3  int Run(int launch) { return launch; }  in Run() argument",
        "      4  int Use(Op op) { int launch = op.launch; return 0; }  in Use() local",
        "tools/",
        "  go.py",
        "      1  def launch():  function",
    ]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (["launch config"], "core/op.cc:1 core/op.cc:5"),
        (["launch -config -rocket", "--lang", "python"], "tools/go.py:1"),
        (["launch", "--not", "int", "-s"], "tools/go.py:1"),
        (["-i", "Launch", "--refs"], "core/op.cc:3 core/op.cc:4"),
        (["-e", "rock.t|/{3}"], "docs/NOTES:1"),
        (["--", "pass", "-rocket"], "tools/go.py:2"),
        (["absent"], ""),
    ],
)
def test_the_command_s_options(root, xrefd, arguments, wanted):
    lay_out(root, WORKSPACE)
    assert brief(xrefd.rows("search", *arguments)) == wanted


def test_a_long_file_folds_but_keeps_its_declarations(root, xrefd):
    (root / "a.cc").write_text("// word\n" * 14 + "int word;\n" + f"// {'x ' * 900}word {'y ' * 900}\n")
    folded = xrefd("search", "word").stdout
    assert re.findall(r"(?m)^ +(\d+)  ", folded) == [*map(str, range(1, 11)), "15"]
    assert "[5 more lines" in folded
    whole = xrefd("search", "word", "--all").stdout.splitlines()
    assert re.fullmatch(r" +16  \.\.\.[x ]{90,110}word[y ]{90,110}\.\.\.", whole[-1])
    assert len(whole) == 2 + len(xrefd.rows("search", "word")) == 18
