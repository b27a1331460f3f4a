"""Following the settings file, and saying so when an edit cannot be taken."""

from collections.abc import Iterator
from dataclasses import replace

from kairos_core.alerts import Alert, Severity
from kairos_core.clock import Clock
from kairos_core.features import Check, Feature, Status
from kairos_core.loops import Loop
from kairos_core.parts import AlertSink
from kairos_core.settings.store import SettingsStore

LONGEST_PAUSE = 2.0
ADVICE = "Mend the file and save it again; `kairos check` tests it."


class Reloading(Feature):
    def __init__(self, store: SettingsStore, clock: Clock, sink: AlertSink | None) -> None:
        """Only the responder has a sink, so that three parts make one alert."""
        self._store = store
        self._clock = clock
        self._sink = sink
        self._firing: Alert | None = None
        self.loops = [Loop("settings", self.tick)]

    def tick(self) -> float:
        self._store.refresh()
        error = self._store.error
        if self._sink and error:
            self._firing = self._alert(error)
            self._sink.receive([self._firing])
        elif self._sink and self._firing:
            self._sink.receive([replace(self._firing, ends_at=self._clock.now(), resolved=True)])
            self._firing = None
        return min(self._store().sample_interval, LONGEST_PAUSE)

    def checks(self) -> Iterator[Check]:
        if self._store.error:
            finding = "the last edit was refused, and the settings before it are in force"
            yield Check("kairos", "settings", Status.PROBLEM, finding, ADVICE)

    def _alert(self, error: str) -> Alert:
        labels = {
            "source": "kairos",
            "host": self._store().host,
            "alertname": "SettingsRefused",
            "type": "settings_refused",
            "severity": Severity.HIGH.value,
        }
        annotations = {
            "summary": "An edit of Kairos's settings was not taken",
            "description": f"{error}. The last good settings stay in force.",
            "advice": ADVICE,
        }
        since = self._firing.starts_at if self._firing else self._clock.now()
        return Alert(labels, since, annotations)
