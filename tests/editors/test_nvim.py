"""The plugin in real, headless Neovim, set up as the docs say."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress

import pytest

from editors.support import PROJECT, absent, becomes, module, plant_impostor, program, snippet, until
from harness import XREFD

BLUR_RADIUS = [f"engine/filter.cc:{place}" for place in ("7:26", "9:31", "12:7", "14:25", "16:17")] + [
    "engine/filter.h:29:7"
]


class Neovim:
    def __init__(self, nvim, root):
        self.nvim, self.root = nvim, root
        self.command, self.lua = nvim.command, nvim.exec_lua

    def edit(self, path):
        self.command(f"drop {self.root / path}")
        until(lambda: self.lua("return #vim.lsp.get_clients({ bufnr = 0, name = 'xrefd' })"))

    def point(self, path, line, word):
        self.command("cclose")
        self.edit(path)
        self.nvim.current.window.cursor = line, self.nvim.current.buffer[line - 1].encode().index(word.encode())

    def place(self, file, line, column):
        return f"{file.removeprefix(f'{self.root}/')}:{line}:{column}"

    def cursor(self):
        return self.place(self.nvim.current.buffer.name, *self.nvim.call("getpos", ".")[1:3])

    def listed(self, command):
        """The new quickfix list that a command makes, as place: text. Columns count bytes."""
        self.nvim.call("setqflist", [], "f")
        self.command(command)
        items = until(lambda: self.nvim.call("getqflist"))
        files = {buffer.number: buffer.name for buffer in self.nvim.buffers}
        return {self.place(files[item["bufnr"]], item["lnum"], item["col"]): item["text"] for item in items}

    def says(self, text):
        until(lambda: self.nvim.command_output("messages"), lambda messages: text in messages)

    def roots(self):
        return self.lua("return vim.tbl_map(function(c) return c.root_dir or '' end, vim.lsp.get_clients())")

    def health(self):
        self.command("checkhealth xrefd")
        until(lambda: self.nvim.current.buffer.options["filetype"] == "checkhealth")
        return "\n".join(self.nvim.current.buffer[:])


@pytest.fixture
def start(sample, home, env):
    executable, pynvim = program("nvim"), module("pynvim")
    if subprocess.run([executable, "--clean", "--headless", "+exe has('nvim-0.11') ? 'q' : 'cq'"], env=env).returncode:
        absent("Neovim 0.11 or later")
    started = []

    def launch(init=None, cwd=sample):
        (home / "init.lua").write_text(init or snippet("lua"))
        variables = [f"{name}={value}" for name, value in env.items()]
        options = ["--embed", "--headless", "-n", "-i", "NONE", "--cmd", f"cd {cwd}", "-u", str(home / "init.lua")]
        started.append(pynvim.attach("child", argv=["env", "-i", *variables, executable, *options]))
        return Neovim(started[-1], sample)

    yield launch
    for nvim in started:
        with suppress(EOFError, OSError):
            nvim.command("qall!")
        nvim.close()


def test_navigation_before_and_after_an_unsaved_edit_with_an_emoji(start):
    vim = start()
    vim.point("engine/filter.cc", 12, "radius_")
    assert list(vim.listed("normal grr")) == BLUR_RADIUS
    vim.point("engine/pipeline.cc", 8, "Widen")
    vim.command(r'execute "normal \<C-]>"')
    becomes(vim.cursor, "engine/filter.cc:9:12")
    assert "engine/kernels.h:7:8" in vim.listed("lua vim.lsp.buf.workspace_symbol('LaunchConfig')")
    assert vim.listed("XrefdSearch extra") == {
        "engine/filter.cc:9:22": "void Blur::Widen(int extra) { radius_ += extra; }  in Widen() argument",
        "engine/filter.h:26:18": "void Widen(int extra);  in Widen() argument",
    }

    added = ["/* 🦀 */ int Fresh(Blur& b) {", "  /* 🦀🦀 */ b.Widen(2); return Fresh(b); }"]
    vim.point("engine/pipeline.cc", 1, "#")
    vim.nvim.current.buffer.append(added, 5)
    vim.point("engine/pipeline.cc", 7, "Widen")
    assert list(vim.listed("normal grr")) == [
        "engine/filter.cc:9:12",
        "engine/filter.h:26:8",
        "engine/pipeline.cc:7:20",
        "engine/pipeline.cc:10:8",
    ]
    vim.point("engine/pipeline.cc", 7, "Fresh")
    vim.command("lua vim.lsp.buf.definition()")
    becomes(vim.cursor, "engine/pipeline.cc:6:16")
    assert list(vim.listed("lua vim.lsp.buf.workspace_symbol('Fresh')")) == ["engine/pipeline.cc:6:16"]
    assert vim.listed("XrefdSearch ref:Fresh") == {"engine/pipeline.cc:7:37": f"{added[1].strip()}  in Fresh()"}
    assert "Fresh" not in (vim.root / "engine/pipeline.cc").read_text()


def test_the_tag_key_outwaits_neovims_one_second(start):
    vim = start()
    vim.point("engine/pipeline.cc", 8, "Widen")
    vim.lua("""
        local client = vim.lsp.get_clients()[1]
        local request = client.request
        function client:request(method, params, handler, buffer)
          return request(self, method, params, function(failure, answer, context)
            vim.defer_fn(function() handler(failure, answer, context) end, 1200)
          end, buffer)
        end
    """)
    vim.command(r'execute "normal \<C-]>"')
    assert vim.cursor() == "engine/filter.cc:9:12"
    vim.command("pop")
    assert vim.cursor() == "engine/pipeline.cc:8:8"


def test_commands(start, sample):
    (sample / "engine/any.h").write_text(
        '#include "engine/filter.h"\ntemplate <class T> int Peek(T t) { return t.radius_; }  // %s|\x1b[0m\n'
    )
    (sample / "many.txt").write_text("plenty\n" * 2001)
    vim = start()
    assert len(vim.listed("XrefdSearch plenty")) == 2000  # from the empty first buffer
    vim.says("plenty: the first 2000 lines (add ! for all)")
    assert len(vim.listed("XrefdSearch! plenty")) == 2001
    assert list(vim.listed('XrefdSearch "grey  picture" path:engine')) == ["engine/filter.h:7:6"]
    vim.command("XrefdSearch nowhere")
    vim.says("nowhere: no lines")
    vim.command("XrefdSearch /(/")
    vim.says("missing )")

    vim.point("engine/filter.cc", 12, "radius_")
    found = vim.listed("XrefdReferences")
    assert list(found) == [*BLUR_RADIUS, "engine/any.h:2:45"]
    assert found["engine/filter.h:29:7"] == "int radius_;  // in pixels  member in imaging::Blur"
    assert found["engine/any.h:2:45"].endswith("// %s|\ufffd[0m  in Peek() [possible]")
    vim.point("engine/filter.cc", 12, "radius_")
    assert list(vim.listed("XrefdReferences writes").values()) == [
        "Blur::Blur(int radius) : radius_(radius) {}  in Blur() [write]",
        "void Blur::Widen(int extra) { radius_ += extra; }  in Widen() [write]",
    ]
    vim.point("engine/filter.cc", 12, "radius_")
    assert list(vim.listed("XrefdReferences path:*.h -path:any")) == ["engine/filter.h:29:7"]

    vim.point("engine/filter.cc", 1, "#")
    vim.command("XrefdSwitchSourceHeader")
    becomes(vim.cursor, "engine/filter.h:1:1")
    vim.command("XrefdRebuild")
    vim.says("rebuilding")
    assert vim.roots() == [str(sample)]
    report = vim.health()
    assert re.search(rf"OK (Serving|Indexing) {re.escape(str(sample))}", report)
    assert "ERROR" not in report and "WARNING" not in report


def test_as_a_package_with_settings_and_help(start, home):
    packages = home / ".local/share/nvim/site/pack/local/start"
    packages.mkdir(parents=True)
    (packages / "xrefd").symlink_to(PROJECT / "editors/nvim")
    (home / "bin/xrefd").unlink()
    settings = "settings = { xrefd = { languages = { python = false } } }"
    vim = start(f"vim.lsp.config('xrefd', {{ cmd = {{ '{XREFD}', 'serve' }}, {settings} }}) vim.lsp.enable('xrefd')")
    vim.point("tools/jobs.py", 16, "JobWriter")
    hover = (
        "return vim.lsp.buf_request_sync(0, 'textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-8'), 1e5)"
    )
    assert not any("result" in answer for answer in vim.lua(hover) if answer)
    assert len(vim.listed("XrefdSearch JobWriter")) == 2
    for command in vim.nvim.call("getcompletion", "Xrefd", "command"):
        vim.command(f"help :{command}")
        assert f"*:{command}*" in vim.nvim.current.line


def test_roots(start, sample, home):
    for folder in home, sample, sample / "tools":
        (folder / ".git").mkdir()
    (home / "loose.c").write_text("int loose;\n")
    vim = start(cwd=home)
    vim.edit("engine/filter.cc")
    vim.edit("tools/jobs.py")
    vim.edit(home / "loose.c")
    assert vim.roots() == [str(sample)]


def test_the_workspace_cannot_supply_the_server(start, sample, home, env):
    trace = plant_impostor(sample / "xrefd")
    (home / "bin/xrefd").unlink()
    env["PATH"] = f".::{home / 'bin'}"
    vim = start()
    vim.command("edit engine/filter.cc")
    vim.says("pipx install")
    assert "ERROR xrefd is not on PATH" in vim.health()
    (home / "bin/xrefd").symlink_to(XREFD)
    vim.point("engine/filter.h", 29, "radius_")
    assert list(vim.listed("XrefdReferences")) == BLUR_RADIUS
    assert not trace.exists()
