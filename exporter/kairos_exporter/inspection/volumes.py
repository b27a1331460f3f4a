"""Which filesystem a file lies on, by the mount table of one moment."""

import os
import re
from collections.abc import Callable
from functools import cached_property

from kairos_exporter.system import mount_table
from kairos_exporter.system.interface import Mount

_REMOTE = re.compile(
    r"nfs\d?|cifs|smb\w*|9p|ceph|lustre|gpfs|beegfs|afs|afpfs|webdav|autofs|(mac|osx)?fuse(\..*)?"
)
# On these, files that share one space may have different device numbers.
_MANY_DEVICES = {"apfs", "btrfs", "bcachefs", "overlay"}
_NOWHERE = Mount("", "", "")

# Takes a file's path and its device number.
Holds = Callable[[str, int], bool]


class Volumes:
    def __init__(self) -> None:
        self._mounts = {mount.path: mount for mount in mount_table()}
        self._any_remote = any(_REMOTE.fullmatch(m.filesystem) for m in self._mounts.values())

    def is_mount(self, path: str) -> bool:
        return path in self._mounts

    def is_remote(self, path: str | os.PathLike[str]) -> bool:
        """By its name alone, since a server that has gone away never answers."""
        return self._any_remote and bool(_REMOTE.fullmatch(self._mount_of(str(path)).filesystem))

    def in_memory(self, path: str, device: int) -> bool:
        return device in self._tmpfs_devices or path.startswith("/memfd:")

    def holder(self, mount: str) -> Holds:
        """A test for the files that take this mount's space."""
        own_device, own = _device(mount), self._mount_of(mount)
        if own.filesystem in _MANY_DEVICES:
            return lambda path, device: (
                device == own_device
                or (self._mount_of(path).device == own.device and not self.in_memory(path, device))
            )
        return lambda path, device: device == own_device

    @cached_property
    def _tmpfs_devices(self) -> set[int | None]:
        return {_device(m.path) for m in self._mounts.values() if m.filesystem == "tmpfs"}

    def _mount_of(self, path: str) -> Mount:
        while path not in self._mounts and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return self._mounts.get(path, _NOWHERE)


def _device(path: str) -> int | None:
    try:
        return os.stat(path).st_dev
    except (OSError, ValueError):
        return None
