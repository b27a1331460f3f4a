"""TCP byte counts without root, from the kernel's sock_diag interface; see sock_diag(7)."""

import errno
import os
import socket
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from kairos_exporter.system.interface import Connection
from kairos_exporter.system.linux.procfs import link, names

NETLINK_SOCK_DIAG = 4
ERROR, DONE = 2, 3
TCP_INFO_ATTRIBUTE = 2
# The multicast groups that report each IPv4 and IPv6 TCP socket as it is destroyed.
CLOSE_GROUPS = 0b101
# Every state but TIME_WAIT (6), CLOSE (7), LISTEN (10) and a half-made connection (3, 12).
STATES = sum(1 << state for state in (1, 2, 4, 5, 8, 9, 11))
# TCPDIAG_GETSOCK, as a dump: the older request, which walks the table once for both families.
REQUEST = struct.pack("=IHHII4B48xII", 76, 18, 0x301, 0, 0, 0, 0, 0, 2, STATES, 0)
# The length and type; then the family, the peer's address, the cookie, the uid and the inode.
_HEADER = struct.Struct("=IH")
_RECORD = struct.Struct("=16xB23x16s4xQ12xII")
_CODE = struct.Struct("=16xi")
_ATTRIBUTE = struct.Struct("=HH")
# bytes_acked and bytes_received, in an attribute that holds tcp_info.
_COUNTS = struct.Struct("=124xQQ")
_IPV4 = int(socket.AF_INET)
_IPV6_LOOPBACK = (bytes(15) + b"\x01", bytes(10) + b"\xff\xff\x7f")
_NO_PEER = bytes(16)
BUFFER_BYTES = 32768
EVENT_QUEUE_BYTES = 4 * 2**20
MAX_EVENTS = 10_000
# At each end of a process's list.
SEARCHED_DESCRIPTORS = 4096
PATIENCE_SECONDS = 2


class SockDiag:
    def __init__(self) -> None:
        self._events: socket.socket | None = None
        self._uid = os.geteuid()

    def connections(self) -> Sequence[Connection]:
        if self._events is None:
            self._events = _netlink()
            self._events.setblocking(False)
            self._events.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, EVENT_QUEUE_BYTES)
            # Without them, only what a connection moved after the last sample is lost.
            with suppress(PermissionError):
                self._events.bind((0, CLOSE_GROUPS))
        return [*self._open(), *self._closed(self._events)]

    def holders(self, handles: Collection[int], pids: Iterable[int]) -> Mapping[int, int]:
        wanted = {f"socket:[{inode}]": inode for inode in handles}
        found = {}
        for pid in pids:
            for target in _held_by(pid):
                if target in wanted:
                    found[wanted.pop(target)] = pid
                    if not wanted:
                        return found
        return found

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _open(self) -> list[Connection]:
        found: list[Connection] = []
        with _netlink() as dump:
            dump.settimeout(PATIENCE_SECONDS)
            dump.send(REQUEST)
            while parse(dump.recv(BUFFER_BYTES), self._uid, True, found):
                pass
        return found

    def _closed(self, events: socket.socket) -> list[Connection]:
        found: list[Connection] = []
        for _ in range(MAX_EVENTS):
            try:
                parse(events.recv(BUFFER_BYTES), self._uid, False, found)
            except BlockingIOError:
                break
            except OSError as error:
                # The queue overflowed, and what is in it still holds.
                if error.errno != errno.ENOBUFS:
                    raise
        return found


def parse(datagram: bytes, user: int, is_open: bool, found: list[Connection]) -> bool:
    """Adds a datagram's connections to `found`. False when it is the last of its dump."""
    start = 0
    try:
        while start < len(datagram):
            length, kind = _HEADER.unpack_from(datagram, start)
            if kind in (ERROR, DONE):
                if code := -_CODE.unpack_from(datagram, start)[0]:
                    raise OSError(code, f"sock_diag: {errno.errorcode.get(code, code)}")
                return False
            if length < _RECORD.size:
                raise struct.error
            family, peer, cookie, uid, inode = _RECORD.unpack_from(datagram, start)
            at, end = start + _RECORD.size, start + length
            start = (end + 3) & ~3
            if (peer[0] == 127) if family == _IPV4 else peer.startswith(_IPV6_LOOPBACK):
                continue
            while at < end:
                length, kind = _ATTRIBUTE.unpack_from(datagram, at)
                if kind == TCP_INFO_ATTRIBUTE and length >= _COUNTS.size and peer != _NO_PEER:
                    sent, received = _COUNTS.unpack_from(datagram, at)
                    handle = inode if user in (0, uid) else 0
                    found.append(Connection(cookie, sent, received, is_open, handle))
                    break
                at += (length + 3) & ~3 or 4
    except struct.error:
        raise OSError("sock_diag: a message is cut short") from None
    return True


def _held_by(pid: int) -> Iterator[str]:
    """Newest first. A process that leaks descriptors must not make each sample slow."""
    listed = names(f"/proc/{pid}/fd")
    del listed[SEARCHED_DESCRIPTORS:-SEARCHED_DESCRIPTORS]
    return filter(None, (link(f"/proc/{pid}/fd/{name}") for name in reversed(listed)))


def _netlink() -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG)
