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
_ATTRIBUTE = struct.Struct("=HH")
# bytes_acked and bytes_received, in an attribute that holds tcp_info.
_COUNTS = struct.Struct("=124xQQ")
_IPV4 = int(socket.AF_INET)
_MAPPED_LOOPBACK = bytes(10) + b"\xff\xff\x7f"
_LOOPBACK = (bytes(15) + b"\x01", bytes(16))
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
        return list(filter(None, [*self._open(), *self._closed(self._events)]))

    def holders(self, handles: Collection[int], pids: Iterable[int]) -> Mapping[int, int]:
        wanted = {f"socket:[{inode}]": inode for inode in handles}
        found = {}
        for pid in pids:
            for target in wanted.keys() & _held_by(pid):
                found[wanted.pop(target)] = pid
            if not wanted:
                break
        return found

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _open(self) -> Iterator[Connection | None]:
        with _netlink() as dump:
            dump.settimeout(PATIENCE_SECONDS)
            dump.send(REQUEST)
            while True:
                for kind, message in _messages(dump.recv(BUFFER_BYTES)):
                    if kind in (ERROR, DONE):
                        if code := -struct.unpack_from("=i", message, 16)[0]:
                            raise OSError(code, f"sock_diag: {os.strerror(code)}")
                        return
                    yield self._parse(message, is_open=True)

    def _closed(self, events: socket.socket) -> Iterator[Connection | None]:
        for _ in range(MAX_EVENTS):
            try:
                yield self._parse(events.recv(BUFFER_BYTES), is_open=False)
            except BlockingIOError:
                return
            except OSError as error:
                # The queue overflowed, and what is in it still holds.
                if error.errno != errno.ENOBUFS:
                    raise

    def _parse(self, message: bytes, is_open: bool) -> Connection | None:
        family, peer, cookie, uid, inode = _RECORD.unpack_from(message)
        ipv4_loopback = peer[0] == 127 and family == _IPV4
        if ipv4_loopback or peer in _LOOPBACK or peer.startswith(_MAPPED_LOOPBACK):
            return None
        at = _RECORD.size
        while at < len(message):
            length, kind = _ATTRIBUTE.unpack_from(message, at)
            if kind == TCP_INFO_ATTRIBUTE and length >= _COUNTS.size:
                sent, received = _COUNTS.unpack_from(message, at)
                return Connection(
                    cookie, sent, received, is_open, inode if self._uid in (0, uid) else 0
                )
            at += (length + 3) & ~3 or 4
        return None


def _held_by(pid: int) -> set[str | None]:
    """A process that leaks descriptors must not make each sample slow; its new ones come last."""
    listed = names(f"/proc/{pid}/fd")
    del listed[SEARCHED_DESCRIPTORS:-SEARCHED_DESCRIPTORS]
    return {link(f"/proc/{pid}/fd/{name}") for name in listed}


def _netlink() -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG)


def _messages(datagram: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(datagram):
        length, kind = _HEADER.unpack_from(datagram, at)
        yield kind, datagram[at : at + length]
        at += (length + 3) & ~3
