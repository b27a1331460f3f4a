"""The real notifier on a fake clock, with a real webhook receiver behind it."""

from dataclasses import replace

import yaml

from kairos_responder.intake.leases import Leases
from kairos_responder.notify.listing import list_alerts
from kairos_responder.notify.service import Notifier
from tests.support.responder import an_alert, make_context
from tests.support.settings import merged, settings_from


class Desk:
    """Ticks the loops by hand, at the times that they ask for."""

    def __init__(self, home, clock, receiver, patterns=list, observe=False):
        self.home, self.clock, self.receiver = home, clock, receiver
        self._options = patterns, observe
        self._written = {}
        self.configure(channels={"ops": {"webhook": receiver.url}}, quiet_hours={"timezone": "UTC"})
        self.restart()

    def configure(self, **changes):
        self._written = merged(self._written, changes)
        self.settings = settings_from(yaml.safe_dump(self._written))

    def restart(self):
        """As after kill -9: nothing is closed, and nothing in memory is kept."""
        patterns, observe = self._options
        self.context = make_context(self.home, self.clock, lambda: self.settings, observe=observe)
        self.episodes = self.context.episodes
        self.notifier, self.leases = Notifier(self.context, patterns), Leases(self.context)

    def fire(self, name="Trouble", severity="high", annotations=None, **labels):
        alert = an_alert(name, severity, self.clock.now(), annotations, **labels)
        self.episodes.receive([alert])
        return alert

    def resolve(self, alert):
        self.episodes.receive([replace(alert, resolved=True, ends_at=self.clock.now())])

    def run(self, seconds=5):
        """Lets time pass, and returns the messages that arrived meanwhile."""
        before, end = len(self.receiver.requests), self.clock.now() + seconds
        while True:
            pause = min(self.leases.tick(), self.notifier.tick(), self._deliver())
            # Hours pass in strides, or a night would take thousands of ticks.
            if seconds >= 600 and pause > 1:
                pause = max(pause, seconds / 12)
            elif seconds >= 600:
                end = max(end, self.clock.now() + pause + 1e-6)
            if pause > 0 and self.clock.now() >= end:
                return self.receiver.messages[before:]
            self.clock.advance(min(pause + 1e-6, max(0, end - self.clock.now())))

    def decisions(self):
        return {alert.name: alert.decision for alert in list_alerts(self.context, "all")[::-1]}

    def _deliver(self):
        delivery = self.notifier.delivery
        attempts = sum(delivery.counts.values())
        pause = delivery.tick()
        return 0 if delivery.join() or attempts != sum(delivery.counts.values()) else pause


def titles(messages):
    return [message["title"] for message in messages]
