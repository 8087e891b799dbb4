"""Kills `xrefd index` at random moments, and checks that what survives gives a fresh index's answers.

    python benchmarks/kills.py CHECKOUT --kills 100

Each kill takes the command, or the command and its workers at once. The answers are then asked of a copy of the cache,
so that asking does not help the next run along. A run that gets to its end is checked too, and its cache is emptied.
"""

from __future__ import annotations

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sysconfig
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import click
import psutil

from xrefd_indexer.languages import TEXT, language_of
from xrefd_indexer.text import WORD, decode

XREFD = str(Path(sysconfig.get_path("scripts"), "xrefd"))
Answers = dict[tuple[str, ...], list[str]]


class Subject:
    """A checkout, with a cache of its own."""

    def __init__(self, root: Path, cache: Path) -> None:
        self.root = root
        self.cache = cache
        self._env = os.environ | {"XDG_CACHE_HOME": str(cache)}

    def lines(self, *arguments: str) -> list[str]:
        command = [XREFD, "--root", str(self.root), *arguments]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise click.ClickException(f"xrefd {' '.join(arguments)}: {done.stderr.strip()}")
        return done.stdout.splitlines()

    def answers(self, words: list[str]) -> Answers:
        questions = [(command, "--json", word) for word in words for command in ("search", "refs")]
        return {question: sorted(self.lines(*question)) for question in questions}

    def counts(self) -> tuple[object, ...]:
        status = json.loads(self.lines("status", "--json")[0])
        return status["files"], status["with_facts"], status["changed"], status["skipped"]

    def index_for(self, seconds: float, *, kill_workers: bool) -> bool:
        """Whether it was killed, rather than getting to its end."""
        command = [XREFD, "--root", str(self.root), "index"]
        with psutil.Popen(command, env=self._env, stdout=subprocess.DEVNULL) as process:
            with suppress(psutil.TimeoutExpired):
                if process.wait(seconds):
                    raise click.ClickException("xrefd index failed")
                return False
            workers = process.children()
            for victim in [process, *workers] if kill_workers else [process]:
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
        deadline = time.monotonic() + 10
        while any(map(_alive, workers)):
            if time.monotonic() > deadline:
                raise click.ClickException("a worker outlived the command")
            time.sleep(0.01)
        return True

    def intact(self) -> bool:
        for path in self.cache.glob("xrefd/index-*.db"):
            with closing(sqlite3.connect(path)) as db:
                if db.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                    return False
        return True


def _alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def _sample_words(root: Path, rng: random.Random, count: int) -> list[str]:
    """Long names, which are seldom so common that asking for them would index everything."""
    files = sorted(path for path in root.rglob("*") if language_of(path.name) != TEXT and path.is_file())
    texts = [decode(path.read_bytes()) for path in rng.sample(files, min(len(files), 10 * count))]
    names = {
        word for text in texts for word in WORD.findall(text) if len(word) > 9 and "_" in word and word.isidentifier()
    }
    return rng.sample(sorted(names), min(len(names), count))


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--kills", default=100, show_default=True)
@click.option(
    "--words", "word_count", default=3, show_default=True, help="How many names to ask about after each kill."
)
@click.option("--seed", default=0, show_default=True)
def main(checkout: Path, kills: int, word_count: int, seed: int) -> None:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        fresh, victim, copy = (Subject(checkout, Path(scratch, name)) for name in ("fresh", "victim", "copy"))
        began = time.monotonic()
        fresh.lines("index")
        seconds, counts = time.monotonic() - began, fresh.counts()
        words = _sample_words(checkout, rng, 5 * word_count)
        expected = fresh.answers(words)
        done = failures = completed = 0
        while done < kills:
            delay = rng.uniform(0, seconds * rng.choice([0.2, 0.7]))
            killed = victim.index_for(delay, kill_workers=rng.random() < 0.5)
            shutil.rmtree(copy.cache, ignore_errors=True)
            if victim.cache.exists():
                shutil.copytree(victim.cache, copy.cache)
            faults = [] if copy.intact() else ["the store is damaged"]
            answers = copy.answers(rng.sample(words, min(len(words), word_count)))
            faults += [" ".join(question) for question, answer in answers.items() if answer != expected[question]]
            if not killed:
                faults += [] if copy.counts() == counts else ["status"]
                shutil.rmtree(victim.cache)
            done, completed, failures = done + killed, completed + (not killed), failures + bool(faults)
            event = f"kill {done} at {delay:.2f} s" if killed else "a run got to its end"
            click.echo(f"{event}: {'DIFFERS: ' + '; '.join(faults) if faults else 'same answers'}")
    click.echo(f"{done} kills, {completed} completed indexes, {failures} with other answers than a fresh index's")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
