"""Python, Protocol Buffers, TableGen and MLIR beyond what marked cases can say: other requests, limits, properties."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Callable
from pathlib import Path

import pytest

import xrefd_indexer
from harness import Client, lay_out
from harness.fixtures import sections
from xrefd_indexer.facts import Declarations, Occurrences
from xrefd_indexer.languages import language_of, load
from xrefd_indexer.languages.comments import comment_above
from xrefd_indexer.limits import MAX_NESTING
from xrefd_indexer.workspace import State, Workspace

LANGUAGES = ["python", "proto", "tablegen", "mlir"]
Serve = Callable[..., Client]


def cases(language: str) -> list[str]:
    paths = sorted((Path(__file__).parent / "cases" / language).glob("*.txt"))
    return [fixture for path in paths for _, fixture in sections(path.read_bytes().decode(), "===")]


def occurrences(language: str, text: str) -> Occurrences:
    return Occurrences(load(language).extract(text, "").build().packed_occurrences)


@pytest.fixture
def on_state(root: Path, cache: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., object]:
    """Runs a function on a new state of `root`, in this process."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(cache.with_name("config")))

    def run(query: Callable[[State], object]) -> object:
        with Workspace(root) as workspace:
            return workspace.run(query)

    return run


def bind_everything(state: State, seed: int) -> dict[tuple[str, int], object]:
    """Each occurrence's meaning, asked in a random order."""
    every = [(file, found) for file in state.files() for found in state.occurrences(file)]
    random.Random(seed).shuffle(every)
    meanings = {}
    for file, occurrence in every:
        assert state.text(file).startswith(occurrence.name, occurrence.offset)
        binder = state.binder(state.language(file))
        binding = binder.bind(file, occurrence)
        for symbol in binding.symbols:
            assert state.binder(symbol.language).describe(symbol).declaration
        places = [(state.path(symbol.site.file), symbol.site.offset) for symbol in binding.symbols]
        meanings[state.path(file), occurrence.offset] = places, binding.certain
    return meanings


def test_hover_shows_the_declaration_and_its_documentation(root: Path, serve: Serve) -> None:
    marks = lay_out(
        root,
        '''
        --- a.py
        class Pump:
            def $1start(self, rate: int,
                      quiet=False) -> bool:
                """Starts it.

                Slowly."""
        # The spare one.
        $2spare = Pump()
        --- a.proto
        message Tank {
          // In litres.
          repeated int32 $3levels = 1;
        }
        --- a.td
        /* Moves water. */
        def $4Flow : Op<"flow"> {
          let size = 1;
        }
        --- a.mlir
        // Drains it.
        func.func @$5drain(%a: i32) -> i32 {
          return %a : i32
        }
        ''',
    )
    client = serve()
    wanted = {
        1: ["def start(self, rate: int,", "quiet=False) -> bool", "Starts it", "Slowly"],
        2: ["spare = Pump()", "The spare one"],
        3: ["repeated int32 levels = 1", "In litres"],
        4: ['def Flow : Op<"flow">', "Moves water"],
        5: ["func.func @drain(%a: i32) -> i32", "Drains it"],
    }
    for symbol, parts in wanted.items():
        shown = client.ask("hover", marks[symbol][0])["contents"]["value"]
        assert [part for part in parts if part not in shown] == []
        assert "let size" not in shown and "return" not in shown


def test_implementations_and_types(root: Path, serve: Serve) -> None:
    marks = lay_out(
        root,
        """
        --- a.py
        class $1Base:
            def $2run(self): ...
        class $3Middle(Base): ...
        class $3Leaf(Middle):
            def $4run(self): ...
        class Other:
            def run(self): ...
        def use($5all: list[Base]): ...
        --- a.td
        class $6Op;
        def $7Add : Op;
        --- a.proto
        message $8Part {}
        message Whole { map<string, Part> $9parts = 1; }
        """,
    )
    client = serve()
    assert client.places("implementation", marks[1][0]) == marks[3]
    assert client.places("implementation", marks[2][0]) == marks[4]
    assert client.places("implementation", marks[6][0]) == marks[7]
    assert client.places("typeDefinition", marks[5][0]) == marks[1]
    assert client.places("typeDefinition", marks[7][0]) == marks[6]
    assert client.places("typeDefinition", marks[9][0]) == marks[8]


def test_definitions_that_are_not_namesakes(root: Path, serve: Serve) -> None:
    marks = lay_out(
        root,
        """
        --- pkg/tool.py
        --- main.py
        import pkg.$1tool
        --- base.proto
        --- a.proto
        import "$2base.proto";
        --- base.td
        def NN_ConvOp : Op { let arguments = (ins Attr:$window); }
        def NN_PoolOp : Op { let arguments = (ins Attr:$$4window); }
        --- a.td
        include "$3base.td"
        multiclass Forms { def _rr; }
        defm $6ADD : Forms;
        def : Alias<$7ADD_rr>;
        --- a.mlir
        %0 = "nn.pool"() {$5window = 2} : () -> i32
        """,
    )
    client = serve()
    found = [client.definition(marks[symbol][0]) for symbol in (1, 2, 3, 5, 7)]
    assert found == [[("pkg/tool.py", 0, 0)], [("base.proto", 0, 0)], [("base.td", 0, 0)], marks[4], marks[6]]


def test_a_proto_file_is_found_by_the_names_that_generated_code_has() -> None:
    text = "package a.b; enum Top { T = 0; } message Out { message In { enum E { V = 0; } } oneof o { int32 f = 1; } }"
    facts = load("proto").extract(text, "")
    functions = {f"{enum}_{suffix}" for enum in ("Top", "Out_In_E") for suffix in ("Name", "IsValid", "Parse")}
    assert facts.top_names == {"a", "b", "Top", "T", "Out", "Out_In", "Out_In_E", "Out_In_E_V"} | functions
    containers = {found.name: found.container for found in Declarations(facts.build().packed_declarations)}
    assert [containers[name] for name in ("b", "V", "o", "f")] == ["a", "a.b.Out.In.E", "a.b.Out", "a.b.Out"]


@pytest.mark.parametrize(
    ("text", "comment"),
    [
        ("/// One\n///   two\nint X;", "One\n  two"),
        ("/**\n * One\n */\nint X;", "One"),
        ('int y; /* not this */\nchar X = "//"; ///< but this', "but this"),
        ("// Too far\n\nint X;", ""),
    ],
)
def test_the_comment_of_a_declaration(text: str, comment: str) -> None:
    assert comment_above(text, text.index("X"), "//") == comment


def test_every_name_that_python_itself_sees_is_one_occurrence() -> None:
    for path in sorted(Path(xrefd_indexer.__file__).parent.glob("languages/python/*.py")):
        text = path.read_text("ascii")
        starts = [0, *(match.end() for match in re.finditer("\n", text))]
        offsets = [found.offset for found in occurrences("python", text)]
        nodes = list(ast.walk(ast.parse(text)))
        wanted = {starts[it.lineno - 1] + it.col_offset for it in nodes if isinstance(it, ast.Name | ast.arg)}
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        wanted |= {starts[it.end_lineno - 1] + it.end_col_offset - len(it.attr) for it in attributes}
        assert wanted <= set(offsets) and len(offsets) == len(set(offsets)), path


@pytest.mark.parametrize(
    ("path", "opening", "closing"),
    [
        ("a.py", "f(", ")"),
        ("a.py", "[x for x in ", "]"),
        ("a.py", "lambda a=", ": a"),
        ("a.proto", "message M {", "}"),
        ("a.td", "foreach i = [1] in {", "}"),
        ("a.td", "A<", ">"),
        ("a.mlir", "x.op { ", " }"),
    ],
)
def test_nesting_past_the_limit_is_reported(path: str, opening: str, closing: str) -> None:
    depth = MAX_NESTING * 10
    text = ("def X : " if opening == "A<" else "") + opening * depth + "1" + closing * depth
    assert str(MAX_NESTING) in load(language_of(path)).extract(text, "").problem


def test_a_long_chain_of_operators_is_not_nesting() -> None:
    terms = MAX_NESTING * 5
    assert len(occurrences("python", "total = " + " + ".join(["part"] * terms)).named("part")) == terms


def test_long_chains_and_cycles_bind_alike_in_any_order(root: Path, on_state: Callable[..., object]) -> None:
    lines = ["class C0:\n    def m(self): return self", "v0 = t0 = C0()"]
    for n in range(1, 130):
        lines += [f"class C{n}(C{n - 1}): ...", f"C{n}().m", f"v{n} = v{n - 1}.m()", f"t{n} = t{n - 1}, t{n - 1}"]
        lines += [f"def f{n}(): return f{n % 9 + 1}() or f{n * 2 % 9 + 1}() or C{n % 3}()", f"f{n}().m, t{n}[0].m"]
    (root / "a.py").write_text("\n".join(lines))
    assert on_state(lambda state: bind_everything(state, 1)) == on_state(lambda state: bind_everything(state, 2))


@pytest.mark.parametrize("language", LANGUAGES)
def test_damaged_files_bind_alike_in_any_order(root: Path, on_state: Callable[..., object], language: str) -> None:
    chance = random.Random(language)
    for number, fixture in enumerate(cases(language) * 3):
        lay_out(root / str(number), fixture)
    for path in sorted(path for path in root.rglob("*") if path.is_file()):
        pieces = re.findall(r"\w+|\W", path.read_bytes().decode()) or [""]
        for _ in range(3):
            pieces[chance.randrange(len(pieces))] = chance.choice(["", chance.choice(pieces)])
        path.write_bytes("".join(pieces).encode())
    meanings = on_state(lambda state: bind_everything(state, 1))
    assert meanings and meanings == on_state(lambda state: bind_everything(state, 2))
