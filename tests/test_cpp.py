"""What marked cases cannot say about C, C++ and CUDA: certainty, order, explanations, hover, hierarchies, settings."""

from __future__ import annotations

import json
import sys

import pytest

from harness import lay_out
from harness.fixtures import faults

PLATFORMS = """
    --- include/os.h
    int os_open(void);
    --- src/win/open.c
    #include "os.h"
    int $1!os_open(void) { return 1; }
    --- src/unix/open.c
    #include "os.h"
    int $2!os_open(void) { return 2; }
    --- src/win/pipe.c
    #include "os.h"
    int win_pipe(void) { return $1os_open(); }
    --- src/unix/pipe.c
    #include "os.h"
    int unix_pipe(void) { return $2os_open(); }
    --- src/main.c
    #include "os.h"
    int main(void) { return $3os_open(); }
"""
TWO_PENS = """
    --- one/pen.h
    struct Pen { int $1!width; };
    --- two/pen.h
    struct Pen { int $2!width; };
    --- src/a.cc
    #include <pen.h>
    int f(Pen p) { return p.$2width; }
"""


def test_the_asking_file_s_platform_comes_first_and_then_the_host_s(root, serve):
    marks, client = lay_out(root, PLATFORMS), serve()
    windows, unix = marks.definitions(1), marks.definitions(2)
    assert client.definition(marks.uses(1)[0]) == windows + unix
    assert client.definition(marks.uses(2)[0]) == unix + windows
    assert client.definition(marks[3][0]) == (windows + unix if sys.platform == "win32" else unix + windows)


def test_only_a_dependent_receiver_is_possible(root, xrefd):
    fixture = """
        --- a.cc
        struct Pen { int $1!width; };
        template <class T> int a(T t, Pen p, vendor::Box b) { return t.$2width + p.$1width + b.width; }
        int b(auto t) { return t.next().$2width; }
    """
    marks = lay_out(root, fixture)
    assert xrefd.places("refs", "Pen::width") == marks[1] + marks[2]
    assert [row["possible"] for row in xrefd.rows("refs", "Pen::width")] == [False, False, True, True]


def test_an_unknown_call_offers_each_visible_method_before_the_rest(root, serve):
    fixture = """
        --- a/far.h
        struct Far { void draw(); };
        --- pen.h
        struct Pen { void $1!draw(); };
        struct Brush { void $1!draw(); };
        --- z.cc
        #include "pen.h"
        template <class T> void f(T t) { t.$1draw(); }
    """
    marks = lay_out(root, fixture)
    assert sorted(serve().definition(marks.uses(1)[0])[:2]) == marks.definitions(1)


def test_explain_names_the_receiver_and_counts_the_overloads_that_fit(root, xrefd):
    fixture = """
        --- a.cc
        struct Tool { void $1!draw(int) {} void draw(int, int) {} };
        struct Pen : Tool {};
        void f(Pen p) { p.$1draw(1); }
    """
    marks = lay_out(root, fixture)
    told = xrefd("explain", repr(marks.uses(1)[0])).stdout
    assert "Pen" in told
    assert "1 of 2 declarations" in told
    assert told.endswith(f"defined at {marks[1][0]!r}\n")


def test_hover_shows_the_chosen_overload_and_its_comment(root, serve):
    fixture = """
        --- a.h
        // Draws a dot.
        void draw(int at);
        /** Draws a line. */
        void draw(int from, int to);
        --- a.cc
        #include "a.h"
        void f() { $1draw(1, 2); }
    """
    marks = lay_out(root, fixture)
    text = serve().ask("hover", marks[1][0])["contents"]["value"]
    assert "void draw(int from, int to)" in text
    assert "Draws a line." in text
    assert "dot" not in text


@pytest.mark.parametrize(
    "declaration",
    ["const Pen* $1x", "Pen $1x[2]", "auto $1x = box.get()", "auto& [$1x] = box", "std::unique_ptr<Pen> $1x"],
)
def test_type_definition_sees_through_what_wraps_a_class(root, serve, declaration):
    fixture = f"""
        --- a.cc
        #include <memory>
        namespace farm {{ struct Pen {{}}; }}
        struct $2!Pen {{}};
        template <class T> struct Box {{ T item; T* get(); }};
        void f(Box<Pen> box) {{ {declaration}; }}
    """
    marks = lay_out(root, fixture)
    assert serve().places("typeDefinition", marks[1][0]) == marks[2]


def test_hierarchies_pass_through_templates(root, serve):
    fixture = """
        --- a.cc
        struct $1!Op { virtual void $4run() = 0; };
        template <class T> struct $2!Typed : Op { void $4!run() override {} };
        struct $3!Add : Typed<float> { void $4!run() override {} void run(int) {} };
        namespace other { struct Op {}; struct Sub : Op { void run() {} }; }
    """
    marks, client = lay_out(root, fixture), serve()
    [typed] = client.ask("prepareTypeHierarchy", marks[2][0])
    for direction, symbol in ("supertypes", 1), ("subtypes", 3):
        found = client.request(f"typeHierarchy/{direction}", {"item": typed})
        assert [client.place(item) for item in found] == marks[symbol]
    assert sorted(client.places("implementation", marks[4][0])) == marks.definitions(4)


def test_the_workspace_s_settings_can_define_macros(root, serve):
    fixture = """
        --- .xrefd.toml
        defines = ["ENTER=namespace acme {", "LEAVE=}", "KNOB(name)=int knob_##name"]
        --- a.cc
        ENTER
        int $1!level;
        KNOB($3!depth);
        LEAVE
        int $2!level;
        int f() { return acme::$1level + $2level + acme::$3knob_depth; }
    """
    marks = lay_out(root, fixture)
    assert list(faults(serve(), marks)) == []


def test_an_include_root_chooses_between_namesakes(root, serve):
    marks = lay_out(root, TWO_PENS)
    (root / ".xrefd.toml").write_text('include-roots = ["two"]\n')
    assert list(faults(serve(), marks)) == []


def test_so_does_a_compilation_database(root, serve):
    marks = lay_out(root, TWO_PENS)
    commands = [{"directory": str(root), "file": "src/a.cc", "command": "c++ -Itwo -c src/a.cc"}]
    (root / "compile_commands.json").write_text(json.dumps(commands))
    assert list(faults(serve(), marks)) == []


def test_hover_takes_the_declaration_s_comment_when_the_definition_has_none(root, serve):
    fixture = """
        --- a.h
        // Draws a dot.
        void draw(int at);
        /** Draws a line. */
        void draw(int from, int to);
        --- a.cc
        #include "a.h"
        void draw(int from, int to) {}
        void f() { $1draw(1, 2); }
    """
    marks = lay_out(root, fixture)
    text = serve().ask("hover", marks[1][0])["contents"]["value"]
    assert "void draw(int from, int to)" in text
    assert "Draws a line." in text
    assert "dot" not in text


def test_hierarchies_pass_through_aliases(root, serve):
    fixture = """
        --- a.cc
        struct $1!Op { virtual void $4run() = 0; };
        template <class T> struct $2!Typed : Op { void $4!run() override {} };
        using Floats = Typed<float>;
        struct $3!Add : Floats { void $4!run() override {} void run(int) {} };
        namespace other { struct Op {}; struct Sub : Op { void run() {} }; }
    """
    marks, client = lay_out(root, fixture), serve()
    [typed] = client.ask("prepareTypeHierarchy", marks[2][0])
    for direction, symbol in ("supertypes", 1), ("subtypes", 3):
        found = client.request(f"typeHierarchy/{direction}", {"item": typed})
        assert [client.place(item) for item in found] == marks[symbol]
    assert sorted(client.places("implementation", marks[4][0])) == marks.definitions(4)


def test_a_name_that_a_macro_declares_means_that_and_not_the_macro(root, xrefd):
    fixture = """
        --- a.h
        #define COMMON_FIELDS int $1!flags;
        --- a.c
        #include "a.h"
        struct timer { COMMON_FIELDS };
        int f(struct timer *t) { return t->$1flags; }
    """
    marks = lay_out(root, fixture)
    assert xrefd.places("def", "timer::flags") == marks.definitions(1)
    assert sorted(xrefd.places("refs", "timer::flags")) == sorted(marks[1])
