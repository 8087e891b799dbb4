"""Whatever has happened to a workspace, every answer equals that of a fresh index."""

import random
import re
import shutil
import sys
import time
from pathlib import Path

import pytest

from harness import Client

FOLDERS = ["", "a/", "b/", "a/deep/"]
NAMES = ["one.h", "two.h", "list.def", "main.cc", "other.cc", "mod.py", "use.py", "notes.txt"]
WORDS = ["Alpha", "Beta", "gamma", "delta"]
ASKED = re.compile(rf"\b(?:{'|'.join(WORDS)}|OPEN|one|two)\b")
CPP = [
    '#include "one.h"',
    '#include "two.h"',
    '#include "a/one.h"',
    '#include "list.def"',
    "#define OPEN namespace {name} {{",
    "#define OPEN struct {Type} {{",
    "OPEN int {name}; }};",
    "struct {Type} {{ int {name}; }};",
    "struct {Type} : {Other} {{ void {name}(); }};",
    "extern int {name};",
    "static int {name} = 1;",
    "int use({Type}* p) {{ return p->{name} + {name}; }}",
    "// {name} {Type}",
]
PYTHON = ["from mod import {Type}", "class {Type}:\n    {name} = 1", "def {name}(): return {Type}().{name}", "# {name}"]


def random_text(rng: random.Random, path: str) -> str:
    lines = rng.choices(PYTHON if path.endswith(".py") else CPP, k=rng.randrange(1, 6))
    words = [
        {"Type": rng.choice(WORDS[:2]), "Other": rng.choice(WORDS[:2]), "name": rng.choice(WORDS[2:])} for _ in lines
    ]
    return "".join(line.format(**chosen) + "\n" for line, chosen in zip(lines, words, strict=True))


class History:
    """Makes random changes, and knows what the workspace then amounts to."""

    def __init__(self, rng: random.Random, root: Path, write, serve) -> None:
        self.rng, self.root, self.write, self.serve = rng, root, write, serve
        self.buffers: dict[str, str] = {}
        self.ignored = "nothing"
        for _ in range(8):
            self.edit()
        self.client = serve()

    def texts(self) -> dict[str, str]:
        saved = {path: (self.root / path).read_text() for path in self.on_disk() if self.ignored not in path.split("/")}
        return saved | self.buffers

    def on_disk(self) -> list[str]:
        files = (path for path in self.root.rglob("[!.]*") if path.is_file())
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def any_path(self) -> str:
        known = self.on_disk() if self.rng.random() < 0.5 else []
        return self.rng.choice(known or [folder + name for folder in FOLDERS for name in NAMES])

    def edit(self) -> None:
        self.write({(path := self.any_path()): random_text(self.rng, path)})

    def delete(self) -> None:
        (self.root / self.any_path()).unlink(missing_ok=True)

    def rename(self) -> None:
        old, new = self.root / self.any_path(), self.root / self.any_path()
        if old.exists():
            new.parent.mkdir(parents=True, exist_ok=True)
            old.replace(new)

    def rename_folder(self) -> None:
        old, new = (self.root / name for name in self.rng.sample("ab", 2))
        if old.exists():
            shutil.rmtree(new, ignore_errors=True)
            old.rename(new)

    def ignore(self) -> None:
        self.ignored = self.rng.choice(["nothing", "a", "one.h"])
        self.write({".gitignore": self.ignored.replace("one", "on?")})  # or it would hold a word that is asked about

    def type(self) -> None:
        path = self.rng.choice([*self.buffers, self.any_path()])
        text = random_text(self.rng, path)
        (self.client.change if path in self.buffers else self.client.open)(path, text)
        self.buffers[path] = text

    def save(self) -> None:
        self.write(self.buffers)

    def close(self) -> None:
        if self.buffers:
            self.client.close(self.buffers.popitem()[0])

    def restart(self) -> None:
        self.client.process.kill() if self.rng.random() < 0.5 else self.client.stop()
        self.edit()
        self.client = self.serve()
        for path, text in self.buffers.items():
            self.client.open(path, text)

    def step(self) -> None:
        changes = [self.edit, self.type, self.delete, self.rename, self.close, self.rename_folder, self.ignore]
        for change in self.rng.choices([*changes, self.save, self.restart], [4, 4, 1, 2, 2, 1, 1, 1, 1], k=3):
            change()


def answers(client: Client, texts: dict[str, str]) -> dict:
    found = {}
    for word in WORDS:
        lines = client.request("xrefd/search", {"query": word})["lines"]
        found["search", word] = sorted((client.place(line), line["scope"], line["kind"]) for line in lines)
        symbols = client.symbols(word)
        found["symbols", word] = sorted((client.place(s["location"]), s.get("containerName") or "") for s in symbols)
    for path, text in sorted(texts.items()):
        for number, line in enumerate(text.split("\n")):
            for match in ASKED.finditer(line):
                place = path, number, match.start()
                found["references", place] = sorted(client.references(place))
                found["definition", place] = sorted(client.definition(place))
    return found


@pytest.mark.parametrize("seed", range(3))
def test_every_answer_equals_a_fresh_index_s(root, tmp_path, write, serve, launch, seed):
    history = History(random.Random(seed), root, write, serve)
    for step in range(8):
        history.step()
        write(texts := history.texts(), copy := tmp_path / f"fresh{step}")
        fresh = launch(copy, cache=tmp_path / f"cache{step}").initialize()
        expected = answers(fresh, texts)
        fresh.stop()
        if sys.platform != "linux":
            time.sleep(2)  # elsewhere, news of a change takes a moment to arrive
        assert answers(history.client, texts) == expected, texts
    assert any(len(places) > 1 for places in expected.values())
