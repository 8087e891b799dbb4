"""The workspace's `.xrefd.toml`, the user's own settings, and the hints of a `compile_commands.json`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from xrefd_indexer import limits
from xrefd_indexer.errors import XrefdError

WORKSPACE_FILE = ".xrefd.toml"
COMPILE_COMMANDS = ("compile_commands.json", "build/compile_commands.json")
_DEFINITION = re.compile(r"(\w+(?:\([^()]*\))?)(?:[=\s](.*))?", re.DOTALL)
_INCLUDE_FLAG = re.compile(r"""(?:^|\s)(?:[-/]I|-isystem|-iquote|-idirafter)\s*(?:"([^"]+)"|'([^']+)'|(\S+))""")
T = TypeVar("T")


class _WorkspaceFile(Struct, forbid_unknown_fields=True, rename="kebab"):
    defines: list[str] = []
    include_roots: list[str] = []
    exclude: list[str] = []


class _Outside(Struct, forbid_unknown_fields=True):
    roots: list[str] = []


class _UserFile(_Outside):
    workspaces: dict[str, _Outside] = {}


class _Command(Struct, gc=False):
    directory: str = ""
    command: str = ""
    arguments: list[str] = []


class Settings(Struct, frozen=True):
    """Folders are spelled as the index spells paths, and end in a slash; the root is ``."""

    defines: str = ""  # as `Directives.defines`
    include_roots: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    outside_roots: tuple[str, ...] = ()


def user_file() -> Path:
    if os.path.isabs(base := os.environ.get("XDG_CONFIG_HOME", "")):
        return Path(base, "xrefd", "settings.toml")
    from platformdirs import user_config_path

    return user_config_path("xrefd", appauthor=False) / "settings.toml"


def load(root: Path) -> Settings:
    """The settings for a resolved root. A wrong one is an `XrefdError` that names the file and the key."""
    path, user_path = root / WORKSPACE_FILE, user_file()
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise XrefdError(f"{path}: it is a link out of the workspace")
    own, user = _read(path, _WorkspaceFile), _read(user_path, _UserFile)

    outside = list(user.roots)
    for workspace, extra in user.workspaces.items():
        if Path(os.path.realpath(os.path.expanduser(workspace))) == root:
            outside += extra.roots
    roots = [_folder(root, os.path.realpath(root / os.path.expanduser(folder))) for folder in outside]

    include_roots = [_folder(root, folder) for folder in own.include_roots]
    for written, folder in zip(own.include_roots, include_roots, strict=True):
        if os.path.isabs(folder):
            raise XrefdError(f"{path}: `include-roots`: {written!r} is outside the workspace; add it to {user_path}")

    defines = []
    for definition in own.defines:
        if not (match := _DEFINITION.fullmatch(definition.strip())):
            raise XrefdError(f"{path}: `defines`: {definition!r} is not like NAME, NAME=body or NAME(a, b)=body")
        defines.append(" ".join([match[1], *(match[2] or "").split()]))
    return Settings("\n".join(defines), (*include_roots, *roots), tuple(own.exclude), tuple(dict.fromkeys(roots)))


def include_hints(root: Path, compile_commands: str) -> list[str]:
    """The include folders that compile commands name, the most used first. Broken commands name none."""
    try:
        commands = msgspec.json.decode(compile_commands, type=list[_Command])
    except (msgspec.DecodeError, RecursionError):
        return []
    uses: dict[str, int] = {}
    for command in commands:
        for written in _include_folders(command):
            folder = os.path.join(command.directory, written)
            uses[folder] = uses.get(folder, 0) + 1
    ranked = sorted((folder for folder in uses if "\0" not in folder), key=lambda folder: -uses[folder])
    return list(dict.fromkeys(_folder(root, os.path.realpath(root / folder)) for folder in ranked))


def _include_folders(command: _Command) -> Iterable[str]:
    line = command.command or " ".join(re.sub(r"^(-I|-i[a-z]+)?(.* .*)", r'\1"\2"', word) for word in command.arguments)
    return map("".join, _INCLUDE_FLAG.findall(line))


def _folder(root: Path, written: str) -> str:
    path = Path(os.path.normpath(root / written))
    if path == root:
        return ""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix().rstrip("/") + "/"


def _read(path: Path, schema: type[T]) -> T:
    try:
        if not path.is_file():
            return schema()
        if path.stat().st_size > limits.MAX_SETTINGS_BYTES:
            raise XrefdError(f"{path}: it is larger than {limits.MAX_SETTINGS_BYTES >> 20} MB")
        return msgspec.toml.decode(path.read_text("utf-8-sig", "replace"), type=schema)
    except (OSError, msgspec.DecodeError, RecursionError) as error:
        raise XrefdError(f"{path}: {str(error).replace('`$.', '`')}") from error
