"""The windows and floors in force, as levels: cores, bytes held, or bytes a second."""

from typing import NamedTuple

from kairos_core.resources import Resource
from kairos_core.settings.machine import DiskSettings, MachineSettings
from kairos_core.settings.unusual_use import UnusualUseSettings

# A use of exactly 3 times its usual reaches it, whatever the rounding on the way.
ROUNDING = 1 - 1e-6


class Window(NamedTuple):
    seconds: float
    floor: float


class Windows(NamedTuple):
    short: Window
    hour: Window
    day: Window


def is_total(resource: Resource) -> bool:
    """Whether people think of its use as a total over a window, rather than as a level."""
    return resource in (Resource.DISK, Resource.NETWORK)


def windows_for(
    resource: Resource, rules: UnusualUseSettings, cores: float | None, memory: float | None
) -> Windows:
    spans = (rules.windows.short, rules.windows.hour, rules.windows.day)
    floors = getattr(rules.floors, resource)
    levels = [floors.short, floors.hour, floors.day]
    if is_total(resource):
        levels = [total / span for total, span in zip(levels, spans, strict=True)]
    elif capacity := cores if resource is Resource.CPU else memory:
        levels[0] = min(levels[0], floors.machine_share * capacity)
    return Windows(*map(Window, spans, levels))


def disk_floor(size: float, disk: DiskSettings) -> float:
    return min(max(disk.floor, disk.floor_share * size), disk.small_mount_share * size)


def real_amount(size: float, machine: MachineSettings) -> float:
    """The least that matters on a mount. It shrinks with the floor of a small one."""
    floor = disk_floor(size, machine.disk)
    return machine.blame.written * (floor / machine.disk.floor if floor < machine.disk.floor else 1)
