"""Measuring who is taking a mount or the memory: what the brake's proof rests on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from kairos_core.growth import Growth, Taker
from kairos_core.signals import Target
from kairos_exporter.inspection.probes import Probe
from kairos_exporter.inspection.volumes import Volumes
from kairos_exporter.inspection.watching import Watch, shares_of_growth
from kairos_exporter.system.interface import Processes

WATCH_SECONDS = 1.0
# Enough for a steady writer's counter to move.
SUSPECT_AFTER = 0.3

# By pid: the bytes a second that it takes, and the most that it can have taken.
Shares = Mapping[int, tuple[float, float]]


def disk_growth(
    probe: Probe, targets: Sequence[Target], mount: str, free: Callable[[], float]
) -> Growth:
    volumes = Volumes()
    holds = volumes.holder(mount)
    began, free_before = time.monotonic(), free()
    watch = Watch(probe, volumes, (target.pid for target in targets))
    time.sleep(SUSPECT_AFTER)
    # A tool's counter leaps whenever one of its commands ends, which proves nothing about it.
    commands = (target.pid for target in targets if not target.is_tool)
    glimpsed = watch.glimpse(commands, holds, began + WATCH_SECONDS)
    files = watch.held_throughout()
    free_now = free()
    fall = (free_before - free_now) / (time.monotonic() - began)

    here = [held for held in files if holds(held.file.path, held.file.device)]
    shares, anywhere = shares_of_growth(here), shares_of_growth(files)
    unexplained = max(0.0, fall - sum(held.growth_rate for held in here))
    for pid in glimpsed:
        rate, taken = shares.get(pid, (0, 0))
        passing = min(unexplained, watch.write_rate(pid) - anywhere.get(pid, (0, 0))[0])
        if passing > rate:
            shares[pid] = rate + passing, max(taken, probe.written(pid))
    return _growth(free_now, fall, targets, shares)


def memory_growth(
    probe: Probe,
    processes: Processes,
    look: Callable[[], Sequence[Target]],
    free: Callable[[], float],
) -> Growth:
    def sizes(targets: Sequence[Target]) -> dict[tuple[int, int], int]:
        return {(t.pid, t.start): processes.unshared_bytes(t.pid) or 0 for t in targets}

    volumes, first = Volumes(), look()
    began, free_before, before = time.monotonic(), free(), sizes(first)
    watch = Watch(probe, volumes, (target.pid for target in first))
    time.sleep(WATCH_SECONDS)
    last = look()
    after, free_now, elapsed = sizes(last), free(), time.monotonic() - began

    in_tmpfs = [h for h in watch.held_throughout() if volumes.in_memory(h.file.path, h.file.device)]
    stayed = before.keys() & after.keys()
    grown: dict[int, float] = defaultdict(float)
    for targets, held, sign in ((first, before, -1), (last, after, 1)):
        by_pid = {target.pid: target for target in targets}
        for target in targets:
            # What came or went meanwhile counts for the command that keeps starting such things.
            line = (t for t in _lineage(target, by_pid) if (t.pid, t.start) in stayed)
            if (answers := next(line, None)) and (answers is target or not answers.is_tool):
                grown[answers.pid] += sign * held[target.pid, target.start]
    with_children: dict[int, float] = defaultdict(float)
    for target in last:
        for ancestor in _lineage(target, by_pid):
            if ancestor is target or not ancestor.is_tool:
                with_children[ancestor.pid] += after[target.pid, target.start]
    files = defaultdict(lambda: (0.0, 0.0), shares_of_growth(in_tmpfs))
    shares = {
        pid: (growth / elapsed + files[pid][0], with_children[pid] + files[pid][1])
        for pid, growth in grown.items()
    }
    return _growth(free_now, (free_before - free_now) / elapsed, last, shares)


def _lineage(target: Target, by_pid: Mapping[int, Target]) -> Iterator[Target]:
    """Itself, then its ancestors in the same session."""
    yield target
    while (parent := by_pid.get(target.parent)) and parent.session == target.session:
        if parent.start > target.start:
            return
        yield (target := parent)


def _growth(free: float, fall: float, targets: Sequence[Target], shares: Shares) -> Growth:
    takers = [Taker(t, *shares[t.pid]) for t in targets if shares.get(t.pid, (0, 0))[0] > 0]
    return Growth(free, fall, tuple(sorted(takers, key=lambda taker: -taker.rate)))
