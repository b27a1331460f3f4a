"""What each part offers the others: as calls under `kairos up`, and over HTTP when apart.

Every call raises `UnavailableError` when the part cannot be reached.
"""

from collections.abc import Sequence
from typing import Protocol

from kairos_core.alerts import Alert
from kairos_core.evidence import Command, Evidence
from kairos_core.growth import Growth
from kairos_core.leftovers import Leftover
from kairos_core.resources import Resource
from kairos_core.sessions import Session
from kairos_core.signals import Target
from kairos_core.snapshot import Snapshot


class Exporter(Protocol):
    """Answers from its latest sample, so every call is cheap."""

    def snapshot(self) -> Snapshot: ...

    def sessions(self) -> Sequence[Session]: ...

    def commands(self, session: str) -> Sequence[Command]: ...

    def owner(self, pid: int) -> str | None:
        """The id of the session that a process belongs to, however new the process is."""


class Inspector(Protocol):
    """Looks closer than a sample does, within a second."""

    def evidence(self, resource: Resource, session: str = "", mount: str = "") -> Evidence:
        """What is behind one session's use or, with no session, the machine's."""

    def leftovers(self, patience: float = 1, max_age: float = 60) -> Sequence[Leftover]:
        """Folders measured over `max_age` seconds ago are measured again, in the background.

        It waits `patience` seconds for that, and then gives the older figures, or none.
        """

    def targets(self, session: str = "") -> Sequence[Target]:
        """The processes of a session, by id or name; with no session, of every ended one."""

    def growth(self, resource: Resource, mount: str = "") -> Growth:
        """Watches a mount, or the memory, for a second."""


class AlertSink(Protocol):
    def receive(self, alerts: Sequence[Alert]) -> None:
        """Returns once the alerts are stored."""
