"""A responder's context on a fake clock and real SQLite, with a machine that a test describes."""

from dataclasses import dataclass, field

from kairos_core.alerts import Alert
from kairos_core.evidence import Evidence
from kairos_core.sessions import Session
from kairos_core.snapshot import Snapshot
from kairos_responder.context import Context
from kairos_responder.episodes import Episodes
from kairos_responder.schema import open_state
from tests.support.clock import NOON


@dataclass
class DescribedMachine:
    """Stands where the exporter and the inspector do."""

    listed: list = field(default_factory=list)
    latest: Snapshot = field(default_factory=lambda: Snapshot(NOON))
    found: Evidence = field(default_factory=Evidence)
    owners: dict = field(default_factory=dict)
    left: list = field(default_factory=list)

    def snapshot(self):
        return self.latest

    def sessions(self):
        return self.listed

    def commands(self, session):
        return [command for command in self.found.commands if command.session == session]

    def owner(self, pid):
        return self.owners.get(pid)

    def evidence(self, resource, session="", mount=""):
        return self.found

    def leftovers(self, patience=1, max_age=60):
        return self.left


def make_context(home, clock, settings, machine=None, observe=False):
    """`settings` is a function. Call again with the same home to restart."""
    database = open_state(home.state / "responder.db")
    machine = machine or DescribedMachine()
    episodes = Episodes(database, clock)
    return Context(home, settings, clock, database, episodes, machine, machine, observe)


def a_session(name="api", **fields):
    known = {"id": f"{name}-1", "tool": "claude-code", "pid": 4242, "started_at": NOON - 3600}
    return Session(**known | {"name": name, "folder": f"/src/{name}", "project": name} | fields)


def an_alert(name="Trouble", severity="high", at=NOON, annotations=None, **labels):
    return Alert({"alertname": name, "severity": severity} | labels, at, annotations or {})
