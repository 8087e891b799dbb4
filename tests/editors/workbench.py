"""VS Code's workbench, served by code-server on loopback and driven in Chromium."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from editors.support import absent, module, program, until
from harness.client import PATIENCE

QUIET_CHROMIUM = "gpu quic background-networking component-update sync"
BUILT_IN = "cpp python references-view theme-defaults theme-seti"  # the others are slow to start, and send telemetry
SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.tree.enableStickyScroll": False,
    "security.workspace.trust.startupPrompt": "never",
    "editor.minimap.enabled": False,
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingComments": "never",
    "editor.cursorBlinking": "solid",
    "editor.stickyScroll.enabled": False,
    "editor.autoIndent": "none",
    "editor.quickSuggestions": {"other": "off"},
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
}


def code_server() -> tuple[Path, Path]:
    """Node.js and its script. conda-forge's wrapper script would split arguments, and take any `node` on PATH."""
    wrapper = Path(program("code-server"))
    entry = wrapper.parents[1] / "share/code-server/out/node/entry.js"
    if not entry.exists():
        absent("conda-forge's code-server")
    return wrapper.with_name("node"), entry


class Workbench:
    def __init__(self, page) -> None:
        self.page = page
        self.press = page.keyboard.press

    def texts(self, selector: str) -> list[str]:
        return [" ".join(text.split()) for text in self.page.locator(selector).all_inner_texts()]

    def rows(self, within: str = ".sidebar") -> list[str]:
        """A list's visible rows, from the top."""
        read = "rows => rows.map(row => [Number(row.dataset.index), row.innerText])"
        rows = self.page.locator(f"{within} .monaco-list-row:visible").evaluate_all(read)
        return [" ".join(text.split()) for _, text in sorted(rows)]

    def message(self) -> str:
        return " ".join(self.texts(".sidebar .message:visible"))

    def status(self):
        return self.page.locator('.statusbar-item[id="xrefd.xrefd.status"]')

    def cursor(self) -> str:
        """`file:line:column`."""
        place = re.findall(r"\d+", "".join(self.texts('[id="status.editor.selection"]')))
        return ":".join(self.texts(".tab.active .label-name") + place[:2])

    def pick(self, typed: str, row: str) -> None:
        """Types into Quick Open, and takes the first row with that text."""
        self.page.locator(".command-center-center").click()
        self.page.locator(".quick-input-box input").fill(typed)
        fresh = self.page.locator(".highlight")  # rows from before the typing have none
        self.page.locator(".quick-input-list .monaco-list-row", has_text=row, has=fresh).first.click()

    def run(self, command: str) -> None:
        self.pick(f">{command}", command)

    def answer(self, title: str, text: str) -> None:
        self.page.locator(".quick-input-title", has_text=title).wait_for()
        self.page.locator(".quick-input-box input").fill(text)
        self.press("Enter")

    def search(self, query: str) -> None:
        self.run("xrefd: Search")
        self.answer("xrefd: Search", query)

    def go(self, path: str, line: int, column: int) -> None:
        name = Path(path).name
        self.pick(f"{path}:{line}:{column}", name)
        until(self.cursor, lambda seen: seen == f"{name}:{line}:{column}")
        self.page.locator(".editor-instance .monaco-editor.focused").wait_for()

    def button(self, title: str) -> None:
        self.page.locator(".sidebar").hover()
        self.page.locator(f'.sidebar .action-label[aria-label="{title}"]:visible').click()


@contextmanager
def workbench(
    vsix: Path, folder: Path, env: dict[str, str], *, trusted: bool, **settings: object
) -> Iterator[Workbench]:
    data = Path(env["HOME"], "code")
    (data / "User").mkdir(parents=True, exist_ok=True)
    (data / "User/settings.json").write_text(json.dumps(SETTINGS | settings))
    node, entry = code_server()
    for name in BUILT_IN.split():
        shutil.copytree(entry.parents[2] / "lib/vscode/extensions" / name, data / "built-in" / name)
    command = [node, entry, f"--user-data-dir={data}", f"--extensions-dir={data / 'extensions'}"]
    command += [f"--builtin-extensions-dir={data / 'built-in'}"]
    env = env | {"EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}  # as from a terminal: no login shell resets PATH
    subprocess.run([*command, f"--install-extension={vsix}"], env=env, check=True, timeout=PATIENCE)
    command += ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-telemetry", "--disable-update-check"]
    command += ["--disable-proxy", *(["--disable-workspace-trust"] if trusted else [])]
    log = data / "log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
    try:
        with module("playwright.sync_api").sync_playwright() as playwright:
            flags = [f"--disable-{feature}" for feature in QUIET_CHROMIUM.split()]
            flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
            page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
            page.set_default_timeout(PATIENCE * 1000)
            address = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()))[0]
            page.goto(f"{address}/?folder={folder}")
            try:
                yield Workbench(page)
            except BaseException:
                page.screenshot(path=data / "failure.png")
                print(f"The screen is in {data / 'failure.png'}")
                raise
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
