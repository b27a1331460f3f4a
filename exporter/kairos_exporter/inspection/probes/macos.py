"""From libproc, since psutil leaves deleted files out. The layouts are in <sys/proc_info.h>."""

import ctypes
import os
import stat
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import psutil

from kairos_exporter.inspection.probes import OpenFile
from kairos_exporter.system.interface import Processes

PROC_PIDLISTFDS = 1
PROC_PIDFDVNODEPATHINFO = 2
PROX_FDTYPE_VNODE = 1
FWRITE = 2
MAX_DESCRIPTORS = 4096
# proc_fdinfo: the descriptor and its type.
_DESCRIPTOR = struct.Struct("=iI")
# vnode_fdinfowithpath: the open flags; the device, mode, links and inode; the blocks; the path.
_VNODE = struct.Struct("=I20xiHHQ80xq48x1024s")


class MacProbe:
    def __init__(self, libproc: Any, processes: Processes) -> None:
        self._libproc = libproc
        self._processes = processes

    def files(self, pid: int, is_remote: Callable[[str], bool]) -> Iterator[OpenFile]:
        table = ctypes.create_string_buffer(MAX_DESCRIPTORS * _DESCRIPTOR.size)
        unused = ctypes.c_uint64(0)
        filled = self._libproc.proc_pidinfo(pid, PROC_PIDLISTFDS, unused, table, len(table))
        for descriptor, kind in _DESCRIPTOR.iter_unpack(table.raw[: max(0, filled)]):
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
        record = ctypes.create_string_buffer(_VNODE.size)
        flavour = PROC_PIDFDVNODEPATHINFO
        if self._libproc.proc_pidfdinfo(pid, descriptor, flavour, record, len(record)) < len(
            record
        ):
            return None
        flags, device, mode, links, inode, blocks, name = _VNODE.unpack(record.raw)
        if not stat.S_ISREG(mode):
            return None
        path = os.fsdecode(name.partition(b"\0")[0])
        return OpenFile(path, device, inode, blocks * 512, links == 0, bool(flags & FWRITE))
