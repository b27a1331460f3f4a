"""The raw calls into macOS. Everything above them works on bytes, and so is tested anywhere."""

import ctypes
import os
from array import array

RUSAGE_INFO_V2, RUSAGE_BYTES = 2, 160
PROC_PIDLISTFDS = 1
PROC_PIDTBSDINFO, BSDINFO_BYTES = 3, 136
# Processes and descriptors may be added between asking for the size and asking for the list.
SPARE_BYTES = 4096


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
        return self._info(pid, PROC_PIDTBSDINFO, 1, BSDINFO_BYTES)

    def descriptor_list(self, pid: int) -> bytes:
        size = self._library.proc_pidinfo(pid, PROC_PIDLISTFDS, ctypes.c_uint64(0), None, 0)
        return self._info(pid, PROC_PIDLISTFDS, 0, size + SPARE_BYTES) if size > 0 else b""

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
