"""The packaged extension in real VS Code. Starting it is the slow part, so each test is a long session."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from editors.support import PROJECT, becomes, module, plant_impostor, program, until
from editors.workbench import code_server, workbench
from harness import XREFD

MARKUP = "$(bug) [a](command:xrefd.clear) **b** <i>c</i>"


@pytest.fixture(scope="session")
def vsix(tmp_path_factory):
    module("playwright.sync_api")
    program("chromium")
    code_server()
    npm = Path(program("npm"))
    shared = tmp_path_factory.getbasetemp()
    path = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "xrefd.vsix"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            env = os.environ | {"PATH": f"{npm.parent}{os.pathsep}{os.environ['PATH']}"}
            subprocess.run([npm, "--prefix", "editors/vscode", "run", "package"], cwd=PROJECT, env=env, check=True)
            path.write_bytes((PROJECT / "editors/vscode/xrefd.vsix").read_bytes())
    return path


def wait_for_index(code):
    code.status().locator(".codicon-check").wait_for()


def notified(code, text):
    return until(lambda: [each for each in code.texts(".notification-list-item-message") if text in each])[0]


def test_navigation_and_the_search_view(vsix, sample, env):
    (sample / "a/b/c").mkdir(parents=True)
    (sample / "a/b/c/any.h").touch()  # filled later; Quick Open may overlook a new file
    with workbench(vsix, sample, env, trusted=True, **{"xrefd.lineLimit": 12}) as code:
        wait_for_index(code)
        navigate(code)
        search(code)
        if path := os.environ.get("XREFD_SCREENSHOT"):
            photograph(code, path)
        list_references(code, sample)
        follow_edits(code)


def navigate(code):
    code.go("engine/pipeline.cc", 8, 9)
    code.press("F12")
    becomes(code.cursor, "filter.cc:9:12")

    code.go("engine/filter.cc", 12, 8)
    code.press("Shift+Alt+F12")
    becomes(code.message, "6 results in 2 files")
    until(code.rows, lambda rows: "if (radius_ == 0) return;" in rows)
    assert not any("Sharpen" in row or "soft" in row for row in code.rows())

    code.pick("#LaunchConf", "LaunchConfig")
    becomes(code.cursor, "kernels.h:7:8")
    code.run("xrefd: Switch Between Source and Header")
    until(code.cursor, lambda place: place.startswith("kernels.c"))
    code.pick("#Sharpen::App", "imaging::Sharpen::Apply")
    until(code.cursor, {"filter.cc:23:15", "filter.h:35:8"}.__contains__)


def search(code):
    code.search("/(/")
    until(code.message, lambda message: "missing )" in message)
    code.search("image")
    until(code.message, lambda message: message.startswith("image: the first 12 lines"))
    code.page.get_by_text("Show all lines").click()
    becomes(code.message, "image: 24 lines in 7 files")

    code.search("extra")
    becomes(
        code.rows,
        [
            "engine/2",
            "filter.cc1",
            "9: …Widen(int extra) { radius_ += extra; }in Widen() argument",
            "filter.h1",
            "26: …Widen(int extra);in Widen() argument",
        ],
    )
    code.page.locator(".sidebar .monaco-list-row", has_text="26: ").click()
    until(code.cursor, lambda place: place.startswith("filter.h:26:"))

    code.search("radius_")
    until(code.message, lambda message: message.startswith("radius_: 11 lines"))
    code.button("Group by Symbol")
    becomes(
        lambda: code.texts('.sidebar .monaco-list-row[aria-level="1"] .label-name')[:2],
        ["Blur::radius_", "Sharpen::radius_"],
    )


def photograph(code, path):
    edge = code.page.locator(".sidebar").bounding_box()
    mouse = code.page.mouse
    mouse.move(edge["x"] + edge["width"], 400)
    mouse.down()
    mouse.move(560, 400)
    mouse.up()
    code.run("View: Close All Editors")
    code.go("engine/filter.cc", 12, 8)
    code.press("Shift+F12")
    until(lambda: len(code.rows(".reference-zone-widget")) == 7)
    code.page.locator(".sidebar").hover(position={"x": 200, "y": 640})
    code.page.screenshot(path=path, animations="disabled")
    code.press("Escape")


def list_references(code, sample):
    (sample / "a/b/c/any.h").write_text(
        f'#include "engine/filter.h"\ntemplate <class T> int Peek(T t) {{ return t.radius_; }}\n// odd {MARKUP}\n'
    )
    code.go("any.h", 1, 1)
    code.search(f'"{MARKUP}"')
    until(code.rows, lambda rows: f"3: // odd {MARKUP}" in rows)
    assert code.message().replace("\u200b", "") == f'"{MARKUP}": 1 line in 1 file'
    assert not code.page.locator(".sidebar .codicon-bug, .sidebar .message a").count()

    code.go("engine/filter.cc", 12, 8)
    code.run("xrefd: List References")
    becomes(code.message, "radius_: 7 references in 3 files, 1 only possible")
    until(code.rows, lambda rows: any(row.endswith("t.radius_; }[possible] in Peek()") for row in rows))
    until(code.rows, lambda rows: "b/c/1 a/b/c/" in rows)
    code.button("Filter by Path")
    code.answer("Filter by Path", "engine/, -*.cc")
    becomes(code.rows, ["engine/1", "filter.h1", "29: int radius_; // in pixelsmember in imaging::Blur"])
    assert code.message() == "radius_: 1 reference in 1 file (paths: engine/, -*.cc)"
    code.button("Filter by Path")
    code.answer("Filter by Path", "")
    until(code.message, lambda message: "7 references" in message)


def follow_edits(code):
    """The list's question and its lines keep their places when the text moves, and a restart keeps unsaved text."""
    code.go("engine/filter.cc", 6, 1)
    code.page.keyboard.insert_text("void Blur::Reset() { /* 🦀 */ radius_ = 0; }\n")
    code.page.locator(".sidebar .monaco-list-row", has_text="12: if").click()
    until(code.cursor, lambda place: place.startswith("filter.cc:13:"))
    code.run("xrefd: Restart Server")
    code.button("Show Only Writes")
    becomes(
        lambda: code.rows()[2:],
        [
            "6: … /* 🦀 */ radius_ = 0; }[write] in Reset()",
            "8: …radius) : radius_(radius) {}[write] in Blur()",
            "10: …extra) { radius_ += extra; }[write] in Widen()",
        ],
    )
    assert code.texts(".sidebar .monaco-list-row .highlight") == ["radius_"] * 3
    code.run("xrefd: Rebuild Index")
    code.run("xrefd: Show Log")
    until(lambda: "".join(code.texts(".output-view .view-lines")).count("Running") == 2)
    wait_for_index(code)


def test_only_a_trusted_workspace_chooses_the_executable(vsix, sample, home, env):
    traces = [plant_impostor(sample / "xrefd"), plant_impostor(sample / "bin/xrefd")]
    chosen = sample / "tools/chosen"
    chosen.write_text(f"#!/bin/sh\n: > '{home}/chosen-ran'\nexec '{XREFD}' \"$@\"\n")
    chosen.chmod(0o755)
    (sample / ".vscode").mkdir()
    (sample / ".vscode/settings.json").write_text(json.dumps({"xrefd.path": str(chosen)}))
    (sample / ".xrefd.toml").write_text('"[click](command:xrefd.clear)" = 1\n')
    (home / "bin/xrefd").unlink()
    env["PATH"] = os.pathsep.join([".", "", "bin", str(sample / "bin"), env["PATH"]])
    with workbench(vsix, sample, env, trusted=False) as code:
        notified(code, "pipx install")
        (home / "bin/xrefd").symlink_to(XREFD)
        code.page.get_by_role("button", name="Try Again").click()
        assert "(command:xrefd.clear)" in notified(code, "[click]")
        wait_for_index(code)
        assert not (home / "chosen-ran").exists()

        code.page.locator('[id="status.workspaceTrust"]').click()
        code.page.get_by_role("button", name="Trust", exact=True).click()
        until((home / "chosen-ran").exists)
    assert not any(trace.exists() for trace in traces)
