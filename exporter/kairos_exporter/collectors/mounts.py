"""Space and inodes on every writable local mount."""

import os
from collections.abc import Iterable, Sequence

from kairos_core.sessions import Session
from kairos_core.snapshot import MountSample
from kairos_core.text import printable
from kairos_exporter.paths import is_within
from kairos_exporter.patience import Patience
from kairos_exporter.system.interface import Machine, Mount

MAX_MOUNTS = 200


class Mounts:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._reader = Patience("mounts")
        self._home = os.path.realpath(os.path.expanduser("~"))
        self._basis: object = None
        self._roles: dict[Mount, str] = {}

    @property
    def stuck(self) -> list[str]:
        return sorted(map(str, self._reader.stuck.copy()))

    def measure(self, sessions: Sequence[Session]) -> tuple[MountSample, ...]:
        mounts = self._machine.mounts()
        if (mounts, sessions) != self._basis:
            self._basis = mounts, sessions
            self._roles = self._choose(mounts, sessions)
        figures = self._reader.map(os.statvfs, (mount.path for mount in self._roles))
        # One that refuses is another user's. One that hangs is still there, with unknown figures.
        return tuple(
            _sample(mount, role, figures.get(mount.path))
            for mount, role in self._roles.items()
            if mount.path in figures or mount.path in self._reader.stuck
        )

    def close(self) -> None:
        self._reader.close()

    def _choose(self, mounts: Sequence[Mount], sessions: Sequence[Session]) -> dict[Mount, str]:
        """One mount for each device, and why it matters."""
        folders = [path for s in sessions for path in (s.folder, *s.temp_folders[-1:])]
        roles = dict.fromkeys(_devices_holding(folders, mounts), "session")
        roles |= dict.fromkeys(_devices_holding(["/", self._home], mounts), "system")
        first = {mount.device: mount for mount in reversed(mounts)}
        chosen = [mount for mount in mounts if first[mount.device] is mount]
        chosen.sort(key=lambda mount: mount.device not in roles)
        return {mount: roles.get(mount.device, "other") for mount in chosen[:MAX_MOUNTS]}


def _devices_holding(paths: Iterable[str], mounts: Sequence[Mount]) -> Iterable[str]:
    deepest_first = sorted(mounts, key=lambda mount: -len(mount.path))
    for path in set(paths):
        holding = (m for m in deepest_first if is_within(path, m.path))
        # On macOS the system's volume is mounted elsewhere than the paths that it holds.
        if mount := next(holding, mounts[0] if mounts else None):
            yield mount.device


def _sample(mount: Mount, role: str, figures: os.statvfs_result | None) -> MountSample:
    name = mount.path if mount.path.isprintable() else printable(mount.path, 1000)
    if figures is None or not figures.f_blocks:
        return MountSample(name, mount.filesystem, role)
    # Some filesystems make inodes as they need them, and report none.
    inodes = (figures.f_files, figures.f_favail) if figures.f_files else (None, None)
    size, free = figures.f_blocks * figures.f_frsize, figures.f_bavail * figures.f_frsize
    return MountSample(name, mount.filesystem, role, size, free, *inodes)
