"""Interpreter settings for a process that holds many small objects and answers on several threads."""

import gc
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def tune_interpreter() -> None:
    """Facts and answers hold no cycles, so by default the collector would walk them again and again for nothing."""
    gc.set_threshold(100_000, 50, 100)
    sys.setswitchinterval(0.001)  # a quick request waits this long, at each system call, for a slow one's turn to end


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and what one request's thread frees, the next one's cannot use."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
