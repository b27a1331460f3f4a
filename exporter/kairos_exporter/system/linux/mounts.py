"""The mount table; see proc_pid_mountinfo(5)."""

import os
import re
from typing import NamedTuple

from kairos_exporter.system.interface import Mount

# Local, though their source is no device.
_LOCAL = {"tmpfs", "zfs", "btrfs", "bcachefs", "virtiofs"}
# The last are the single files that a container is lent from its host's disk.
_PLUMBING = re.compile(r"/(proc|sys|run/credentials|dev(?!/shm))(/|$)|/etc/(host|resolv)")


class _Entry(NamedTuple):
    mount: Mount
    is_measured: bool
    # It shows only a part of its filesystem.
    is_partial: bool


def all_mounts(mountinfo: bytes) -> list[Mount]:
    return [entry.mount for entry in _visible(mountinfo)]


def measured_mounts(mountinfo: bytes) -> list[Mount]:
    """As `Machine.mounts` gives them."""
    entries = [entry for entry in _visible(mountinfo) if entry.is_measured]
    entries.sort(key=lambda e: (e.mount.path != "/", e.is_partial, len(e.mount.path)))
    return [entry.mount for entry in entries]


def _visible(mountinfo: bytes) -> list[_Entry]:
    # By path, as a later mount hides an earlier one.
    entries = {}
    for line in os.fsdecode(mountinfo).split("\n")[:-1]:
        mount, _, filesystem = line.partition(" - ")
        _, _, device, root, escaped, options, *_ = mount.split(" ")
        kind, source, more_options = filesystem.split(" ", 2)
        # A space, a tab, a newline and a backslash are written in octal.
        path = re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), escaped)
        # /dev/fuse is the source of a FUSE mount that names none, wherever its files are.
        on_device = source.startswith("/dev/") and source != "/dev/fuse"
        local = path == "/" or kind in _LOCAL or on_device
        writable = options.startswith("rw") and more_options.startswith("rw")
        measured = local and writable and not _PLUMBING.match(path)
        entries[path] = _Entry(Mount(path, kind, device), measured, root != "/")
    return list(entries.values())
