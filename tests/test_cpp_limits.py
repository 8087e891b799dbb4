"""C++ past a limit costs only itself, and `xrefd status` says so."""

from __future__ import annotations

import json

import pytest

from harness import lay_out

AFTER = "struct Pen { int $1!tip; }; struct Ink { int tip; };\nint f(Pen p) { return p.$1tip; }\n"
DOUBLING = "".join(f"#define A{n}(x) A{n - 1}(x##a) A{n - 1}(x##b)\n" for n in range(1, 40))
TOO_MUCH = {
    "parentheses": ("int a = " + "(" * 3000 + "1" + ")" * 3000 + ";", "nested"),
    "blocks": ("void g() {" + "{" * 2000 + "int x;" + "}" * 2000 + "}", "nested"),
    "template arguments": ("A<" * 2000 + "int" + ">" * 2000 + " x;", "nested"),
    "a macro that doubles": (f"#define A0(x) int x##a, x##b;\n{DOUBLING}A39(v)", "expand too far"),
}
CYCLES = {
    "bases": "struct A : B {}; struct B : A {}; int g(A a) { return a.tip; }",
    "aliases": "typedef C D; typedef D C; int g(C c) { return c.tip; }",
    "a growing template": "template <class T> struct X : X<T*> {}; int g(X<int> x) { return x.tip; }",
    "macros": "#define P(x) Q(x)\n#define Q(x) P(x)\nint g() { return P(1).tip; }",
}


@pytest.mark.parametrize(("code", "reason"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_the_rest_of_the_file_is_bound(root, xrefd, code, reason):
    marks = lay_out(root, f"--- a.cc\n{code}\n{AFTER}")
    assert xrefd.places("refs", marks.uses(1)[0]) == marks[1]
    [skipped] = json.loads(xrefd("status", "--json").stdout)["skipped"]
    assert skipped["path"] == "a.cc"
    assert reason in skipped["reason"]


@pytest.mark.parametrize("code", CYCLES.values(), ids=CYCLES)
def test_a_cycle_binds_nothing_for_certain(root, xrefd, code):
    marks = lay_out(root, f"--- a.cc\n{code}\n{AFTER}")
    rows = xrefd.rows("refs", marks.uses(1)[0])
    assert [row["line"] - 1 for row in rows if not row["possible"]] == [place.line for place in marks[1]]


def test_long_lists_and_unreadable_calls_are_within_the_limits(root, xrefd):
    code = "#define ALL " + "f(p), " * 2000 + "0\nvoid g(int *p) { WRAP(ODD_CALL(*p, ==) * ODD_CALL(int *)); }"
    marks = lay_out(root, f"--- a.cc\n{code}\n{AFTER}")
    assert xrefd.places("refs", marks.uses(1)[0]) == marks[1]
    assert json.loads(xrefd("status", "--json").stdout)["skipped"] == []
