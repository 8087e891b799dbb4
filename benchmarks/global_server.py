"""GNU Global as a language server, so that it is scored and timed as xrefd is. It indexes the current folder."""

from __future__ import annotations

import argparse
import functools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from client import Json, read_message, write_message
from peers import Peers
from workload import Checkout

LOOKUPS = {
    "textDocument/declaration": ["--definition"],
    "textDocument/definition": ["--definition"],
    "textDocument/references": ["--definition", "--reference", "--symbol"],
}


@functools.cache
def lines_of(path: str) -> list[str]:
    return Path(path).read_bytes().decode("utf-8-sig", "replace").split("\n")


def look_up(tables: list[str], params: Json, env: dict[str, str]) -> list[Json]:
    asking, position = unquote(urlsplit(params["textDocument"]["uri"]).path), params["position"]
    word = re.split(r"\W", lines_of(asking)[position["line"]][position["character"] :])[0]
    whole_word = re.compile(rf"\b{word}\b")
    lines: dict[str, list[int]] = {}
    for table in tables if word else ():
        command = ["global", table, "--absolute", "--literal", "--result=ctags", word]
        for row in subprocess.run(command, env=env, capture_output=True).stdout.splitlines():
            _, path, number = os.fsdecode(row).split("\t")
            lines.setdefault(path, []).append(int(number) - 1)
    locations = []
    # Nearest first, as editor plugins do. Comparing characters puts `foo.h` ahead of its neighbours for `foo.cc`.
    for path in sorted(lines, key=lambda path: -len(os.path.commonprefix([path, asking]))):  # noqa: RUF071
        uri = Path(path).as_uri()
        for line in lines[path]:
            for match in whole_word.finditer(lines_of(path)[line]):
                start, end = ({"line": line, "character": column} for column in match.span())
                locations.append({"uri": uri, "range": {"start": start, "end": end}})
    return locations


def serve(env: dict[str, str]) -> None:
    while (message := read_message(sys.stdin.buffer)) and message["method"] != "exit":
        if "id" in message:
            result: Json = {"capabilities": {}} if message["method"] == "initialize" else None
            if tables := LOOKUPS.get(message["method"]):
                result = look_up(tables, message["params"], env)
            write_message(sys.stdout.buffer, {"id": message["id"], "result": result})


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if "GTAGSDBPATH" in os.environ:
        serve(dict(os.environ))
        return
    with tempfile.TemporaryDirectory() as scratch:
        peers = Peers(Checkout(Path.cwd()), Path(scratch))
        serve(peers.global_env())


if __name__ == "__main__":
    main()
