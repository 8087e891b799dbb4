"""The workspace's macros."""

from __future__ import annotations

from collections.abc import Iterable, Mapping


class MacroTable:
    """Built from each header's path and `Directives.defines`; the settings' definitions come under the path ``."""

    def __init__(self, defines: Mapping[str, str]) -> None:
        self.defines = defines

    def affected_since(self, earlier: MacroTable) -> Iterable[str]:
        """The words whose mention may give a file another dialect than it had under an earlier table."""
        return ()
