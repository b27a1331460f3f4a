"""From /proc. psutil leaves deleted files out, and reads the socket table anew for each process."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from kairos_exporter.inspection.probes import MAX_DESCRIPTORS, OpenFile
from kairos_exporter.system.linux.procfs import descriptor_targets, link, names, number, read

DELETED = " (deleted)"
LISTEN = "0A"


class LinuxProbe:
    def files(self, pid: int, is_remote: Callable[[str], bool]) -> Iterator[OpenFile]:
        for name in names(f"/proc/{pid}/fd")[:MAX_DESCRIPTORS]:
            descriptor = f"/proc/{pid}/fd/{name}"
            path = link(descriptor) or ""
            if not path.startswith("/") or is_remote(path):
                continue
            try:
                # The link's own mode says how the file was opened.
                writable = bool(os.lstat(descriptor).st_mode & stat.S_IWUSR)
                if not writable and not path.endswith(DELETED):
                    continue
                # This reaches the open file itself, whatever has its name by now.
                found = os.stat(descriptor)
            except OSError:
                continue
            if stat.S_ISREG(found.st_mode):
                deleted = found.st_nlink == 0
                path = path.removesuffix(DELETED) if deleted else path
                size = found.st_blocks * 512
                yield OpenFile(path, found.st_dev, found.st_ino, size, deleted, writable)

    def written(self, pid: int) -> int:
        counters = read(f"/proc/{pid}/io")
        # The first misses mapped files, and the second misses tmpfs.
        return max(number(counters, label) or 0 for label in (b"wchar:", b"write_bytes:"))

    def children(self, pid: int) -> Iterable[int]:
        threads = f"/proc/{pid}/task"
        return [int(c) for t in names(threads) for c in read(f"{threads}/{t}/children").split()]

    def ports(self, pids: Iterable[int]) -> Mapping[int, tuple[int, ...]]:
        listening: dict[str, int] | None = None
        found = {}
        for pid in pids:
            targets = descriptor_targets(f"/proc/{pid}")
            if sockets := [target for target in targets if target.startswith("socket:")]:
                listening = _listening() if listening is None else listening
                found[pid] = tuple(sorted({listening[s] for s in sockets if s in listening}))
        return found


def _listening() -> dict[str, int]:
    """The port of each listening socket, by what a descriptor's link calls it."""
    ports = {}
    for table in ("tcp", "tcp6"):
        with suppress(OSError), Path("/proc/net", table).open() as lines:
            next(lines, None)
            for fields in map(str.split, lines):
                # The listeners come first, and the connections after them can be very many.
                if fields[3] != LISTEN:
                    break
                ports[f"socket:[{fields[9]}]"] = int(fields[1].rpartition(":")[2], 16)
    return ports
