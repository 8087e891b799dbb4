"""Runs the real command."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from harness.client import PATIENCE, XREFD, Json, Place, environment


class Shell:
    def __init__(self, root: Path, cache: Path) -> None:
        self.root = root
        self.env = environment(cache)

    def __call__(self, *arguments: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        command = [XREFD, *map(str, arguments)]
        return subprocess.run(
            command, cwd=cwd or self.root, env=self.env, capture_output=True, encoding="utf-8", timeout=PATIENCE
        )

    def rows(self, *arguments: object) -> list[Json]:
        """What a command prints with `--json`."""
        done = self(arguments[0], "--json", *arguments[1:])
        assert done.returncode == (0 if done.stdout else 1), done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def places(self, *arguments: object) -> list[Place]:
        return [Place(row["path"], row["line"] - 1, row["column"] - 1) for row in self.rows(*arguments)]
