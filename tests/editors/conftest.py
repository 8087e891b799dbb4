"""A copy of the sample, and a user who has nothing but xrefd."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import pytest

from editors.support import PROJECT
from harness import XREFD


@pytest.fixture
def sample(home: Path) -> Path:
    return shutil.copytree(PROJECT / "tests/sample", home / "sample")


@pytest.fixture
def home(tmp_path: Path) -> Path:
    """With this repository at ~/src/xrefd, as the docs suppose, and the program in ~/bin."""
    home = tmp_path / "home"
    for link, target in ("src/xrefd", PROJECT), ("bin/xrefd", XREFD):
        (home / link).parent.mkdir(parents=True)
        (home / link).symlink_to(target)
    return home


@pytest.fixture
def env(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "PATH": f"{home / 'bin'}{os.pathsep}{os.defpath}", "LANG": "C.UTF-8"}
