"""Interpreter settings for a process that holds many small objects and answers on several threads."""

import gc
import sys


def tune_interpreter() -> None:
    """Facts and answers hold no cycles, so by default the collector would walk them again and again for nothing."""
    gc.set_threshold(100_000, 50, 100)
    sys.setswitchinterval(0.001)  # a quick request waits this long, at each system call, for a slow one's turn to end
