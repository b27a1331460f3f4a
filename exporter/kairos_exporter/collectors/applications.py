"""The processes outside all sessions, grouped by application so that they can be named."""

import heapq
import re
from collections import Counter

from kairos_core.snapshot import ApplicationSample
from kairos_core.text import printable
from kairos_core.units import MB
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.process import Process
from kairos_exporter.tracking.table import Changes
from kairos_exporter.tracking.tracker import Tracker

# A process that uses this much is probed in every sample, not only in its turn.
BUSY_CORES = 0.01
BUSY_BYTES = MB // 10
_FAMILIES = {
    "Docker": r"docker.*|com\.docker\..*|containerd.*|runc",
    "Chrome": r"chrome.*|Google Chrome.*",
    "Chromium": r"chromium.*",
    "Firefox": r"firefox.*|Isolated (Web|Servi).*|Web Content|WebExtensions|plugin-container",
    "Safari": r"Safari.*|com\.apple\.WebKit\..*",
    "Virtual machine": r"qemu-.*|com\.apple\.Virtualization\..*|VBoxHeadless|VirtualBoxVM",
}
_FAMILY = re.compile("|".join(f"(?P<f{n}>{p})" for n, p in enumerate(_FAMILIES.values())))
# The helper of a macOS application, and the number of a kernel thread.
_DETAIL = re.compile(r" Helper.*|[/:].*")


class Applications:
    def __init__(self, system: Processes, tracker: Tracker) -> None:
        self._system = system
        self._tracker = tracker
        self._memory: Counter[str] = Counter()
        # What each process has added to that, under which name, at which resident size.
        self._counted: dict[Process, tuple[str, int, int]] = {}

    def measure(self, changes: Changes, count: int) -> tuple[ApplicationSample, ...]:
        cpu: dict[str, float] = {}
        writes: dict[str, float] = {}
        for process in changes.gone:
            self._drop(process)
        for process in changes.moved:
            if process.owner:
                self._drop(process)
                continue
            grew = self._count_memory(process)
            name, cores, rate = process.application, process.cpu_rate, process.write_rate
            if cores is not None:
                cpu[name] = cpu.get(name, 0) + cores
            if rate is not None:
                writes[name] = writes.get(name, 0) + rate
            if grew or (cores or 0) > BUSY_CORES or (rate or 0) > BUSY_BYTES:
                self._tracker.keep_lively(process)
        largest = {
            name
            for levels in (cpu, writes, self._memory)
            for name in heapq.nlargest(count, levels, key=levels.__getitem__)
            if levels[name]
        }
        return tuple(
            ApplicationSample(name, cpu.get(name, 0), self._memory[name], writes.get(name))
            for name in sorted(largest)
        )

    def _count_memory(self, process: Process) -> bool:
        """Returns whether it has grown since it was last counted."""
        resident, last = process.status.resident_bytes, self._counted.get(process)
        if last and process.application and abs(resident - last[2]) < MB:
            return False
        self._drop(process)
        process.application = name = process.application or _application(process)
        # Resident sizes would count a browser's shared libraries once for each of its tabs.
        process.memory = held = (resident and self._system.unshared_bytes(process.pid)) or 0
        self._counted[process] = name, held, resident
        self._memory[name] += held
        return last is not None and resident > last[2]

    def _drop(self, process: Process) -> None:
        if counted := self._counted.pop(process, None):
            self._memory[counted[0]] -= counted[1]
            if not self._memory[counted[0]]:
                del self._memory[counted[0]]


def _application(process: Process) -> str:
    if process.parent and process.parent.application == "Docker":
        return "Docker"
    name = process.status.name
    if family := _FAMILY.fullmatch(name):
        return [*_FAMILIES][int(str(family.lastgroup)[1:])]
    return printable(_DETAIL.sub("", name) or name, 40) or "unnamed"
