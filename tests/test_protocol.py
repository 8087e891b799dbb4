"""The server as a process: life cycle, malformed input, progress, cancellation, positions, folders and settings."""

from __future__ import annotations

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from harness import Place, ResponseError, lay_out

TWO_FILES = """
    --- count.h
    int $1!Count();
    --- use.cc
    #include "count.h"
    int Twice() { return 2 * $1Count(); }
"""
ENDLESS = {"query": "/(a|aa)+(b|c)\\1$/"}


def error_code(client, number) -> int:
    with pytest.raises(ResponseError) as caught:
        client.result(number)
    return caught.value.code


def names(client, query: str) -> list[str]:
    return [symbol["name"] for symbol in client.symbols(query)]


def test_it_offers_navigation_only(serve):
    offered = set(serve().capabilities)
    assert {"referencesProvider", "definitionProvider", "callHierarchyProvider", "typeHierarchyProvider"} <= offered
    assert not offered & {"completionProvider", "diagnosticProvider", "renameProvider", "codeActionProvider"}


def test_requests_must_come_between_initialize_and_shutdown(launch):
    client = launch()
    assert error_code(client, client.start("workspace/symbol", {"query": ""})) == -32002
    client.initialize()
    assert error_code(client, client.start("initialize", {})) == -32600
    assert client.request("shutdown", None) is None
    assert error_code(client, client.start("workspace/symbol", {"query": ""})) == -32600
    assert client.stop() == 0
    assert client.log == ""


def test_exit_without_shutdown_is_a_failure(serve):
    client = serve()
    client.notify("exit", None)
    assert client.process.wait(60) == 1


def test_it_ends_with_its_input(serve):
    client = serve()
    client.process.stdin.close()
    assert client.process.wait(60) == 1


def test_it_ends_with_its_editor(serve):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        client = serve(processId=editor.pid)
        assert client.symbols("x") == []
        editor.kill()
    assert client.process.wait(60) == 1


def test_each_malformed_message_gets_its_error_and_costs_only_itself(root, serve):
    marks = lay_out(root, TWO_FILES)
    client = serve()
    for body, number, code in [
        (b"{not json", None, -32700),
        (b'"\xff"', None, -32700),
        (b"[" * 100_000, None, -32700),
        (b"[]", None, -32600),
        (b"42", None, -32600),
        (b'{"jsonrpc": "2.0", "id": "a"}', "a", -32600),
        (b'{"id": "b", "method": "shutdown"}', "b", -32600),
        (b'{"jsonrpc": "2.0", "id": "c", "method": 7}', "c", -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": "d", "method": "no/such"}', "d", -32601),
        (b'{"jsonrpc": "2.0", "id": "e", "method": "textDocument/hover"}', "e", -32602),
        (b'{"jsonrpc": "2.0", "id": "f", "method": "workspace/symbol", "params": {"query": 1}}', "f", -32602),
        (b'{"jsonrpc": "2.0", "id": "g", "method": "\\ud800"}', "g", -32602),
    ]:
        client.send_bytes(body)
        assert error_code(client, number) == code, body
    client.notify("textDocument/didOpen", {"textDocument": 3})
    client.notify("textDocument/hover", client.at(marks[1][0]))
    client.notify("$/cancelRequest", None)
    client.send_bytes(b'{"jsonrpc": "2.0", "id": "unasked", "result": null}')
    assert client.references(marks[1][0]) == marks[1]
    assert not client.responses


def test_places_that_do_not_exist_give_nothing(root, serve):
    lay_out(root, TWO_FILES)
    client = serve()
    for place in [("use.cc", 99, 0), ("use.cc", 1, 10**12), ("use.cc", 10**30, 0), ("missing.cc", 0, 0)]:
        assert client.references(place) == client.definition(place) == []
    asked = {"textDocument": {"uri": "scheme:thing"}, "position": {"line": 0, "character": 0}}
    assert client.request("textDocument/hover", asked) is None


@pytest.mark.parametrize("has_folder", [True, False])
def test_progress_begins_and_ends_even_with_nothing_to_do(root, launch, has_folder):
    client = launch(root if has_folder else None).initialize()
    client.wait_for_index()
    assert client.progress() == ["begin", "end"]
    [created] = client.received("window/workDoneProgress/create")
    assert {report["token"] for report in client.received("$/progress")} == {created["token"]}


def test_no_progress_goes_to_a_client_without_it(root, serve):
    marks = lay_out(root, TWO_FILES)
    client = serve({"window": {}})
    assert client.references(marks[1][0]) == marks[1]
    assert not client.notifications


def test_rebuild_indexes_again_under_a_new_report(root, serve, xrefd):
    marks = lay_out(root, TWO_FILES)
    client = serve()
    client.wait_for_index()
    assert client.request("xrefd/rebuild", None) is None
    client.wait_for_index(runs=2)
    assert xrefd.rows("status")[0]["with_facts"] == 2
    assert client.references(marks[1][0]) == marks[1]


def test_a_slow_request_blocks_no_other_and_can_be_cancelled(root, serve):
    marks = lay_out(root, TWO_FILES)
    for number in range(400):
        (root / f"slow{number}.txt").write_text("a" * 27 + "!b\n")
    client = serve()
    slow = client.start("xrefd/search", ENDLESS)
    assert client.references(marks[1][0]) == marks[1]
    assert slow not in client.responses
    client.notify("$/cancelRequest", {"id": slow})
    assert error_code(client, slow) == -32800


def test_a_long_list_comes_in_parts_if_asked(root, serve):
    (root / "many.txt").write_text("word\n" * 4500)
    client = serve()
    whole = client.ask("references", ("many.txt", 0, 0))
    assert client.ask("references", ("many.txt", 0, 0), partialResultToken="t") == []
    parts = [report["value"] for report in client.received("$/progress") if report["token"] == "t"]
    assert len(whole) == 4500
    assert len(parts) > 1
    assert [location for part in parts for location in part] == whole


@pytest.mark.parametrize(("encoding", "before", "width"), [("utf-8", 11, 6), ("utf-16", 9, 5), ("utf-32", 8, 5)])
def test_columns_are_in_the_negotiated_encoding(root, serve, encoding, before, width):
    (root / "a.cc").write_text("/* 😀 */ int fünft;\n/* 😀 */ int x = fünft;\n", encoding="utf-8")
    client = serve({"general": {"positionEncodings": ["utf-7", encoding, "utf-16"]}})
    assert client.capabilities["positionEncoding"] == encoding
    [found] = client.ask("definition", ("a.cc", 1, before + 8 + width))
    assert (found["range"]["start"]["character"], found["range"]["end"]["character"]) == (
        before + 4,
        before + 4 + width,
    )


def test_a_byte_order_mark_counts_only_where_the_editor_has_one(root, serve):
    (root / "a.cc").write_bytes(b"\xef\xbb\xbfint a, b = a;\r\nint c = a;\r\n")
    client = serve()
    assert client.references(("a.cc", 0, 4)) == [("a.cc", 0, 4), ("a.cc", 0, 11), ("a.cc", 1, 8)]
    client.open("a.cc")
    assert client.references(("a.cc", 0, 6)) == [("a.cc", 0, 5), ("a.cc", 0, 12), ("a.cc", 1, 8)]


def test_unsaved_text_counts_until_it_is_closed(root, serve):
    marks = lay_out(root, TWO_FILES)
    client = serve()
    client.open("use.cc")
    client.change("use.cc", "\f// \ud83d\n", (1, 0))
    client.change("use.cc", "Count() + ", (2, 21))
    assert client.references(marks[1][0]) == [marks[1][0], ("use.cc", 2, 21), ("use.cc", 2, 35)]
    client.change("use.cc", "")
    assert client.references(marks[1][0]) == marks[1][:1]
    client.close("use.cc")
    assert client.references(marks[1][0]) == marks[1]


@pytest.mark.parametrize(("encoding", "codec", "unit"), [("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2)])
def test_random_edits_land_where_the_editor_made_them(root, serve, encoding, codec, unit):
    chance = random.Random(encoding)
    (root / "notes.txt").touch()
    client = serve({"general": {"positionEncodings": [encoding]}})
    client.open("notes.txt", "word ")
    pieces = ["word "]

    def position(count: int) -> tuple[int, int]:
        lines = "".join(pieces[:count]).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return len(lines) - 1, len(lines[-1].encode(codec)) // unit

    for _ in range(60):
        start = chance.randint(1, len(pieces))
        end = min(start + chance.randint(0, 2), len(pieces))
        added = chance.choices(["word ", "é ", "😀", " \n", "\r\n", "\r", "\f", "\u2028"], k=chance.randint(0, 4))
        client.change("notes.txt", "".join(added), position(start), position(end))
        pieces[start:end] = added
        wanted = [("notes.txt", *position(count)) for count, piece in enumerate(pieces) if piece == "word "]
        assert client.references(("notes.txt", 0, 0)) == wanted


def test_paths_may_hold_any_character(tmp_path, launch):
    root = tmp_path / "a b%20#é"
    marks = lay_out(root, "--- x y/50% #ü?.cc\nint $1!a;\n--- b.cc\nextern int $1a;\n")
    client = launch(root).initialize()
    assert sorted(client.references(marks[1][0])) == sorted(marks[1])


def test_a_name_that_is_not_utf_8_is_still_a_path(root, serve, xrefd):
    name = os.fsdecode(b"caf\xe9.txt")
    (root / name).write_text("word\n")
    client = serve()
    assert client.references((name, 0, 0)) == [(name, 0, 0)]
    assert client.request("xrefd/search", {"query": "word"})["lines"][0]["path"] == "caf\ufffd.txt"
    assert xrefd.places("search", "word") == [(name, 0, 0)]
    assert "caf\ufffd.txt" in xrefd("search", "word").stdout


def test_answers_keep_the_client_s_spelling(root, tmp_path, launch):
    marks = lay_out(root, TWO_FILES)
    (tmp_path / "link+").symlink_to(root)
    spelt = f"{tmp_path.as_uri()}/link+"
    client = launch().initialize(workspaceFolders=[{"uri": f"{spelt}/", "name": "x"}])
    assert [found["uri"] for found in client.ask("references", marks[1][0])] == [f"{spelt}/count.h", f"{spelt}/use.cc"]


def test_folders_come_and_go(root, tmp_path, serve):
    lay_out(root, "--- a.cc\nint shared_one;\n")
    other = tmp_path / "other"
    lay_out(other, "--- b.cc\nint shared_two;\n")
    client = serve()
    client.open(other / "b.cc", "int shared_unsaved;\n")
    assert names(client, "shared") == ["shared_one"]
    client.change_folders(added=(other,))
    assert sorted(names(client, "shared")) == ["shared_one", "shared_unsaved"]
    client.change_folders(removed=(root,))
    assert names(client, "shared") == ["shared_unsaved"]


def test_a_folder_inside_another_repeats_nothing(root, serve):
    lay_out(root, "--- inner/a.cc\nint once;\n")
    client = serve()
    client.change_folders(added=(root / "inner",))
    assert names(client, "once") == ["once"]
    assert len(client.request("xrefd/search", {"query": "once"})["lines"]) == 1


def test_a_file_in_no_folder_gets_answers_within_itself(root, tmp_path, serve):
    lay_out(root, "--- a.cc\nint n;\n")
    loose = str(tmp_path / "loose.cc")
    client = serve()
    client.open(loose, "int n;\nint m = n;\n")
    assert client.references((loose, 1, 8)) == [(loose, 0, 4), (loose, 1, 8)]


def test_so_does_one_that_was_never_saved(launch):
    client = launch(None).initialize()
    document = {"uri": "untitled:Untitled-1", "languageId": "cpp", "version": 1, "text": "int n; // n\nint m = n;\n"}
    client.notify("textDocument/didOpen", {"textDocument": document})
    asked = {"textDocument": document, "position": {"line": 1, "character": 8}}
    found = client.request("textDocument/references", asked)
    assert [location["uri"] for location in found] == ["untitled:Untitled-1"] * 2


def test_a_language_can_be_turned_off_and_on(root, launch):
    lay_out(root, "--- a.py\nthing = 1\n--- a.cc\nint thing;\n")
    client = launch().initialize(initializationOptions={"languages": {"python": False}})
    assert client.ask("definition", ("a.py", 0, 0)) is None
    assert [client.place(symbol["location"]).path for symbol in client.symbols("thing")] == ["a.cc"]
    client.notify("workspace/didChangeConfiguration", {"settings": {"xrefd": {"languages": {"cpp": False}}}})
    assert client.definition(("a.py", 0, 0)) == [Place("a.py", 0, 0)]
    assert client.ask("definition", ("a.cc", 0, 4)) is None


def test_settings_are_asked_for_and_wrong_ones_named(root, launch):
    lay_out(root, "--- a.cc\nint thing;\n")
    client = launch()
    client.settings = {"languages": {"cpp": False}}
    client.initialize({"workspace": {"configuration": True}})
    client.wait_until(lambda: client.received("workspace/configuration"))
    assert client.symbols("thing") == []
    client.settings = {"languages": {"cpp": "no"}}
    client.notify("workspace/didChangeConfiguration", {"settings": None})
    client.wait_until(lambda: client.received("window/showMessage"))
    assert "languages" in client.received("window/showMessage")[0]["message"]


def test_modules_in_the_working_folder_are_not_imported(root: Path, serve, xrefd):
    for module in "click", "msgspec", "pygls", "regex", "json", "sitecustomize":
        (root / f"{module}.py").write_text("open('ran', 'w')\n")
    serve().wait_for_index()
    assert xrefd("search", "/op.n/").returncode == 0
    assert not (root / "ran").exists()
