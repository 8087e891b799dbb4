"""Which file an `#include` means, and what follows from that."""

import json
import random

import pytest
from pyroaring import BitMap

from xrefd_indexer.languages.cpp.includes import _HOST, IncludeGraph, Resolver

# The includer, its include, the files that there are, and the one that is meant.
CASES = [
    ("a/x.cc", '"h.h"', "h.h a/h.h b/h.h", "a/h.h"),
    ("a/b/x.cc", '"../h.h"', "h.h a/h.h a/b/h.h", "a/h.h"),
    ("a/x.cc", '"./b/../h.h"', "h.h a/h.h", "a/h.h"),
    ("a/x.cc", r'"b\h.h"', "a/b/h.h", "a/b/h.h"),
    ("lib/db/x.cc", '"util/h.h"', "util/h.h lib/util/h.h", "lib/util/h.h"),
    ("app/core/x.cc", '"app/h.h"', "app/h.h app/copy/app/h.h", "app/h.h"),
    ("two/src/x.cc", "<p/h.h>", "one/include/p/h.h two/include/p/h.h", "two/include/p/h.h"),
    ("x.cc", '"b/h.h"', "ab/h.h", None),
    ("x.cc", "<mine.h>", "deep/down/mine.h", "deep/down/mine.h"),
    ("util/x.cc", "<string.h>", "util/string.h deep/string.h", None),
    ("x.cc", "<vector>", "docs/vector", None),
    ("x.cc", "<sys/types.h>", "types.h port/sys/types.h", None),
    ("src/x.c", "<string.h>", "include/string.h", "include/string.h"),
    ("src/x.c", "<string.h>", "vendor/libc/include/string.h", None),
    ("util/x.cc", '"string.h"', "util/string.h", "util/string.h"),
    ("x.cc", '"project/a/b.h"', "a/b.h", "a/b.h"),
    ("x.cc", '"absl/status/status.h"', "status.h core/status.h", None),
    ("x.cc", '"a/m.pb.h"', "a/m.proto", "a/m.proto"),
    ("x.cc", '"a/m.proto.h"', "a/m.proto", "a/m.proto"),
    ("x.cc", '"a/m.pb.h"', "a/m.proto a/m.pb.h", "a/m.pb.h"),
    ("wrap/h.h", '"h.h"', "real/h.h", "real/h.h"),
]


@pytest.mark.parametrize(("includer", "include", "paths", "meant"), CASES)
def test_resolution(includer, include, paths, meant):
    files = [includer, *paths.split()]
    found = Resolver({path: file for file, path in enumerate(files)}).resolve(includer, include[:-1])
    assert (None if found is None else files[found]) == meant


def test_a_shared_header_takes_the_host_s_variant_or_none():
    files = [f"arch/{name}/include/asm/both.h" for name in ("aaa", _HOST, "zzz")]
    files += [f"arch/{name}/include/asm/theirs.h" for name in ("aaa", "zzz")]
    resolve = Resolver({path: file for file, path in enumerate(files)}).resolve
    assert [resolve("include/x.h", "<asm/both.h"), resolve("arch/zzz/x.h", "<asm/both.h")] == [1, 2]
    assert [resolve(includer, "<asm/theirs.h") for includer in ("include/x.h", "lib/x.c", "arch/zzz/x.h")] == [
        None,
        3,
        4,
    ]


@pytest.mark.parametrize("seed", range(20))
def test_resolution_does_not_depend_on_what_was_asked_before(seed):
    rng = random.Random(seed)

    def path(folders=("a", "b", "include"), names=("h.h", "string.h", "m.proto")):
        return "/".join([*rng.choices(folders, k=rng.randrange(3)), rng.choice(names)])

    files = {name: file for file, name in enumerate(sorted({path() for _ in range(10)}))}
    roots = rng.choice([(), ("a/",)])
    seasoned = Resolver(files, roots)
    for _ in range(300):
        includer = rng.choice([*files, "c/x.c", "x.c"])
        spelling = rng.choice('"<') + path(("a", "b", ".."), ("h.h", "string.h", "m.pb.h"))
        assert seasoned.resolve(includer, spelling) == Resolver(files, roots).resolve(includer, spelling)


@pytest.mark.parametrize("seed", range(30))
def test_closures_and_dependents_equal_plain_reachability_before_and_after_edits(seed):
    rng = random.Random(seed)
    paths = [f"{file}.h" for file in range(rng.choice([5, 20, 60]))]
    ids = {path: file for file, path in enumerate(paths)}
    edges = {file: rng.sample(range(len(paths)), rng.randrange(3)) for file in ids.values()}

    def includes():
        return {paths[file]: "\n".join(f'"{paths[to]}' for to in targets) for file, targets in edges.items()}

    def reachable(file):
        seen = {file}
        while more := {to for member in seen for to in edges[member]} - seen:
            seen |= more
        return seen

    graph = IncludeGraph(Resolver(ids), includes(), paths, ids.__getitem__)
    for _ in range(4):
        closures = {file: reachable(file) for file in edges}
        for file in rng.sample(sorted(edges), len(edges) // 2):
            assert set(graph.closure(file)) == closures[file]
            assert set(graph.dependents(file)) == {other for other in edges if file in closures[other]}
            assert list(graph.includers(file)) == [other for other in edges if other != file and file in edges[other]]
        edited = rng.randrange(len(paths))
        edges[edited] = rng.sample(range(len(paths)), rng.randrange(3))
        graph = graph.after_edits(Resolver(ids), includes(), BitMap([edited]))


def test_a_chain_may_be_deeper_than_the_interpreter_s_stack():
    paths = [f"{file}.h" for file in range(5000)]
    ids = {path: file for file, path in enumerate(paths)}
    includes = {path: f'"{paths[file - 1]}' for path, file in ids.items()}
    assert len(IncludeGraph(Resolver(ids), includes, paths, ids.__getitem__).closure(0)) == 5000


def target(xrefd) -> list[str]:
    return [place.path for place in xrefd.places("def", "x.cc:1:12")]


def test_include_roots_and_compile_commands_choose_among_namesakes(root, write, xrefd):
    write({"x.cc": "#include <h.h>\n", "a/h.h": "", "b/h.h": "", "c d/h.h": ""})
    assert target(xrefd) == ["a/h.h"]
    for command in {"command": 'cc "-I/none" -I "../c d" x.cc'}, {"arguments": ["cc", "-isystem", f"{root}/c d"]}:
        write({"build/compile_commands.json": json.dumps([{"directory": f"{root}/build", "file": "x.cc"} | command])})
        assert target(xrefd) == ["c d/h.h"]
    write({".xrefd.toml": 'include-roots = ["b"]', "compile_commands.json": "[broken"})
    assert target(xrefd) == ["b/h.h"]


def test_an_include_may_go_through_a_link(root, write, xrefd):
    write({"x.cc": "#include <alias/h.h>\n", "real/code/h.h": "", "other/h.h": "", "include/README": ""})
    (root / "include/alias").symlink_to("../real/code")
    assert target(xrefd) == ["real/code/h.h"]


def test_a_file_is_cpp_for_as_long_as_cpp_includes_it(write, xrefd):
    write(
        {"x.cc": '#include "list.def"\n', "list.def": '#include "more"\n', "more": "int deep;\n", "notes": "int deep;"}
    )
    assert [place.path for place in xrefd.places("symbols", "deep")] == ["more"]
    write({"x.cc": "\n"})
    assert xrefd.places("symbols", "deep") == []
