"""Which filesystem a file lies on, by the mount table of one moment."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from kairos_exporter.system import IS_MACOS

_REMOTE = re.compile(r"nfs\d?|cifs|smb\w*|9p|ceph|afs|afpfs|webdav|autofs|(mac|osx)?fuse(\..*)?")
# On these, a file's device number need not be its mount's.
_MANY_DEVICES = {"btrfs", "bcachefs", "overlay"}

# Takes a file's path and its device number.
Holds = Callable[[str, int], bool]


class Volumes:
    def __init__(self) -> None:
        # By path, as a later mount hides an earlier one.
        self._mounts = {path: (source, kind) for source, path, kind in _mount_table()}
        self._any_remote = any(_REMOTE.fullmatch(kind) for _, kind in self._mounts.values())

    def is_mount(self, path: str) -> bool:
        return path in self._mounts

    def is_remote(self, path: str) -> bool:
        return self._any_remote and bool(_REMOTE.fullmatch(self._volume_of(path)[1]))

    def in_memory(self, path: str, device: int) -> bool:
        return device in self._tmpfs_devices or path.startswith("/memfd:")

    def holder(self, mount: str) -> Holds:
        """A test for the files that take this mount's space."""
        own_device, volume = _device(mount), self._volume_of(mount)
        if volume[1] in _MANY_DEVICES:
            return lambda path, device: device == own_device or self._volume_of(path) == volume
        return lambda path, device: device == own_device

    @cached_property
    def _tmpfs_devices(self) -> set[int | None]:
        return {_device(path) for path, (_, kind) in self._mounts.items() if kind == "tmpfs"}

    def _volume_of(self, path: str) -> tuple[str, str]:
        """Its source and its kind."""
        while path not in self._mounts and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return self._mounts.get(path, ("", ""))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def shown(path: object) -> str:
    """A path as JSON can carry it: a file's name need not be UTF-8."""
    return os.fsencode(str(path)).decode(errors="replace")


def _mount_table() -> list[tuple[str, str, str]]:
    """Each mount's source, path and kind. On Linux, an idle daemon is spared importing psutil."""
    if IS_MACOS:
        import psutil

        return [(m.device, m.mountpoint, m.fstype) for m in psutil.disk_partitions(all=True)]
    from kairos_exporter.system.linux.machine import unescape_mount

    lines = os.fsdecode(Path("/proc/self/mounts").read_bytes()).split("\n")[:-1]
    rows = (line.split(" ") for line in lines)
    return [(source, unescape_mount(path), kind) for source, path, kind, *_ in rows]


def _device(path: str) -> int | None:
    try:
        return os.stat(path).st_dev
    except (OSError, ValueError):
        return None
