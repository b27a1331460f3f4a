"""Keeping a command's orphans beneath it, where they can be counted and ended."""

import ctypes
import sys

PR_SET_CHILD_SUBREAPER = 36

_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def prctl(option: int, value: int) -> None:
    """Does nothing on macOS, which has no such call."""
    if _prctl:
        _prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def adopt_orphans() -> None:
    """Makes this process, and the program that it becomes, their parent in place of init."""
    prctl(PR_SET_CHILD_SUBREAPER, 1)
