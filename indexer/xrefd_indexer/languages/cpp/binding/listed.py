"""What a file declares by defining a macro and then including a list of calls to it.

enum Op {
#define OP(name) k##name,
#include "ops.def"  // OP(Add) OP(Sub)
};
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from xrefd_indexer.languages.base import Index
from xrefd_indexer.languages.cpp import terms
from xrefd_indexer.languages.cpp.binding.units import CLASS, ENUM, Entity
from xrefd_indexer.languages.cpp.reading.shapes import FIRST_MARK, MARK
from xrefd_indexer.languages.cpp.terms import Flag
from xrefd_indexer.model import Declaration, Kind, Site

_LONGEST_CALL = 500


def included_file(index: Index, inclusion: Entity) -> int | None:
    return index.includes.resolve(inclusion.unit.file, f'"{inclusion.detail.type}')


def _patterns(listing: Entity) -> Iterator[tuple[str, str, int, str]]:
    """Each macro, with the prefix, the argument's position and the suffix of the name that it declares."""
    words = [str(word) for word in listing.detail.parameters]
    if not words and listing.scope.kind is ENUM:
        yield "", "", 0, ""  # plain enumerators
    for macro, pattern in zip(words[::2], words[1::2], strict=True):
        prefix, mark, suffix = re.split(f"({MARK})", pattern)
        yield macro, prefix, ord(mark) - FIRST_MARK, suffix


def names_from(listing: Entity, stem: str) -> list[str]:
    return [f"{prefix}{stem}{suffix}" for _, prefix, _, suffix in _patterns(listing)]


def listed(index: Index, listing: Entity, name: str) -> list[Entity]:
    """The declaration of a name among those that a list makes."""
    file, scope = included_file(index, listing), listing.scope
    for macro, prefix, position, suffix in _patterns(listing):
        stem = name[len(prefix) : len(name) - len(suffix)]
        if file is None or not stem or name != f"{prefix}{stem}{suffix}":
            continue
        lead = re.compile(rf"\b{macro}\s*\((?:[^,()]*,){{{position}}}\s*\Z" if macro else r"(?m)(?:^|,)\s*\Z")
        for use in index.occurrences(file).named(stem):
            if lead.search(index.text(file), max(0, use.offset - _LONGEST_CALL), use.offset):
                kind = Kind.ENUMERATOR if scope.kind is ENUM else Kind.FIELD if scope.kind is CLASS else Kind.VARIABLE
                type_ = terms.in_place(scope.number) if scope.kind is ENUM else terms.UNKNOWN
                detail = terms.detail(scope.number, -1, Flag.PASTED if stem != name else 0, type_)
                at = listing.declaration.offset
                entity = Entity(
                    listing.unit, Declaration(name, kind, at, at, at, listing.declaration.container, True, detail)
                )
                entity.spelt = Site(file, use.offset)
                return [entity]
    return []
