"""From a C or C++ source file to its header, and back."""

from __future__ import annotations

import posixpath
from collections import Counter
from itertools import islice

from xrefd_indexer.languages import CPP, LANGUAGES
from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import CALLABLES
from xrefd_indexer.queries.cursor import links
from xrefd_indexer.queries.names import symbols_declared

_HEADERS = [suffix for suffix in LANGUAGES[CPP].split() if "h" in suffix]
_SOURCES = [*(suffix for suffix in LANGUAGES[CPP].split() if suffix.startswith("c") and "h" not in suffix), "cu.cc"]
_VOTERS = 30  # functions asked where their other half is


def counterpart(index: Index, file: int) -> int | None:
    """The nearest file of the same name that lies beside it or is tied to it by an include; failing that, the file
    with the other half of most of its functions."""
    if index.language(file) != CPP:
        return None
    path = index.path(file)
    folder, name = posixpath.split(path)
    header = _is_header(path)
    stem = name.rpartition(".")[0].removesuffix(".cu")
    suffixes = [spelling for suffix in (_SOURCES if header else _HEADERS) for spelling in (suffix, suffix.upper())]
    namesakes = [other for suffix in suffixes for other in index.files_named(f"{stem}.{suffix}")]
    for other in sorted(namesakes, key=lambda other: -len(posixpath.commonprefix([path, index.path(other)]))):
        includer, included = (other, file) if header else (file, other)
        if posixpath.dirname(index.path(other)) == folder or any(x.target == included for x in links(index, includer)):
            return other
    functions = (declaration for declaration in index.declarations(file) if declaration.kind in CALLABLES)
    votes = Counter(
        site.file
        for function in islice(functions, _VOTERS)
        for symbol in symbols_declared(index, file, function.offset, function.name)
        for site in index.binder(symbol.language).sites(symbol, file)
        if _is_header(index.path(site.file)) != header
    )
    return votes.most_common(1)[0][0] if votes else None


def _is_header(path: str) -> bool:
    return path.rpartition(".")[2].lower() not in _SOURCES
