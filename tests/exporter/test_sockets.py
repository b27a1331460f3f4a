"""sock_diag's messages, laid out as in <linux/inet_diag.h> and <linux/tcp.h>."""

import errno
import os
import socket
import struct
from contextlib import suppress
from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_exporter.system.interface import Connection
from kairos_exporter.system.linux import sockets
from kairos_exporter.system.linux.sockets import SockDiag, parse

USER = 1000


def message(kind, body):
    return struct.pack("=IH10x", 16 + len(body), kind) + body


def attribute(kind, value):
    return struct.pack("=HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def record(peer, cookie=7, uid=USER, before=()):
    address = ip_address(peer)
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    head = struct.pack("=B3x4x16x16s4xQ12xII", family, address.packed, cookie, uid, 99)
    tcp_info = attribute(2, bytes(120) + struct.pack("=QQ", 11, 22) + bytes(96))
    return message(18, head + b"".join(attribute(8, value) for value in before) + tcp_info)


def parsed(datagram):
    found = []
    parse(datagram, USER, True, found)
    return found


@given(st.lists(st.lists(st.binary(max_size=9), max_size=3), max_size=4))
def test_the_counts_are_found_behind_any_other_attributes(records):
    datagram = b"".join(record("192.0.2.1", n, before=each) for n, each in enumerate(records))

    assert parsed(datagram) == [Connection(n, 11, 22, True, 99) for n in range(len(records))]


def test_loopback_is_left_out_and_another_users_socket_has_no_holder():
    unheard = b"".join(map(record, ["127.0.0.53", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::"]))

    found = parsed(unheard + record("7f00::1") + record("::ffff:192.0.2.1", uid=0))

    assert [connection.handle for connection in found] == [99, 0]


@given(st.integers(0, 330), st.binary(max_size=6) | st.just(bytes(4)), st.booleans())
def test_a_damaged_message_is_at_worst_an_os_error(at, noise, cut):
    whole = record("192.0.2.1", before=[b"x"])
    damaged = whole[:at] + noise + (b"" if cut else whole[at + len(noise) :])

    with suppress(OSError):
        assert len(parsed(damaged)) <= 1


def test_a_dump_ends_well_or_with_the_kernels_reason():
    assert not parse(message(3, bytes(4)), USER, True, [])
    with pytest.raises(OSError, match="sock_diag: ENOENT"):
        parsed(message(2, struct.pack("=i", -errno.ENOENT)))


def test_of_many_descriptors_the_oldest_and_the_newest_are_searched(monkeypatch):
    held = {"1": "socket:[1]", "2": "socket:[2]", "3": "socket:[3]"}
    monkeypatch.setattr(sockets, "SEARCHED_DESCRIPTORS", 1)
    monkeypatch.setattr(sockets, "names", lambda folder: list(held))
    monkeypatch.setattr(sockets, "link", lambda path: held[os.path.basename(path)])

    assert SockDiag().holders([1, 2, 3], [7]) == {1: 7, 3: 7}
