"""From libproc, since psutil leaves deleted files out. The layouts are in <sys/proc_info.h>."""

import os
import stat
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

import psutil

from kairos_core.libproc import Libproc
from kairos_exporter.inspection.probes import MAX_DESCRIPTORS, OpenFile
from kairos_exporter.system.interface import Processes

PROX_FDTYPE_VNODE = 1
FWRITE = 2
# proc_fdinfo: the descriptor and its type.
_DESCRIPTOR = struct.Struct("=iI")
# vnode_fdinfowithpath: the open flags; the device, mode, links and inode; the blocks; the path.
_VNODE = struct.Struct("=I20xiHHQ80xq48x1024s")


class MacProbe:
    def __init__(self, libproc: Libproc, processes: Processes) -> None:
        self._libproc = libproc
        self._processes = processes

    def files(self, pid: int, is_remote: Callable[[str], bool]) -> Iterator[OpenFile]:
        table = self._libproc.descriptor_list(pid)[: MAX_DESCRIPTORS * _DESCRIPTOR.size]
        for descriptor, kind in _DESCRIPTOR.iter_unpack(table):
            file = self._file(pid, descriptor) if kind == PROX_FDTYPE_VNODE else None
            if file and (file.writable or file.deleted) and not is_remote(file.path):
                yield file

    def written(self, pid: int) -> int:
        return (self._processes.writes(pid) or (0, 0))[0]

    def children(self, pid: int) -> Iterable[int]:
        # macOS never adds a child's writes to its parent's.
        return ()

    def ports(self, pids: Iterable[int]) -> Mapping[int, tuple[int, ...]]:
        found = {}
        for pid in pids:
            with suppress(psutil.Error, OSError):
                sockets = psutil.Process(pid).net_connections("tcp")
                ports = {s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN}
                found[pid] = tuple(sorted(ports))
        return found

    def _file(self, pid: int, descriptor: int) -> OpenFile | None:
        if not (record := self._libproc.vnode(pid, descriptor)):
            return None
        flags, device, mode, links, inode, blocks, name = _VNODE.unpack(record)
        if not stat.S_ISREG(mode):
            return None
        path = os.fsdecode(name.partition(b"\0")[0])
        return OpenFile(path, device, inode, blocks * 512, links == 0, bool(flags & FWRITE))
