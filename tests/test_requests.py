"""Each request, through the real server."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

import pytest

from harness import Client, Place, lay_out

SHAPES = """
    --- shape.h
    namespace geo {
    class $1!Shape {
     public:
      // The area, in *square* <units>.
      virtual int $2Area() const;
      int $3!sides, corners;
    };
    class $4!Square : public $1Shape {
      int $5!Area() const override { return $3sides; }
    };
    class $6!Tile : public $4Square {};
    int $7Measure(Shape& shape);
    }
    --- shape.cc
    #include "shape.h"
    namespace geo {
    int Shape::$2!Area() const { return 0; }
    int $7!Measure(Shape& $8!shape) {
      $8shape.$3sides = 4;
      return $8shape.$2Area() + $8shape.$2Area() + $8shape.$3sides;
    }
    }
    --- main.cc
    #include "shape.h"
    int $9!main() {
      geo::Tile tile;  // sides
      return geo::$7Measure(tile) + Get("sides");
    }
    --- README
    Count the sides.
"""
CAPABLE = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "references": {"container": True},
    }
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("requests")


@pytest.fixture(scope="module")
def marks(folder):
    return lay_out(folder / "root", SHAPES)


@pytest.fixture(scope="module")
def client(folder, marks):
    client = Client(folder / "root", folder / "cache").initialize(CAPABLE)
    yield client
    client.stop()


def test_references_honour_include_declaration(client, marks):
    assert client.references(marks[3][1]) == sorted(marks[3])
    assert client.references(marks[3][1], declarations=False) == sorted(marks.uses(3))


def test_references_name_their_containers(client, marks):
    containers = [found["containerName"] for found in client.ask("references", marks[3][0])]
    assert containers == ["geo::Measure", "geo::Measure", "geo::Shape", "geo::Square::Area"]


def test_the_cursor_may_be_anywhere_in_a_name_or_just_after_it(client, marks):
    path, line, column = marks[7][-1]
    for step in range(len("Measure") + 1):
        assert client.definition((path, line, column + step)) == marks.definitions(7)


def test_definition_and_declaration(client, marks):
    assert client.definition(marks[7][0]) == marks.definitions(7)
    assert client.places("declaration", marks[7][-1]) == [marks[7][0]]
    assert client.places("declaration", marks[3][1]) == marks.definitions(3)


def test_an_include_leads_to_its_file(client):
    start = {"line": 0, "character": 0}
    assert client.ask("definition", ("main.cc", 0, 12)) == [
        {"uri": client.uri("shape.h"), "range": {"start": start, "end": start}}
    ]
    [link] = client.request("textDocument/documentLink", client.document("main.cc"))
    assert link["target"] == client.uri("shape.h")
    assert "shape.h" in '#include "shape.h"'[link["range"]["start"]["character"] : link["range"]["end"]["character"]]


def test_a_word_in_prose_stands_for_itself_everywhere(client, marks):
    prose = [Place("README", 0, 10), Place("main.cc", 2, 22), Place("main.cc", 3, 35)]
    for place in prose:
        assert client.references(place) == sorted(prose + marks[3])
        assert client.definition(place) == marks.definitions(3)


def test_a_keyword_a_number_or_a_blank_gives_nothing(client):
    for place in ("main.cc", 3, 3), ("shape.cc", 4, 16), ("main.cc", 3, 0):
        assert client.references(place) == client.definition(place) == []
        assert client.ask("hover", place) is None


def test_type_definition(client, marks):
    assert client.places("typeDefinition", marks[8][1]) == marks.definitions(1)


def test_implementation(client, marks):
    assert client.places("implementation", marks[1][0]) == marks.definitions(4) + marks.definitions(6)
    assert client.places("implementation", marks[2][0]) == marks.definitions(5)
    assert client.places("implementation", marks[7][0]) == marks.definitions(7)


def test_highlights_tell_reads_from_writes(client, marks):
    found = client.ask("documentHighlight", marks[3][2])
    assert [(h["range"]["start"]["line"], h["kind"]) for h in found] == [(4, 3), (5, 2)]


def test_hover_keeps_a_comment_as_text(client, marks):
    contents = client.ask("hover", marks[2][2])["contents"]
    assert contents["kind"] == "markdown"
    assert re.match(r"```cpp\n.*Area\(\) const.*\n```\n\nmethod geo::Shape::Area", contents["value"])
    assert r"The area, in \*square\* \<units\>." in contents["value"]


def test_a_plain_client_gets_plain_answers(root, serve):
    marks = lay_out(root, SHAPES)
    client = serve()
    contents = client.ask("hover", marks[2][2])["contents"]
    assert contents["kind"] == "plaintext"
    assert "The area, in *square* <units>." in contents["value"]
    assert all(set(found) == {"uri", "range"} for found in client.ask("references", marks[3][0]))
    outline = client.request("textDocument/documentSymbol", client.document("shape.cc"))
    assert [(symbol["name"], symbol["containerName"]) for symbol in outline] == [
        ("geo", ""),
        ("Area", "geo::Shape"),
        ("Measure", "geo"),
    ]


def test_the_outline_is_nested(client):
    def shape(symbols):
        return {symbol["name"]: shape(symbol["children"]) for symbol in symbols}

    [geo] = client.request("textDocument/documentSymbol", client.document("shape.h"))
    assert shape(geo["children"]) == {
        "Shape": {"Area": {}, "sides": {}, "corners": {}},
        "Square": {"Area": {}},
        "Tile": {},
        "Measure": {},
    }
    assert (geo["kind"], geo["range"]["end"]["line"], geo["selectionRange"]["start"]["character"]) == (3, 12, 10)
    assert client.request("textDocument/documentSymbol", client.document("README")) == []


def test_call_hierarchy(client, marks):
    def starts(call):
        return [(span["start"]["line"], span["start"]["character"]) for span in call["fromRanges"]]

    [measure] = client.ask("prepareCallHierarchy", marks[7][0])
    assert [client.place(measure)] == marks.definitions(7)
    [caller] = client.request("callHierarchy/incomingCalls", {"item": measure})
    assert (client.place(caller["from"]), starts(caller)) == (marks[9][0], [marks[7][-1][1:]])
    [callee] = client.request("callHierarchy/outgoingCalls", {"item": measure})
    assert ([client.place(callee["to"])], starts(callee)) == (marks.definitions(2), [p[1:] for p in marks[2][2:]])
    assert client.ask("prepareCallHierarchy", marks[3][0]) is None


def test_a_call_outside_any_function_comes_from_its_file(root, serve):
    marks = lay_out(root, "--- run.py\ndef $1!go(): ...\n\n$1go()\n")
    client = serve()
    [item] = client.ask("prepareCallHierarchy", marks[1][1])
    [call] = client.request("callHierarchy/incomingCalls", {"item": item})
    assert (call["from"]["name"], call["fromRanges"][0]["start"]["line"]) == ("run.py", 2)
    assert client.request("callHierarchy/incomingCalls", {"item": call["from"]}) == []


def test_type_hierarchy(client, marks):
    [square] = client.ask("prepareTypeHierarchy", marks[4][1])
    for direction, symbol in ("supertypes", 1), ("subtypes", 6):
        found = client.request(f"typeHierarchy/{direction}", {"item": square})
        assert [client.place(item) for item in found] == marks.definitions(symbol)


def test_switch_source_header(root, serve):
    fixture = """
        --- include/lib/db.h
        void Open();
        --- src/db.cc
        #include "lib/db.h"
        --- other/db.cc
        --- gpu/op.h
        --- gpu/op.cu.cc
        --- api.h
        void Close();
        --- impl.cc
        #include "api.h"
        void Close() {}
    """
    lay_out(root, fixture)
    client = serve()

    def switch(path):
        return client.request("textDocument/switchSourceHeader", {"uri": client.uri(path)})

    for header, source in ("include/lib/db.h", "src/db.cc"), ("gpu/op.h", "gpu/op.cu.cc"), ("api.h", "impl.cc"):
        assert (switch(header), switch(source)) == (client.uri(source), client.uri(header))
    assert switch("other/db.cc") is None


def test_workspace_symbols_are_ranked(root, serve):
    fixture = """
        --- a.cc
        namespace dnn { class BatchDescriptor; class BatchDescriptor { int batch; }; void MakeBatch(); }
        namespace dnn { struct Batch {}; int BadMatch; }
        namespace other { struct BatchDesc {}; }
    """
    lay_out(root, fixture)
    client = serve()

    def found(query):
        return [f"{symbol['containerName']}::{symbol['name']}" for symbol in client.symbols(query)]

    assert found("Batch") == [
        "dnn::Batch",
        "dnn::BatchDescriptor::batch",
        "other::BatchDesc",
        "dnn::BatchDescriptor",
        "dnn::MakeBatch",
    ]
    assert found("dnn::BatchDesc") == found("btchdscr") == found("dscrptr") == ["dnn::BatchDescriptor"]
    assert found("BatchDescriptor::") == found("batchdesc::b") == ["dnn::BatchDescriptor::batch"]
    assert found("BatchDesc::") == ["dnn::BatchDescriptor::batch"]
    assert found("nowhere::Batch") == []
    assert found("BMatch") == ["dnn::BadMatch"]
    assert found("dnn")[0] == "::dnn" not in found("dnn")[1:]
    assert client.symbols("MakeBatch")[0]["kind"] == 12


def test_reference_lines_have_their_marks(client, marks):
    listing = client.request("xrefd/references", client.at(marks[3][0]))
    assert listing["name"] == "sides"
    assert [client.place(line) for line in listing["lines"]] == sorted(marks[3])
    assert [(line["role"], line["annotation"]) for line in listing["lines"]] == [
        ("write", "in Measure()"),
        ("read", "in Measure()"),
        ("definition", "member in geo::Shape"),
        ("read", "in Area()"),
    ]
    for options, wanted in ({"only": "writes"}, marks[3][2:3]), ({"exclude": ["*.cc"]}, marks[3][:2]):
        lines = client.request("xrefd/references", client.at(marks[3][0]) | options)["lines"]
        assert [client.place(line) for line in lines] == wanted


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_ranges_spell_the_name_and_definitions_lead_back(root, serve, ending):
    """From every word of the sample, with a wide character put before each line of its C++."""
    shutil.copytree(Path(__file__).parent / "sample", root, dirs_exist_ok=True)
    texts = {}
    for path in sorted(filter(Path.is_file, root.rglob("*.*"))):
        lead = "/*é*/" if path.suffix in (".h", ".cc", ".cu") else ""
        lines = [line if line.startswith("#") else lead + line for line in path.read_text().split("\n")]
        path.write_bytes(ending.join(lines).encode())
        texts[path.relative_to(root).as_posix()] = lines
    client = serve()

    def spelling(location):
        path, line, column = client.place(location)
        return texts[path][line][column : location["range"]["end"]["character"]]

    checked = 0
    for path, lines in texts.items():
        for number, line in enumerate(lines):
            for word in re.finditer(r"\w+", line):
                place = Place(path, number, word.start())
                found = client.request("xrefd/references", client.at(place))["lines"]
                for reference in found:  # a constructor is called by its class's name
                    assert spelling(reference) in (word[0], *re.findall(r"(\w+)\.__init__", reference["symbol"])), place
                assert not found or place in map(client.place, found), place
                if found and found[0]["symbol"] and not found[0]["possible"]:
                    for target in client.ask("definition", place):
                        assert spelling(target) == word[0], place
                        assert place in client.references(client.place(target)), place
                        checked += 1
    assert checked > 150
