"""What the library promises its callers, where no answer of the server could show it."""

import pytest

from xrefd_indexer.workspace import Workspace


@pytest.fixture
def workspace(root, cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(cache.with_name("config")))
    with Workspace(root) as opened:
        yield opened


def state(workspace):
    return workspace.run(lambda current: current)


def test_only_a_change_of_text_makes_a_new_state(write, workspace):
    write({"a.cc": '#include "b.h"\nint a;', "b.h": "int b;", "notes.txt": "text"})
    first = state(workspace)
    graph = first.includes
    workspace.index_all(lambda _: None)
    workspace.set_buffer("b.h", "int b;")
    workspace.set_buffer("notes.txt", "text")
    assert state(workspace) is first
    write({"b.h": "int b;"})
    workspace.touch("b.h")
    workspace.set_buffer("b.h", None)
    assert state(workspace) is first and first.complete

    workspace.set_buffer("b.h", "int c;")
    edited = state(workspace)
    assert edited is not first and edited.includes is graph
    assert (first.text(first.file("b.h")), edited.text(first.file("b.h"))) == ("int b;", "int c;")


def test_a_query_starts_over_if_a_file_changes_under_it(write, workspace):
    write({"a.cc": "int before;"})
    calls = []

    def query(current):
        calls.append(current)
        write({"a.cc": "int afterwards;"})
        return [declaration.name for declaration in current.declarations(current.file("a.cc"))]

    assert workspace.run(query) == ["afterwards"]
    assert len(calls) == 2


@pytest.mark.parametrize("indexed", [False, True])
def test_words_and_names_are_found_alike_before_and_after_indexing(write, workspace, indexed):
    twin = "struct Box { ~Box(); bool operator==(Box); };"
    write({"a.h": twin, "b.h": twin, "c.h": "int Boxes; // “Größe” NEAR OR", "d.h": "int box_size;"})
    if indexed:
        workspace.index_all(lambda _: None)
    current = state(workspace)

    def names(files):
        return [current.path(file) for file in files]

    everything = current.files()
    assert names(current.mentioning("Box", everything)) == ["a.h", "b.h"]
    assert names(current.mentioning("größe", everything, ignore_case=True)) == ["c.h"]
    assert names(current.mentioning("OR", everything)) == ["c.h"]
    assert names(current.mentioning_pattern("box", everything)) == ["a.h", "b.h", "c.h", "d.h"]
    assert names(current.declaring("Boxes", everything)) == ["c.h"]
    assert names(current.declaring("boxes", everything)) == []
    assert names(current.declaring("operator==", everything, members=True)) == ["a.h", "b.h"]
    assert names(current.declaring("operator==", everything)) == []
    assert {"Box", "Boxes", "box_size", "operator=="} <= set(current.declared_names())
