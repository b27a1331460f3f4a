"""Keeping glibc's allocator from holding on to memory. Other C libraries need neither call."""

import ctypes

from kairos_core.features import Feature
from kairos_core.loops import Loop
from kairos_core.units import MINUTE

M_ARENA_MAX = -8
LONGEST_PAUSE = 5 * MINUTE


def use_one_arena() -> None:
    """Each thread would get an arena of its own, though only one runs Python at a time."""
    _call("mallopt", M_ARENA_MAX, 1)


class HeapTrimmer(Feature):
    """Hands freed memory back: often while history loads, and then now and again."""

    def __init__(self) -> None:
        self._pause = 1.0
        self.loops = [Loop("heap", self.tick)]

    def tick(self) -> float:
        _call("malloc_trim", 0)
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        return self._pause


def _call(name: str, *arguments: int) -> None:
    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
