"""What each part offers the others: as calls under `kairos up`, and over HTTP when apart.

Every call raises `UnavailableError` when the part cannot be reached.
"""

from collections.abc import Sequence
from typing import Protocol

from kairos_core.alerts import Alert
from kairos_core.evidence import Command, Evidence
from kairos_core.resources import Resource
from kairos_core.sessions import Session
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


class AlertSink(Protocol):
    def receive(self, alerts: Sequence[Alert]) -> None:
        """Returns once the alerts are stored."""
