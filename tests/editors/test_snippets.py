"""The docs' snippets for Helix and Emacs, in the real editors."""

from __future__ import annotations

import subprocess
from contextlib import closing, suppress

from editors.support import absent, module, program, snippet, until
from harness.client import PATIENCE

EGLOT_SESSION = """
(require 'eglot)
(setq eglot-sync-connect t eglot-connect-timeout 120 jsonrpc-default-request-timeout 120)
(defun show (items)
  (dolist (item items)
    (let ((place (xref-item-location item)))
      (princ (format "%s:%d " (file-name-nondirectory (xref-location-group place)) (xref-location-line place)))))
  (terpri))
(find-file "engine/pipeline.cc")
(apply #'eglot (eglot--guess-contact))  ; what M-x eglot does, less its prompts
(search-forward "blur.Wid")
(show (xref-backend-definitions 'eglot (xref-backend-identifier-at-point 'eglot)))
(show (xref-backend-references 'eglot (xref-backend-identifier-at-point 'eglot)))
(show (xref-backend-apropos 'eglot "JobWriter"))
(eglot-shutdown (eglot-current-server) nil 120)
"""


def test_emacs(sample, home, env):
    emacs = [program("emacs"), "-Q", "--batch"]
    if subprocess.run([*emacs, "--eval", "(require 'eglot)"], env=env, capture_output=True).returncode:
        absent("Emacs 29 or later")
    (sample / ".xrefd.toml").touch()
    (home / "init.el").write_text(snippet("elisp") + EGLOT_SESSION)
    done = subprocess.run(
        [*emacs, "--load", home / "init.el"], cwd=sample, env=env, capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == 0, done.stderr
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["filter.cc:9"],
        ["filter.cc:9", "filter.h:26", "pipeline.cc:8"],
        ["jobs.py:4"],
    ]


def test_helix(sample, home, env):
    executable, pexpect, pyte = program("hx"), module("pexpect"), module("pyte")
    (home / ".config/helix").mkdir(parents=True)
    (home / ".config/helix/languages.toml").write_text(snippet("toml"))
    screen = pyte.Screen(160, 40)
    stream = pyte.ByteStream(screen)
    log = home / "helix.log"
    arguments = ["-v", "--log", str(log), "engine/pipeline.cc:8:9"]
    terminal = env | {"TERM": "xterm-256color"}
    with closing(pexpect.spawn(executable, arguments, cwd=sample, env=terminal, dimensions=(40, 160))) as helix:

        def look():
            with suppress(pexpect.TIMEOUT):
                while True:
                    stream.feed(helix.read_nonblocking(1 << 16, timeout=0))
            return "\n".join(screen.display)

        def shows(*texts):
            until(look, lambda seen: all(text in seen for text in texts))

        until(lambda: look() and log.exists() and log.read_text(), lambda seen: seen and '"kind":"end"' in seen)
        helix.send("gd")
        shows("engine/filter.cc", " 9:12")
        helix.send("gr")
        shows("engine/filter.cc:9", "engine/filter.h:26", "engine/pipeline.cc:8", "3/3")
        helix.send("\r S")
        helix.send("JobWriter")
        shows("tools/jobs.py")
