"""Signalling a process that is known by pid and start, and never a stranger who took its pid."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from signal import Signals


@dataclass(frozen=True)
class Target:
    """One process of a session."""

    pid: int
    # As `Standing.start`.
    start: int
    command: str
    session: str
    # The session's.
    name: str
    parent: int = 0
    is_tool: bool = False
    memory_bytes: float | None = None
    cpu_cores: float | None = None
    # Why Kairos will not signal it. Empty when it may.
    spared: str = ""


@dataclass(frozen=True)
class Standing:
    # Clock ticks since boot on Linux, microseconds since 1970 on macOS. It is only ever compared.
    start: int
    paused: bool


def standing(pid: int) -> Standing | None:
    """What holds that pid now. None when nothing does, or only a zombie."""
    return _from_proc(pid) if sys.platform == "linux" else _from_libproc(pid)


def is_running(pid: int, start: int) -> bool:
    found = standing(pid)
    return found is not None and found.start == start


def send(pid: int, start: int, signal: Signals) -> bool:
    """False when that process has ended. Raises PermissionError for another user's."""
    # To kill(), these would mean whole groups, everyone, or init.
    if pid <= 1:
        return False
    with suppress(ProcessLookupError), _pinned(pid) as handle:
        if not is_running(pid, start):
            return False
        if handle is None:
            os.kill(pid, signal)
        else:
            from signal import pidfd_send_signal

            pidfd_send_signal(handle, signal)
        return True
    return False


@contextmanager
def _pinned(pid: int) -> Iterator[int | None]:
    """A pidfd, which stays with its process even if the pid is reused after the check."""
    handle = None
    # macOS has none, nor has Linux before 5.3 or under some containers' filters.
    with suppress(AttributeError, OSError):
        handle = os.pidfd_open(pid)
    try:
        yield handle
    finally:
        if handle is not None:
            os.close(handle)


def _from_proc(pid: int) -> Standing | None:
    try:
        # The name in brackets may itself hold spaces and brackets.
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    state, threads, start = fields[0], int(fields[17]), int(fields[19])
    # A process whose first thread has exited reads as a zombie while its others run.
    return None if state in b"ZX" and threads <= 1 else Standing(start, state == b"T")


def _from_libproc(pid: int) -> Standing | None:
    from kairos_core.libproc import STOPPED, ZOMBIE, BsdInfo, Libproc

    info = BsdInfo.parse(Libproc().bsd_info(pid))
    return Standing(info.start, info.state == STOPPED) if info and info.state != ZOMBIE else None
