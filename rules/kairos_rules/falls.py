"""Which disk a writer wrote to. Its counter covers them all, so their falls must tell."""

from dataclasses import dataclass

from kairos_rules.history import History, Room, SessionTrack

# Writes match a fall when neither is more than twice the other.
_MATCHES = 0.5
# Volumes that share their free space fall alike, so a match must be clearly the better one.
_CLEARLY = 1.25


@dataclass(frozen=True)
class Falls:
    """The bytes that a disk in trouble has lost, and those that each other disk has meanwhile."""

    room: Room
    here: float
    elsewhere: list[float]

    @classmethod
    def since(cls, start: float, room: Room, history: History) -> "Falls":
        others = [
            other.total_since(other.fall, start)
            for other in history.rooms.values()
            if other is not room and other.mount and not other.mount.in_memory
        ]
        return cls(room, room.total_since(room.fall, start), others)

    def application_wrote_here(self, written: float) -> bool:
        return self._is_likely(written, written, at_home=self._is_systems)

    def session_wrote_here(
        self, track: SessionTrack, written: float, together: float, outsiders: bool
    ) -> bool:
        """`together` is what all the heavy sessions wrote; `outsiders`, that applications did."""
        seen = self.room.seen_writing
        if track.id in seen:
            return True
        # On the system's disk some log is always growing.
        if seen and not self._is_systems:
            return False
        at_home = track.works_on == ("" if self._is_systems else self.room.place)
        return (at_home or not outsiders) and self._is_likely(written, together, at_home)

    @property
    def _is_systems(self) -> bool:
        return self.room.mount is None or self.room.mount.role == "system"

    def _is_likely(self, written: float, together: float, at_home: bool) -> bool:
        """It wrote where it works, unless the falls say otherwise."""
        here = max(_match(written, self.here), _match(together, self.here))
        elsewhere = max((_match(written, fall) for fall in self.elsewhere), default=0.0)
        if at_home:
            return elsewhere < max(_MATCHES, _CLEARLY * here)
        return here >= max(_MATCHES, _CLEARLY * elsewhere)


def _match(written: float, fall: float) -> float:
    return min(written, fall) / max(written, fall) if fall > 0 else 0.0
