"""Which files are indexed, and the settings that bear on it."""

import os
import random

import pytest

N = "needle\n"


def test_ignore_rules_hold_without_git(write, found):
    rules = b"\xef\xbb\xbf*.log\r\n/top.txt\r\nbuild/\r\n!keep.log\r\n# note\r\n"
    ignored = ["a.log", "top.txt", "build/a.txt", "sub/build/a.txt", "sub/b.txt"]
    kept = [".hidden/a.txt", "b.txt", "keep.log", "other/build", "sub/c.log", "sub/top.txt"]
    write({".gitignore": rules, "sub/.gitignore": "b.txt\n!c.log\n"} | dict.fromkeys(ignored + kept, N))
    assert found() == kept


def test_a_root_that_ignores_everything_does_so_only_with_git(write, git, found):
    write({".gitignore": "*.o\n/*\n!/packaging/\n", "build/.gitignore": "*"})
    write(dict.fromkeys(["src/a.c", "src/a.o", "packaging/rules", "build/b.c"], N))
    assert found() == ["packaging/rules", "src/a.c"]
    git("init")
    assert found() == ["packaging/rules"]


@pytest.mark.parametrize("seed", range(4))
def test_random_ignore_rules_agree_with_git(root, write, git, found, seed):
    rng = random.Random(seed)
    folders, names = ["a", "b", "ab", "c d"], ["x.c", "y.o", "ax", "b.c", "#z", "!w"]
    parts = [*folders, *names[:4], "*", "*.c", "a*", "**", "?.o", "[ab]", "[!a]*", r"\#z", r"\!w"]
    git("init")
    for top in range(25):
        paths = ["/".join([*rng.choices(folders, k=rng.randrange(4)), rng.choice(names)]) for _ in range(12)]
        write({f"{top}/{path}": N for path in paths})
        for folder in "", rng.choice(folders) + "/":
            lines = [
                rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + glob + rng.choice(["", "", "/", " "])
                for glob in ("/".join(rng.choices(parts, k=rng.choice([1, 1, 2, 3]))) for _ in range(4))
            ]
            write({f"{top}/{folder}.gitignore": "\n".join(lines)})
    listed = git("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    assert found() == sorted(path for path in listed if path and not path.endswith(".gitignore"))


@pytest.mark.parametrize(
    ("init", "update"),
    [((), ()), ((), ("--index-version=4",)), ((), ("--split-index",)), (("--object-format=sha256",), ())],
)
def test_a_tracked_file_is_never_ignored(write, git, found, init, update):
    tracked = ["a.gen", "out/deep/kept.txt", f"out/deep/{'long' * 40}.txt", "out/z.txt"]
    write({".gitignore": "*.gen\nout/\n"} | dict.fromkeys([*tracked, "b.gen", "out/deep/junk.txt", "out/x/y"], N))
    git("init", *init)
    assert found() == []
    git("add", "-f", *tracked[1:])
    git("add", "-f", "--intent-to-add", tracked[0])
    git("update-index", *update)
    assert found() == tracked


def test_worktrees_and_inner_repositories_have_their_own_rules(root, tmp_path, write, git, found):
    write({".gitignore": "*.gen\n", "a.gen": N, "inner/b.gen": N, "inner/c.tmp": N, "inner/.gitignore": "*.tmp"})
    git("init")
    git("add", "-f", ".gitignore", "a.gen")
    git("commit", "-m", "first")
    git("init", cwd=root / "inner")
    git("worktree", "add", tmp_path / "second")
    write({".git/info/exclude": "private.txt\n"})
    write({"private.txt": N, "public.txt": N}, tmp_path / "second")
    assert found() == ["a.gen", "inner/b.gen"]
    assert found("needle", "--root", tmp_path / "second") == ["a.gen", "public.txt"]


def test_a_root_inside_a_repository_inherits_its_rules_unless_it_is_ignored_itself(root, write, git, found):
    write({".gitignore": "*.log\n/vendor\n", "src/a.log": N, "src/b.txt": N, "vendor/c.txt": N})
    git("init")
    assert found("needle", "--root", root / "src") == ["b.txt"]
    assert found("needle", "--root", root / "vendor") == ["c.txt"]


def test_nothing_in_a_repository_s_configuration_is_run(root, tmp_path, write, git, found):
    write({".gitignore": "*.gen\n", "a.gen": N, "b.gen": N})
    git("init")
    git("add", "-f", "a.gen")
    git("config", "core.fsmonitor", f"touch {tmp_path / 'ran'}; false")
    assert found() == ["a.gen"]
    assert not (tmp_path / "ran").exists()


def test_a_broken_git_index_or_ignore_pattern_stops_nothing(write, found):
    rules = "*.gen\n[\n\\\n[z-a]\n" + "*a" * 40 + "b\n"
    write(
        {".gitignore": rules, ".git/index": b"DIRC\0\0\0\4\xff\xff\xff\xff" + b"\xff" * 200, "a.gen": N, "a" * 200: N}
    )
    assert found() == ["a" * 200]


def test_what_is_not_text_is_skipped_and_named(root, tmp_path, write, found, skipped):
    write({"plain.c": N, "wide.c": N.encode("utf-16"), "image.png": b"needle\0"})
    write({"secret.txt": N}, tmp_path / "outside")
    os.mkfifo(root / "pipe.c")
    for link, target in {"dangling.c": "nowhere", "out": tmp_path / "outside", "loop": "loop", "up": "."}.items():
        (root / link).symlink_to(target)
    assert found() == ["plain.c"]
    reasons = skipped()
    assert sorted(reasons) == ["dangling.c", "image.png", "loop", "out", "pipe.c", "wide.c"]
    assert "NUL" in reasons["wide.c"] and "UTF-16" in reasons["wide.c"]
    assert "dangling" in reasons["dangling.c"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read anything")
def test_what_is_unreadable_is_skipped_until_it_is_readable(root, write, found, skipped):
    write({"a.c": N, "b.c": N, "shut/c.c": N})
    for name in "b.c", "shut":
        (root / name).chmod(0)
    assert found() == ["a.c"]
    assert sorted(skipped()) == ["b.c", "shut/"]
    for name in "b.c", "shut":
        (root / name).chmod(0o700)
    assert found() == ["a.c", "b.c", "shut/c.c"]


def test_past_a_size_limit_a_file_keeps_its_words_or_is_named(write, inject, xrefd, found, skipped):
    inject("from xrefd_indexer import limits; limits.MAX_PARSED_BYTES = 100; limits.MAX_FILE_BYTES = 1000")
    write({"small.c": "int needle;", "large.c": "int needle;" + " " * 100, "huge.c": "int needle;" + " " * 1000})
    xrefd("index")
    assert found() == ["large.c", "small.c"]
    assert [(path, "large" in reason) for path, reason in skipped().items()] == [("huge.c", True), ("large.c", True)]


def test_a_name_that_is_not_utf_8_survives_a_restart(write, xrefd, found):
    name = os.fsdecode(b"caf\xe9/x\xe9.h")
    write({name: '#include "y.h"\n#define EXPORT\nint needle;'})
    assert xrefd("index").returncode == 0
    assert found() == [name]
    assert xrefd.rows("status")[0]["changed"] == 0


def test_a_cache_inside_the_workspace_is_not_indexed(root, write, xrefd, skipped):
    write({"a.txt": N})
    xrefd.env["XDG_CACHE_HOME"] = str(root / "cache")
    xrefd("index")
    assert skipped() == {}


def test_exclusions_outrank_tracking(write, git, found):
    write({".xrefd.toml": 'exclude = ["third_party/", "*.gen.h", "!keep.gen.h"]'})
    write(dict.fromkeys(["third_party/a.h", "b.gen.h", "keep.gen.h", "c.h"], N))
    git("init")
    git("add", ".")
    assert found() == ["c.h", "keep.gen.h"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('exclude = "build"', "exclude"),
        ("include_root = []", "include_root"),
        ('defines = ["(x)"]', "defines"),
        ('include-roots = ["../elsewhere"]', "include-roots"),
        ('include-roots = ["/usr/include"]', "include-roots"),
        ('roots = ["/usr/include"]', "roots"),
        ("exclude = [", "end of document"),
    ],
)
def test_wrong_settings_get_one_line_with_the_file_and_the_key(write, xrefd, text, named):
    write({".xrefd.toml": text})
    done = xrefd("search", "needle")
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and ".xrefd.toml" in line and named in line


def test_the_server_names_wrong_settings_once_and_carries_on(write, serve):
    write({".xrefd.toml": "exclude = 1", "a.txt": N})
    client = serve()
    client.wait_for_index()
    write({"new/b.txt": N})
    assert len(client.references(("a.txt", 0, 0))) >= 1
    [message] = client.received("window/showMessage")
    assert ".xrefd.toml" in message["message"] and "exclude" in message["message"]


def test_settings_cannot_be_a_link_out_of_the_workspace(root, tmp_path, write, xrefd):
    write({"other.toml": "secret_key = 1"}, tmp_path)
    (root / ".xrefd.toml").symlink_to(tmp_path / "other.toml")
    done = xrefd("search", "needle")
    assert done.returncode == 2 and "secret_key" not in done.stderr


def test_only_the_user_s_settings_add_roots_outside(root, tmp_path, write, found):
    write({"a.h": N, ".gitignore": "build/", "build/gen/d.h": N, "build/junk.h": N})
    write({"everywhere/b.h": N, "here/c.h": N, "elsewhere/e.h": N}, tmp_path)
    settings = f"""
        roots = ["{tmp_path}/everywhere"]
        workspaces."{root}".roots = ["../here", "build/gen"]
        workspaces."{tmp_path}/other".roots = ["{tmp_path}/elsewhere"]
    """
    assert found() == ["a.h"]
    write({"config/xrefd/settings.toml": settings}, tmp_path)
    assert found() == [f"{tmp_path}/everywhere/b.h", f"{tmp_path}/here/c.h", "a.h", "build/gen/d.h"]
