"""What only a close look needs of the operating system. As in `system`, no call raises."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from kairos_exporter.system import IS_MACOS
from kairos_exporter.system.interface import Processes

# A process that leaks descriptors must not use up the time of all the others.
MAX_DESCRIPTORS = 4096


class OpenFile(NamedTuple):
    path: str
    device: int
    inode: int
    # The space that it takes.
    size_bytes: int
    deleted: bool
    writable: bool

    @property
    def key(self) -> tuple[int, int]:
        return self.device, self.inode


class Probe(Protocol):
    def files(self, pid: int, is_remote: Callable[[str], bool]) -> Iterator[OpenFile]:
        """The regular files that it may write to, or holds though they are deleted.

        Remote ones are passed over, since a server that has gone away never answers.
        """

    def written(self, pid: int) -> int:
        """A count of bytes that rises as it writes, to tmpfs too."""

    def children(self, pid: int) -> Iterable[int]:
        """Those whose writes will count as its own, however new they are."""

    def ports(self, pids: Iterable[int]) -> Mapping[int, tuple[int, ...]]:
        """The TCP ports on which each listens."""


def native_probe(processes: Processes) -> Probe:
    if IS_MACOS:
        from kairos_core.libproc import Libproc
        from kairos_exporter.inspection.probes.macos import MacProbe

        return MacProbe(Libproc(), processes)
    from kairos_exporter.inspection.probes.linux import LinuxProbe

    return LinuxProbe()
