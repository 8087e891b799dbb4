"""Runs every marked case under cases/. harness/fixtures.py has the notation."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import Client, lay_out
from harness.fixtures import faults, sections

CASES = Path(__file__).parent / "cases"


def all_cases() -> Iterator[object]:
    for path in sorted(CASES.glob("*/*.txt")):
        for title, fixture in sections(path.read_bytes().decode(), "==="):
            yield pytest.param(fixture, id=f"{path.parent.name}/{path.stem}: {title}")


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    """One process for all the cases; each is a folder that comes and goes."""
    client = Client(None, tmp_path_factory.mktemp("cases") / "cache").initialize()
    yield client
    client.stop()


@pytest.mark.parametrize("fixture", list(all_cases()))
def test_case(server: Client, root: Path, fixture: str) -> None:
    marks = lay_out(root, fixture)
    assert marks.signs, "the case has no marks"
    server.root = root
    server.change_folders(added=(root,))
    try:
        found = list(faults(server, marks))
    finally:
        server.change_folders(removed=(root,))
    if found:
        pytest.fail("\n".join([f"in {root}", *found]), pytrace=False)
