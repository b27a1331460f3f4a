"""The daemon's rules on a fake clock, fed by a machine that the test moves by hand."""

from dataclasses import replace
from types import SimpleNamespace

from kairos_core.errors import UnavailableError
from kairos_core.evidence import Evidence
from kairos_core.snapshot import HostSample, MountSample, SessionSample, Snapshot
from kairos_core.units import GB
from kairos_rules.service import Rules
from tests.support.settings import settings_from

COUNTERS = {
    "cpu_cores": "cpu_seconds",
    "disk_write_rate": "disk_written_bytes",
    "tool_cpu_cores": "tool_cpu_seconds",
    "tool_write_rate": "tool_written_bytes",
    "starts_per_second": "process_starts",
}
IDLE = {"cpu_cores": 0.05, "memory_bytes": 0.2 * GB, "disk_write_rate": 1000, "network_rate": 100}


class Rig:
    """Stands in for the exporter, the inspector and the responder."""

    def __init__(self, home, clock, settings=""):
        self.home, self.clock, self.settings = home, clock, settings_from(settings)
        self.host = HostSample(16, 32 * GB, 20 * GB, 0)
        self.mounts = {"/": MountSample("/", "ext4", "system", 1000 * GB, 500 * GB)}
        self.applications, self.command_list, self.found = (), (), Evidence()
        self.use, self.received = {}, []
        self.exporter_up = self.responder_up = True
        self._totals = {}
        self._sample(0)
        self.start()

    def start(self):
        self.rules = Rules(self.home, lambda: self.settings, self.clock, self, self, self)
        self.rules.tick()

    def session(self, name, **use):
        """Sets what it uses from now on; the rest is idle."""
        self.use[name] = IDLE | {"folder": f"/src/{name}"} | use

    def mount(self, path="/", **changes):
        known = self.mounts.get(path, MountSample(path, "ext4", "other"))
        self.mounts[path] = replace(known, **changes)

    def memory(self, **changes):
        self.host = replace(self.host, **changes)

    def reset_counters(self):
        self._totals.clear()

    def run(self, seconds, every=30, fill=0, take=0, until=lambda: False):
        """`fill` and `take` are the bytes a second that the root disk and the memory lose."""
        for _ in range(round(seconds / every)):
            self.clock.advance(every)
            if fill:
                self.mount(free_bytes=self.mounts["/"].free_bytes - fill * every)
            if take:
                self.memory(memory_available_bytes=self.host.memory_available_bytes - take * every)
            self._sample(every)
            self.rules.tick()
            if until():
                break

    def firing(self, alertname=None):
        latest = {alert.key: alert for alert in self.received}
        return [a for a in latest.values() if not a.resolved and alertname in (None, a.name)]

    def resolved(self):
        return [alert for alert in self.received if alert.resolved]

    def snapshot(self):
        if not self.exporter_up:
            raise UnavailableError("Kairos's exporter is not running")
        return self._snapshot

    def sessions(self):
        return [SimpleNamespace(id=name, folder=use["folder"]) for name, use in self.use.items()]

    def commands(self, session):
        return self.command_list

    def evidence(self, resource, session="", mount=""):
        return self.found

    def receive(self, alerts):
        if not self.responder_up:
            raise UnavailableError("Kairos is not running")
        self.received += alerts

    def _sample(self, seconds):
        sessions = []
        for name, use in self.use.items():
            totals = self._totals.setdefault(name, {})
            for rate, counter in COUNTERS.items():
                if use.get(rate) is not None:
                    totals[counter] = totals.get(counter, 0) + use[rate] * seconds
            gauges = {key: use[key] for key in use if key in SessionSample.__dataclass_fields__}
            names = {"session": name, "name": name, "tool": "run", "project": name}
            sessions.append(SessionSample(**names | gauges | totals))
        mounts = tuple(self.mounts.values())
        self._snapshot = Snapshot(
            self.clock.now(), self.host, tuple(sessions), mounts, self.applications
        )
