"""On an empty cache only the files that could matter are parsed. That must find what a whole index would."""

from __future__ import annotations

import pytest

from harness import lay_out

ELSEWHERE = {
    "a header's macro pastes the name": """
        --- flags.h
        #define FLAG(name) int flag##name
        --- a.h
        #include "flags.h"
        FLAG($1!Depth);
        --- a.cc
        #include "a.h"
        int f() { return $1flagDepth; }
    """,
    "a source file's own macro pastes the definition": """
        --- a.h
        int cmd_stop(void);
        --- commands.c
        #define COMMAND(name) int cmd_##name(void)
        COMMAND($1!stop) { return 0; }
        --- a.c
        #include "a.h"
        int f(void) { return $1cmd_stop(); }
    """,
    "another header's list holds the name": """
        --- list.h
        #define COLOURS(X) X($1!Red) X(Blue)
        --- a.h
        #include "list.h"
        #define ITEM(name) name,
        enum Colour { COLOURS(ITEM) };
        --- a.cc
        #include "a.h"
        int f() { return $1Red; }
    """,
    "a macro opens the namespace": """
        --- config.h
        #define OPEN namespace lib { inline namespace v2 {
        #define CLOSE } }
        --- a.h
        #include "config.h"
        OPEN
        int $1!level;
        CLOSE
        --- a.cc
        #include "a.h"
        int f() { return lib::$1level; }
    """,
    "generated code joins two names": """
        --- job.proto
        syntax = "proto3";
        message Job { message $1!Step {} }
        --- a.cc
        #include "job.pb.h"
        void f($1Job_Step step) {}
    """,
}


@pytest.mark.parametrize("fixture", ELSEWHERE.values(), ids=ELSEWHERE)
def test_a_definition_is_found_in_a_file_that_never_spells_the_name(root, xrefd, fixture):
    marks = lay_out(root, fixture)
    assert xrefd.places("def", marks.uses(1)[0]) == marks.definitions(1)
