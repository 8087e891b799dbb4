"""Orders a name's declarations for a file that asks: its own platform's first, then the host's, then the nearest."""

from __future__ import annotations

import platform
import re
import sys
from functools import lru_cache

from xrefd_indexer.languages.paths import shared_folders

_SYSTEMS = {
    "windows": "win win32 win64 windows msvc mingw",
    "linux": "linux",
    "android": "android",
    "apple": "darwin mac macos osx apple ios",
    "bsd": "bsd freebsd netbsd openbsd",
    "other": "aix sunos solaris os390 zos ibmi haiku qnx hurd cygwin fuchsia wasm emscripten vms",
    "unix": "unix posix",
}
_MACHINES = {
    "x86": "x86 x64 amd64 i386",
    "arm64": "arm64 aarch64",
    "others": "arm mips powerpc ppc riscv s390 sparc m68k parisc alpha ia64 loongarch xtensa",
}
_EXCLUSIVE = frozenset({"windows", "linux", "bsd", "other"})  # `mac`, `ios` or `arm` in a path may mean something else
SYSTEM_TAGS = frozenset(  # which projects define for the systems that lack them
    "addrinfo dirent epoll_event flock group hostent in6_addr in_addr iovec msghdr option passwd pollfd rlimit "
    "rusage sigaction sockaddr sockaddr_in sockaddr_in6 sockaddr_storage sockaddr_un stat statfs statvfs termios "
    "timespec timeval timezone tm utimbuf utsname".split()
)
_BY_WORD = {word: name for table in (_SYSTEMS, _MACHINES) for name, words in table.items() for word in words.split()}
_WORDS = re.compile(r"[a-z0-9]+")
_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|mocks?|fakes?|stubs?|dummy)(?:[/_.-]|$)")


@lru_cache(maxsize=50_000)
def _platforms(path: str) -> frozenset[str]:
    return frozenset(_BY_WORD[word] for word in _WORDS.findall(path.lower()) if word in _BY_WORD)


def _with_family(platforms: frozenset[str]) -> frozenset[str]:
    return platforms | {"unix"} if platforms & (_SYSTEMS.keys() - {"windows"}) else platforms


_HOST = _with_family(_platforms(f"{sys.platform.rstrip('0123456789')} {platform.machine().replace('_', ' ')}"))


def is_specific(path: str) -> bool:
    return not _EXCLUSIVE.isdisjoint(_platforms(path))


def excludes(asker: str, header: str, name: str) -> bool:
    """Whether a header's declaration is for another system. Only for the system's own names is the host assumed."""
    if not is_specific(header) or header == asker or "include/linux/" in header:
        return False
    own = _platforms(asker) & _EXCLUSIVE or (_HOST if name in SYSTEM_TAGS else _EXCLUSIVE)
    return own.isdisjoint(_platforms(header) & _EXCLUSIVE)


@lru_cache(maxsize=20_000)
def distance(path: str, asker: str) -> tuple[bool, int, bool, int, str]:
    """A sort key."""
    theirs, own = _platforms(path), _with_family(_platforms(asker))
    misfit = 0
    if theirs and not theirs <= own:
        rival = any(own & table.keys() and (theirs - own) & table.keys() for table in (_SYSTEMS, _MACHINES))
        family = "unix" in own and len(own & _SYSTEMS.keys()) == 1 and "windows" not in theirs
        misfit = (0 if family or not rival else 2) + (0 if theirs <= _HOST else 1)
        misfit += misfit and "windows" in theirs
    for_tests = bool(_TEST.search(path)) and not _TEST.search(asker)
    return path != asker, misfit, for_tests, -shared_folders(path, asker), path
