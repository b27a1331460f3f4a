"""Who is taking a disk or the memory right now, as measured over a moment."""

from dataclasses import dataclass

from kairos_core.signals import Target


@dataclass(frozen=True)
class Taker:
    process: Target
    # Bytes a second, of that mount or of the memory.
    rate: float
    # The most that it can have taken so far.
    taken_bytes: float


@dataclass(frozen=True)
class Growth:
    free_bytes: float
    # Bytes a second by which free space falls, whoever takes them.
    fall_rate: float
    # The sessions' processes that were seen taking it, fastest first.
    takers: tuple[Taker, ...] = ()
