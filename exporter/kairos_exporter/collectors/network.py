"""Network bytes and connections, by the session whose process holds each connection."""

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass

from kairos_exporter.system.interface import Connection, Network
from kairos_exporter.tracking.process import Process
from kairos_exporter.tracking.session import TrackedSession

# A connection may be made just after its process was found idle, so its holder is sought twice.
SEARCHES = 2


@dataclass(slots=True)
class _Known:
    sent: int = 0
    received: int = 0
    holder: Process | None = None
    session: TrackedSession | None = None
    searches_left: int = SEARCHES
    # Its last figures may come a sample after it has left the list.
    missed: bool = False


class Traffic:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._known: dict[Hashable, _Known] | None = None
        self._rated: set[Process] = set()
        self.unattributed_bytes = 0
        self.connections: Counter[TrackedSession] = Counter()

    def measure(self, moved: Collection[Process], elapsed: float) -> None:
        connections = self._network.connections()
        if self._known is None:
            # What they moved before now is no one's present use.
            self._known = {c.key: _Known(c.sent, c.received) for c in connections}
        seen = {c.key: self._known.get(c.key) or _Known() for c in connections}
        self._find_holders(connections, seen, moved)
        for process in self._rated:
            process.network_rate = 0
        self._rated.clear()
        self.connections.clear()
        for connection in connections:
            self._count(connection, seen[connection.key], elapsed)
        lingering = {k: v for k, v in self._known.items() if k not in seen and not v.missed}
        for known in lingering.values():
            known.missed = True
        self._known = seen | lingering

    def _find_holders(
        self,
        connections: Collection[Connection],
        seen: dict[Hashable, _Known],
        moved: Collection[Process],
    ) -> None:
        sought: dict[int, list[_Known]] = {}
        for connection in connections:
            known = seen[connection.key]
            if connection.handle and known.session is None and known.searches_left:
                known.searches_left -= 1
                sought.setdefault(connection.handle, []).append(known)
        # Only a process that has run can have made a connection.
        if sought and (members := {p.pid: p for p in moved if p.owner}):
            for handle, pid in self._network.holders(sought, members).items():
                for known in sought[handle]:
                    known.holder, known.session = members[pid], members[pid].owner

    def _count(self, connection: Connection, known: _Known, elapsed: float) -> None:
        sent, received = connection.sent - known.sent, connection.received - known.received
        holder = known.holder
        session = known.session = (holder and holder.owner) or known.session
        if session is not None:
            self.connections[session] += connection.is_open
        elif known.searches_left and connection.handle and connection.is_open:
            return
        if sent <= 0 and received <= 0:
            return
        sent, received = max(0, sent), max(0, received)
        known.sent += sent
        known.received += received
        if session is None or holder is None:
            self.unattributed_bytes += sent + received
            return
        session.totals.sent += sent
        session.totals.received += received
        if elapsed:
            holder.network_rate = (holder.network_rate or 0) + (sent + received) / elapsed
            self._rated.add(holder)
