"""The daemon's own wiring on a fake clock and a simulated machine, its loops ticked by hand."""

import json
from unittest.mock import patch

from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.wiring import Wiring
from kairos_core.running import PARTS
from kairos_core.settings.store import SettingsStore
from kairos_exporter.system.interface import System
from kairos_responder.asks.desk import AskDesk
from tests.support.simulated import Machine

STEP = 60
SETTINGS = {
    "sample_interval": f"{STEP}s",
    "history": {"gap": "3m"},
    "sessions": {"tools": [{"name": "bot", "command": "^bot"}]},
    "quiet_hours": {"timezone": "UTC"},
}


class FastDaemon:
    def __init__(self, home, clock, **settings):
        home.create()
        home.settings_file.write_text(json.dumps(SETTINGS | settings))
        self.clock, self.machine = clock, Machine(home, clock)
        system = System(self.machine, self.machine, self.machine)
        with (
            patch("kairos_cli.daemon.wiring.Clock", lambda: clock),
            patch("kairos_exporter.sampler.native_system", lambda: system),
        ):
            launch = Launch(home, PARTS, False, None, None, None, None)
            self.wiring = Wiring(launch, SettingsStore(home))
        self.desk = next(f for f in self.wiring.features if isinstance(f, AskDesk))
        self.episodes = self.desk._context.episodes
        self._due = {loop: 0 for feature in self.wiring.features for loop in feature.loops}

    def start_session(self, name):
        """Returns the tool's process and a command of its."""
        tool = self.machine.spawn("bot", folder=f"/src/{name}")
        return tool, self.machine.spawn("make", tool)

    def step(self):
        self.clock.advance(STEP)
        # Twice, so that what one loop hands an earlier one is taken up in the same step.
        for loop in 2 * list(self._due):
            if loop._woken.is_set() or self.clock.awake() >= self._due[loop]:
                loop._woken.clear()
                self._due[loop] = self.clock.awake() + loop._tick()

    def series(self):
        families = (family for feature in self.wiring.features for family in feature.collect())
        return sum(len(family.samples) for family in families)
