"""Fixtures that give each test its own workspace and cache, and the real process to run on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import Client, Shell


@pytest.fixture
def root(tmp_path: Path) -> Path:
    """An empty workspace."""
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def cache(tmp_path: Path) -> Path:
    """The value of XDG_CACHE_HOME. XDG_CONFIG_HOME is `config`, beside it."""
    return tmp_path / "cache"


@pytest.fixture
def xrefd(root: Path, cache: Path) -> Shell:
    """`xrefd("refs", "Size")` runs the command in `root`."""
    return Shell(root, cache)


@pytest.fixture
def launch(root: Path, cache: Path) -> Iterator[Callable[..., Client]]:
    """Starts a server that is not yet initialised, and stops it after the test."""
    clients: list[Client] = []

    def start(folder: Path | None = root, **options: Any) -> Client:
        clients.append(Client(folder, **{"cache": cache} | options))
        return clients[-1]

    yield start
    for client in clients:
        client.stop()
        print(client.log)


@pytest.fixture
def serve(launch: Callable[..., Client]) -> Callable[..., Client]:
    """`serve()` starts a session on `root`; arguments go to `Client.initialize`."""
    return lambda *capabilities, **params: launch().initialize(*capabilities, **params)
