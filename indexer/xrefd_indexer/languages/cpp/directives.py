"""A C-family file's `#include`s and `#define`s, found without parsing."""

from __future__ import annotations

import re

from msgspec import Struct

# A macro whose body starts with a number or a string cannot change how code parses. Generated headers hold millions.
_DIRECTIVE = re.compile(
    r"""\#[ \t]*(?:
        (?:include|include_next|import)[ \t]*([<"][^>"\n]+)[>"]
      | define[ \t]+(\w++(?![ \t]+[(\-~ ]*[\d"])(?:[^\n/]++|/\*(?:[^*]++|\*(?!/)){0,400}+\*/|/|(?<=\\)\n)*+)
    )""",
    re.VERBOSE,
)
_PROTO_IMPORT = re.compile(r"""^[ \t]*import[ \t]+(?:(?:public|weak)[ \t]+)?["']([^"'\n]+)["']""", re.MULTILINE)


class Directives(Struct, frozen=True, array_like=True):
    includes: str  # a line each: `"` or `<`, then the path as written
    defines: str  # a line each: what follows `#define`, with a vertical tab for each continuation


def scan(text: str) -> Directives:
    includes, defines = [], []
    for match in _DIRECTIVE.finditer(text):
        start = match.start()
        if start and text[start - 1] != "\n":
            lead = text[max(0, start - 200) : start].rpartition("\n")[2].strip()
            if lead and not lead.endswith("*/"):
                continue
        if match[1]:
            includes.append(match[1])
        else:
            defines.append(match[2].replace("\\\n", "\v").replace("\n", "\v"))
    return Directives("\n".join(includes), "\n".join(defines))


def scan_proto(text: str) -> Directives:
    """A `.proto` stands for the header made from it, which includes the headers of its imports."""
    return Directives("\n".join(f'"{path}' for path in _PROTO_IMPORT.findall(text)), "")
