"""How soon a saved header shows in the answers about a file that includes it."""

from __future__ import annotations

import time
from pathlib import Path

from client import Client, Place
from measure import MeasurementError
from workload import Inclusion

MARKER = "benchmark_saved_marker"
PATIENCE = 60  # seconds


def replace(path: Path, content: bytes) -> None:
    """Save as careful editors do, by renaming a new file over the old one."""
    new = path.with_name(f".{path.name}.new")
    new.write_bytes(content)
    new.replace(path)


class Saving:
    """Edits two files under `root`, which must be a copy. Each save adds a declaration, which moves a marker down."""

    def __init__(self, root: Path, inclusion: Inclusion) -> None:
        self.root, self.header = root, inclusion.header
        self.text = (root / self.header).read_bytes() + b"\n\n"
        self.saves = 0
        includer = (root / inclusion.includer).read_bytes() + b"\n\nint benchmark_reader(void) { return\n"
        self.use = Place(inclusion.includer, includer.count(b"\n"), 0)
        replace(root / inclusion.includer, includer + f"{MARKER}; }}\n".encode())
        replace(root / self.header, self.content())

    def content(self) -> bytes:
        return self.text + f"static int {MARKER} = 0;\n".encode()

    def save(self, client: Client, notify: bool) -> float:
        """With `notify`, the header must be open, and the server hears what an editor would tell it."""
        time.sleep(0.5)  # lets the work on the previous save end
        self.saves += 1
        self.text += f"extern int {MARKER}_{self.saves};\n".encode()
        start = time.perf_counter()
        replace(self.root / self.header, self.content())
        if notify:
            change = client.document(self.header)
            change["textDocument"]["version"] = self.saves + 1
            change["contentChanges"] = [{"text": self.content().decode("utf-8-sig", "replace")}]
            client.notify("textDocument/didChange", change)
            client.notify("textDocument/didSave", client.document(self.header))
        self.await_fresh_answer(client)
        return time.perf_counter() - start

    def await_fresh_answer(self, client: Client) -> None:
        fresh, deadline = Place(self.header, self.text.count(b"\n"), len("static int ")), time.monotonic() + PATIENCE
        while client.places("definition", self.use) != [fresh]:
            if time.monotonic() > deadline:
                raise MeasurementError(f"no fresh answer within {PATIENCE} s of saving {self.header}")
            time.sleep(0.002)
