"""Which processes a measurement proves to be running away."""

from collections.abc import Container

from kairos_core.growth import Growth, Taker

# Together they must account for this much of the fall in free space.
SHARE_OF_FALL = 0.5
# And have taken this much of what there was. A real runaway has taken more by the time it is
# reported, so this only keeps a false report from pausing a download.
SHARE_TAKEN = 0.2
# A process this much slower than the fastest is doing its ordinary work.
MINOR = 0.2


def culprits(growth: Growth, horizon: float, excused: Container[tuple[int, int]]) -> list[Taker]:
    """The fewest takers without which the rest lasts `horizon` seconds; none if that is unproven.

    `excused` holds the pid and start of processes that are not to be paused.
    """
    bearable = growth.free_bytes / horizon
    candidates = [
        taker
        for taker in growth.takers
        if not taker.process.spared and (taker.process.pid, taker.process.start) not in excused
    ]
    chosen: list[Taker] = []
    # Writing is not always taking: a process may delete as it goes.
    remaining = min(growth.fall_rate, sum(taker.rate for taker in candidates))
    for taker in candidates:
        if remaining <= bearable or taker.rate < MINOR * candidates[0].rate:
            break
        chosen.append(taker)
        remaining -= taker.rate
    taken = sum(taker.taken_bytes for taker in chosen)
    explains_the_fall = sum(taker.rate for taker in chosen) >= SHARE_OF_FALL * growth.fall_rate
    took_much = taken >= SHARE_TAKEN * (taken + growth.free_bytes)
    return chosen if explains_the_fall and took_much else []
