"""The registry of languages. Each is a package here that exports `LANGUAGE`, and is imported when first needed."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xrefd_indexer.languages.base import Language

CPP = "cpp"  # C, C++ and CUDA, and any file that one of them includes
PROTO = "proto"
TEXT = "text"  # every other text file: it has words, and no facts

LANGUAGES: dict[str, str] = {
    CPP: "c cc cp cpp cxx c++ cu cuh h hh hp hpp hxx h++ inl ipp tcc tpp txx",
    "python": "py pyi pyw",
    PROTO: "proto",
    "tablegen": "td",
    "mlir": "mlir",
    TEXT: "",
}
_BY_SUFFIX = {suffix: name for name, suffixes in LANGUAGES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str:
    """The language that a path's suffix names, in either case."""
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower(), TEXT) if dot else TEXT


@cache
def load(name: str) -> Language:
    language: Language = import_module(f"{__name__}.{name}").LANGUAGE
    return language
