"""Which filesystem a file lies on, by the mount table of one moment."""

import os
import re
from collections.abc import Callable
from functools import cached_property

import psutil

_REMOTE = re.compile(r"nfs\d?|cifs|smb\w*|9p|ceph|afs|afpfs|webdav|autofs|(mac|osx)?fuse(\..*)?")
# On these, a file's device number need not be its mount's.
_MANY_DEVICES = {"btrfs", "bcachefs", "overlay"}

# Takes a file's path and its device number.
Holds = Callable[[str, int], bool]


class Volumes:
    def __init__(self) -> None:
        # By path, as a later mount hides an earlier one.
        self._mounts = {each.mountpoint: each for each in psutil.disk_partitions(all=True)}
        self._any_remote = any(_REMOTE.fullmatch(m.fstype) for m in self._mounts.values())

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
        return {_device(path) for path, mount in self._mounts.items() if mount.fstype == "tmpfs"}

    def _volume_of(self, path: str) -> tuple[str, str]:
        """Its source and its kind."""
        while path not in self._mounts and path != os.path.dirname(path):
            path = os.path.dirname(path)
        mount = self._mounts.get(path)
        return (mount.device, mount.fstype) if mount else ("", "")


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def shown(path: object) -> str:
    """A path as JSON can carry it: a file's name need not be UTF-8."""
    return os.fsencode(str(path)).decode(errors="replace")


def _device(path: str) -> int | None:
    try:
        return os.stat(path).st_dev
    except (OSError, ValueError):
        return None
