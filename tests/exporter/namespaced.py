"""Scenes that need a network or mounts of their own. They run under `unshare`."""

import socket
import subprocess
import sys
from pathlib import Path

from kairos_core.units import MB
from tests.support.installation import Installation
from tests.support.sampling import Watch

# Not loopback to Kairos, though only this namespace's loopback device answers for them.
ADDRESSES = ("192.0.2.1", "2001:db8::1")
CLIENT = """
import socket, sys
links = [socket.create_connection((host, int(sys.argv[1]))) for host in sys.argv[2:]]
input()
for link in links:
    link.sendall(bytes(20 * 10**6))
    link.recv(1)
"""


def traffic(kairos, watch):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for address in ADDRESSES:
        subprocess.run(
            ["ip", "address", "add", address, "dev", "lo", *["nodad"] * (":" in address)],
            check=True,
        )
    server = socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True)
    hosts = [*ADDRESSES, "127.0.0.1", "::1"]
    script = ["sh", "-c", '"$@"; sleep 600', "-", sys.executable, "-c", CLIENT]
    client = kairos.session(
        "api", *script, str(server.getsockname()[1]), *hosts, stdin=subprocess.PIPE
    )
    links = [server.accept()[0] for _ in hosts]
    watch.figures("api", lambda figures: figures.connections == 2)

    # All of it moves, and the connections close, between two samples.
    client.stdin.write(b"\n")
    client.stdin.close()
    for link in links:
        link.recv(20 * MB, socket.MSG_WAITALL)
        link.send(b".")
    for link in links:
        assert link.recv(1) == b""
        link.close()

    figures = watch.figures("api", lambda f: f.network_sent_bytes >= 40 * MB and not f.connections)
    assert figures.network_sent_bytes < 40 * MB + 10
    assert 2 <= figures.network_received_bytes < 10
    # The server's ends, which are no session's.
    watch.figures(
        "api", lambda _: watch.sampler.snapshot().host.unattributed_network_bytes >= 40 * MB
    )


def mounts(kairos, watch):
    def mount(*arguments):
        arguments[-1].mkdir()
        subprocess.run(["mount", *arguments], check=True)

    def sampled():
        return {Path(m.mount): m for m in watch.sampler.sample().mounts}

    scratch, again, frozen = (
        kairos.projects / name for name in ("my scratch", "my scratch 2", "ro")
    )
    mount("-t", "tmpfs", "-o", "size=8m,nr_inodes=100", "none", scratch)
    mount("--bind", scratch, again)
    mount("-t", "tmpfs", "-o", "ro", "none", frozen)
    (scratch / "file").write_bytes(bytes(2**20))

    found = sampled()
    assert again not in found
    assert frozen not in found
    new = found[scratch]
    assert (new.in_memory, new.role, new.inodes, new.inodes_free) == (True, "other", 100, 98)
    assert (new.size_bytes, new.free_bytes) == (8 * 2**20, 7 * 2**20)

    kairos.session("my scratch 2", "sleep", "600")
    watch.session("my scratch 2")
    assert sampled()[scratch].role == "session"


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir()
    installation = Installation(Path(sys.argv[2]))
    try:
        with Watch(installation) as watching:
            {"traffic": traffic, "mounts": mounts}[sys.argv[1]](installation, watching)
    finally:
        installation.close()
