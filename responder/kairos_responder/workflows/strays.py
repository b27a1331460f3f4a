"""Finding the processes of a command that have left both its group and its tree.

The command is marked through a resource limit that Linux has long stopped enforcing, and that all
it starts inherits. Unlike a variable, the mark survives `env -i` and is read without a look into
anyone's environment. Making the command a subreaper would do too, but needs a fork of the whole
daemon, which costs several times the rest of a step.
"""

import os
import resource
import sys
from contextlib import suppress
from signal import SIGKILL

from kairos_core.signals import send, standing

RLIMIT_LOCKS = 10


def mark(pid: int, start: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            _, hard = resource.prlimit(pid, RLIMIT_LOCKS)
            resource.prlimit(pid, RLIMIT_LOCKS, (_mark_of(pid, start), hard))


def end_strays(pid: int, start: int) -> None:
    """Of the command that was marked with this pid and start."""
    if sys.platform == "linux":
        for other in map(int, filter(str.isdecimal, os.listdir("/proc"))):
            with suppress(OSError):
                # The start is read first, so a pid that is reused meanwhile is not signalled.
                found = standing(other)
                if found and resource.prlimit(other, RLIMIT_LOCKS)[0] == _mark_of(pid, start):
                    send(other, found.start, SIGKILL)


def _mark_of(pid: int, start: int) -> int:
    # Far above any limit that a person would set. A pid has at most 22 bits.
    return 1 << 62 | start << 22 | pid
