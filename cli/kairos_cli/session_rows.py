"""Sessions with their use: from the daemon while it runs, and otherwise measured here."""

import time
from typing import TYPE_CHECKING, Any

from kairos_core.client import Client
from kairos_core.home import Home
from kairos_core.resources import Resource
from kairos_core.running import find_running

if TYPE_CHECKING:
    from kairos_exporter.sampler import Sampler

# Rates need two samples.
FIRST_RATE_SECONDS = 0.25

Row = dict[str, Any]


def own_sampler(home: Home) -> "Sampler":
    """For a command that works without the daemon. It stores nothing."""
    from kairos_core.clock import Clock
    from kairos_core.settings.store import load_settings
    from kairos_exporter.sampler import Sampler

    settings = load_settings(home)
    return Sampler(home, lambda: settings, Clock(), read_only=True)


class SessionRows:
    """Rows have the shape of `GET /api/v1/sessions`. Usuals, alerts and asks need the daemon."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._sampler: Sampler | None = None

    @property
    def from_daemon(self) -> bool:
        return self._sampler is None

    def read(self) -> list[Row]:
        if find_running(self._home) is None:
            return self._measure()
        if self._sampler:
            self._sampler.close()
            self._sampler = None
        return Client(self._home).get_all("/api/v1/sessions")

    def _measure(self) -> list[Row]:
        from kairos_core.wire import to_json

        if self._sampler is None:
            self._sampler = own_sampler(self._home)
            if self._sampler.sample().sessions:
                time.sleep(FIRST_RATE_SECONDS)
        samples = {sample.session: sample for sample in self._sampler.sample().sessions}
        return [
            {name: value for name, value in to_json(session).items() if name != "environment"}
            | {
                "use": {r.value: sample.level(r) if sample else None for r in Resource},
                "usual": dict.fromkeys(r.value for r in Resource),
                "commands": to_json(self._sampler.commands(session.id)),
                "alert": None,
                "ask": None,
            }
            for session in sorted(self._sampler.sessions(), key=lambda s: s.name.casefold())
            for sample in [samples.get(session.id)]
        ]
