"""The raw calls into macOS. Everything above them works on bytes, and so is tested anywhere.

The layouts are in <sys/proc_info.h> and <sys/resource.h>.
"""

import ctypes
import os
import struct
from array import array
from typing import NamedTuple

RUSAGE_INFO_V2, RUSAGE_BYTES = 2, 160
PROC_PIDLISTFDS = 1
PROC_PIDTBSDINFO = 3
PROC_PIDFDVNODEPATHINFO, VNODE_BYTES = 2, 1200
STOPPED, ZOMBIE = 4, 5
# proc_bsdinfo: the state, the parent, the short and long names, and the start time.
_BSD_INFO = struct.Struct("<4xI8xI28x16s32s24xQQ")
# Processes and descriptors may be added between asking for the size and asking for the list.
SPARE_BYTES = 4096


class BsdInfo(NamedTuple):
    state: int
    parent: int
    name: bytes
    # In microseconds. psutil's figure would not do: it moves whenever the clock is set.
    start: int

    @classmethod
    def parse(cls, raw: bytes) -> "BsdInfo | None":
        if len(raw) < _BSD_INFO.size:
            return None
        state, parent, short_name, name, seconds, microseconds = _BSD_INFO.unpack_from(raw)
        name = name.partition(b"\0")[0] or short_name.partition(b"\0")[0]
        return cls(state, parent, name, seconds * 10**6 + microseconds)


class Libproc:
    """Each call gives nothing for a process that has gone or is another user's."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("/usr/lib/libSystem.B.dylib")

    def pids(self) -> list[int]:
        """Newest first."""
        size = 4 * max(0, self._library.proc_listallpids(None, 0)) + SPARE_BYTES
        buffer = ctypes.create_string_buffer(size)
        count = self._library.proc_listallpids(buffer, size)
        return array("i", buffer.raw[: 4 * max(0, count)]).tolist()

    def rusage(self, pid: int) -> bytes:
        buffer = ctypes.create_string_buffer(RUSAGE_BYTES)
        return b"" if self._library.proc_pid_rusage(pid, RUSAGE_INFO_V2, buffer) else buffer.raw

    def bsd_info(self, pid: int) -> bytes:
        # The argument 1 has it look among zombies too.
        return self._info(pid, PROC_PIDTBSDINFO, 1, _BSD_INFO.size)

    def descriptor_list(self, pid: int) -> bytes:
        size = self._library.proc_pidinfo(pid, PROC_PIDLISTFDS, ctypes.c_uint64(0), None, 0)
        return self._info(pid, PROC_PIDLISTFDS, 0, size + SPARE_BYTES) if size > 0 else b""

    def vnode(self, pid: int, descriptor: int) -> bytes:
        buffer, flavour = ctypes.create_string_buffer(VNODE_BYTES), PROC_PIDFDVNODEPATHINFO
        filled = self._library.proc_pidfdinfo(pid, descriptor, flavour, buffer, VNODE_BYTES)
        return buffer.raw if filled == VNODE_BYTES else b""

    def unix_session(self, pid: int) -> int:
        try:
            return os.getsid(pid)
        except OSError:
            return -1

    def sysctl(self, name: str) -> bytes:
        buffer, size = ctypes.create_string_buffer(256), ctypes.c_size_t(256)
        failed = self._library.sysctlbyname(
            name.encode(), buffer, ctypes.byref(size), None, ctypes.c_size_t(0)
        )
        return b"" if failed else buffer.raw[: size.value]

    def _info(self, pid: int, flavour: int, argument: int, size: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        filled = self._library.proc_pidinfo(pid, flavour, ctypes.c_uint64(argument), buffer, size)
        return buffer.raw[: max(0, filled)]
