"""Watching, for a moment, the files that processes hold and how much each process writes."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kairos_exporter.inspection.probes import OpenFile, Probe
from kairos_exporter.inspection.volumes import Holds, Volumes

# For the first look at all the processes. The second has only those that the first reached.
LOOK_SECONDS = 0.2
GLIMPSE_EVERY = 0.003
MAX_SUSPECTS = 8


@dataclass(frozen=True)
class HeldFile:
    file: OpenFile
    growth_rate: float
    # Each pid that holds it, with the rate at which it could have written there. Fastest first.
    holders: Mapping[int, float]


class Watch:
    """Takes its first look when it is made. `pids` has the likeliest first."""

    def __init__(self, probe: Probe, volumes: Volumes, pids: Iterable[int]) -> None:
        self._probe = probe
        self._volumes = volumes
        self._began = time.monotonic()
        self._written: dict[int, tuple[float, int]] = {}
        self._held: dict[int, dict[tuple[int, int], OpenFile]] = {}
        for pid in pids:
            if self._written and time.monotonic() - self._began > LOOK_SECONDS:
                break
            self._written[pid] = time.monotonic(), probe.written(pid)
            self._held[pid] = {file.key: file for file in self._files(pid)}

    @property
    def has_files(self) -> bool:
        return any(self._held.values())

    def write_rate(self, pid: int) -> float:
        then, before = self._written[pid]
        return max(0, self._probe.written(pid) - before) / (time.monotonic() - then)

    def held_throughout(self) -> list[HeldFile]:
        """The second look."""
        latest: dict[tuple[int, int], tuple[OpenFile, float]] = {}
        holders: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        for pid, before in self._held.items():
            if not before:
                continue
            rate = self.write_rate(pid)
            for file in (file for file in self._files(pid) if file.key in before):
                grown = max(0, file.size_bytes - before[file.key].size_bytes)
                latest[file.key] = file, grown / (time.monotonic() - self._written[pid][0])
                could = rate if file.writable else 0
                holders[file.key][pid] = max(could, holders[file.key].get(pid, 0))
        return [
            HeldFile(file, rate, dict(sorted(holders[key].items(), key=lambda pair: -pair[1])))
            for key, (file, rate) in latest.items()
        ]

    def glimpse(self, pids: Iterable[int], holds: Holds, until: float) -> set[int]:
        """Those among the busiest writers whose passing files lie mostly where `holds` says.

        A loop that writes many small files, itself or through short commands, holds none for long.
        """
        rates = {
            pid: rate for pid in pids if pid in self._written and (rate := self.write_rate(pid))
        }
        suspects = sorted(rates, key=lambda pid: -rates[pid])[:MAX_SUSPECTS]
        votes: Counter[int] = Counter()
        while time.monotonic() < until:
            for pid in suspects:
                for file in self._passing_files(pid):
                    votes[pid] += 1 if holds(file.path, file.device) else -1
            time.sleep(GLIMPSE_EVERY if suspects else max(0, until - time.monotonic()))
        return set(+votes)

    def _passing_files(self, pid: int) -> Iterator[OpenFile]:
        family = [pid]
        # A child that was there at the first look answers for itself.
        for member in family:
            family += [child for child in self._probe.children(member) if child not in self._held]
            for file in self._files(member):
                if file.writable and file.key not in self._held[pid]:
                    yield file

    def _files(self, pid: int) -> Iterator[OpenFile]:
        return self._probe.files(pid, self._volumes.is_remote)


def shares_of_growth(files: Sequence[HeldFile]) -> dict[int, tuple[float, float]]:
    """By pid, the rate that it adds to these files and its part of their size.

    A shell holds its command's output file too, so only a holder that writes has a share, and
    never more than it wrote: a file may also be written by someone who is not being watched.
    """
    rates: dict[int, float] = defaultdict(float)
    sizes: dict[int, float] = defaultdict(float)
    for held in files:
        writing = sum(held.holders.values())
        for pid, rate in held.holders.items():
            if rate and held.growth_rate:
                rates[pid] = min(rate, rates[pid] + held.growth_rate * rate / writing)
                sizes[pid] += held.file.size_bytes * rate / writing
    return {pid: (rate, sizes[pid]) for pid, rate in rates.items()}
