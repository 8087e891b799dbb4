"""Coverage-guided fuzzing of the masking, the extractors and scanners, and the query parsers.

    python benchmarks/fuzz.py CORPUS_FOLDER -max_total_time=1200

An input's first byte picks what reads the rest. An empty corpus is seeded from the marked test cases. Other options are
libFuzzer's; an input that takes over 10 s or 2 GB counts as a failure, as does any exception.
"""

from __future__ import annotations

import re
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["xrefd_indexer"]):
    from xrefd_indexer import languages
    from xrefd_indexer.facts import Declarations, Occurrences
    from xrefd_indexer.languages.cpp import directives, terms
    from xrefd_indexer.languages.cpp.macros import MacroTable
    from xrefd_indexer.queries import QueryError
    from xrefd_indexer.queries.names import Name
    from xrefd_indexer.queries.terms import Search
    from xrefd_indexer.text import decode

    PATHS = ["a.cc", "a.c", "a.h", "a.cu", "a.py", "a.proto", "a.td", "a.mlir", "query"]
    for path in PATHS:  # the extractors are imported when first used
        language = languages.load(languages.language_of(path))
        language.extract("", language.dialect(path, "", lambda: MacroTable({})))

QUERIES = ['word -other "a phrase" path:src lang:cpp', "defs:Na*e refs:/a(b|c){2,3}[d-f]/", "::a::b.c"]


def extract(path: str, text: str) -> None:
    name = languages.language_of(path)
    language = languages.load(name)
    dialect = language.dialect(path, text, lambda: MacroTable({"b.h": directives.scan(text).defines}))
    facts = language.extract(text, dialect).build()
    language.in_prose(text, len(text) // 2)
    declarations, occurrences = Declarations(facts.packed_declarations), Occurrences(facts.packed_occurrences)
    for declaration in declarations:
        assert 0 <= declaration.start <= declaration.offset <= len(text), declaration
        if name == languages.CPP:
            terms.decode_detail(declaration.detail)
    for occurrence in occurrences:
        assert 0 <= occurrence.offset < len(text), occurrence
        if name == languages.CPP and occurrence.context[0].isdigit():
            terms.decode_term(occurrence.context.partition(" ")[2])


def one_input(data: bytes) -> None:
    path, text = PATHS[data[0] % len(PATHS)] if data else "query", decode(data[1:])
    if path != "query":
        extract(path, text)
        return
    Name.parse(text)
    with suppress(QueryError):
        Search().add(text)


def seed(corpus: Path) -> None:
    samples = [("query", query) for query in QUERIES]
    for cases in (Path(__file__).parent.parent / "tests" / "cases").glob("*/*.txt"):
        parts = re.split(r"^--- (.+)\n", re.sub(r"\$\d[!~]?|^=== .*", "", cases.read_text(), flags=re.M), flags=re.M)
        samples += zip((f"a{Path(path).suffix}" for path in parts[1::2]), parts[2::2], strict=True)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, (path, text) in enumerate(samples):
        if path in PATHS:
            (corpus / str(number)).write_bytes(bytes([PATHS.index(path)]) + text.encode())


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not any(folder.glob("*")):
        seed(folder)
    limits = ["-timeout=10", "-rss_limit_mb=2048", "-max_len=3000", f"-artifact_prefix={folder}-"]
    atheris.Setup([sys.argv[0], *limits, *sys.argv[1:]], one_input)
    atheris.Fuzz()
