"""The watchers and their rules on a fake clock, looking at real things."""

import json
import os
import shutil
import time
from pathlib import Path

from kairos_core.errors import UnavailableError
from kairos_core.jobs import JobReports
from kairos_core.readings import Reading
from kairos_core.wire import from_json, to_json
from kairos_exporter.watchers import Watchers
from kairos_rules.watches import WatchRules
from tests.support.responder import DescribedMachine
from tests.support.settings import settings_from

# The settings that the documentation opens with.
EXAMPLE = """{
  "watches": [
    {"id": "site-git", "type": "git", "path": "~/src/site",
     "alert_on": ["uncommitted_changes", "unpushed_commits", "deploy_failures"]},
    {"id": "jobs", "type": "cron_health", "alert_on": "consecutive_failures > 2"},
    {"id": "agents", "type": "agent_logs", "path": "~/notes/agents.md",
     "alert_on": "no_new_entries > 6h"},
    {"id": "dashboard", "type": "file_watch", "paths": ["~/src/dashboard/"],
     "alert_on": "build_error"}
  ],
  "quiet_hours": {"start": "23:00", "end": "07:00", "timezone": "America/New_York",
                  "override_for": ["critical"]}
}"""


def path_without_openclaw():
    """A PATH on which the user's own OpenClaw cannot be found, with a first folder for stubs."""
    stubs = Path.home() / "bin"
    stubs.mkdir(exist_ok=True)
    if not (stubs / "git").exists():
        (stubs / "git").symlink_to(shutil.which("git"))
    others = [f for f in os.get_exec_path() if not shutil.which("openclaw", path=f)]
    return os.pathsep.join([str(stubs), *others])


class Watching:
    """Stands where the responder does: `firing` is what it would hold."""

    def __init__(self, home, clock, *watches, sink=None):
        self.home, self.clock = home, clock
        self.machine = DescribedMachine()
        self.reports = JobReports(home)
        self.received = []
        self.is_reachable = True
        self._sink = sink
        self.configure(*watches)
        self.start()

    def configure(self, *watches, **settings):
        self.settings = settings_from(json.dumps({"watches": watches} | settings, default=str))

    def start(self):
        current = lambda: self.settings  # noqa: E731
        self.watchers = Watchers(self.home, current, self.clock, self.machine)
        self.rules = WatchRules(self.home, current, self.clock, self, self._sink or self)

    def stop(self):
        self.watchers.close()
        self.rules.close()

    def restart(self, down_for=0):
        self.stop()
        self.clock.advance(down_for)
        self.start()

    def readings(self):
        """By way of JSON, as when the parts run apart."""
        return from_json(list[Reading], to_json(self.watchers.readings()))

    def receive(self, alerts):
        if not self.is_reachable:
            raise UnavailableError("the responder is away")
        self.received += alerts

    def look(self, after=600):
        """Lets time pass, has everything that is due look, and returns what then fires."""
        self.clock.advance(after)
        self.watchers.tick()
        deadline = time.monotonic() + 60
        while self.watchers.is_busy:
            assert time.monotonic() < deadline, "a watcher hangs"
            time.sleep(0.001)
        self.rules.judge()
        return self.firing

    def sleep(self, seconds):
        self.watchers.tick()
        self.clock.sleep(seconds)
        return self.look(0)

    @property
    def firing(self):
        latest = {alert.key: alert for alert in self.received}
        return [alert for alert in latest.values() if not alert.resolved]

    @property
    def reading(self):
        [only] = self.readings()
        return only


def types(alerts):
    return sorted(alert.labels["type"] for alert in alerts)
