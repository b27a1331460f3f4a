"""Passing this host's alerts, and what came of their asks, to Alertmanager or a central Kairos."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.alerts import Alert
from kairos_core.errors import UnavailableError
from kairos_core.features import Check, Feature, Status
from kairos_core.loops import Loop
from kairos_core.settings.fleet import ALERTS_PATH
from kairos_core.units import DAY
from kairos_responder.context import Context
from kairos_responder.episodes import Episode

log = logging.getLogger(__name__)

BATCH = 100
LEASE_REPEATS = 4
RETRY_SECONDS = 5.0
TIMEOUT_SECONDS = 10

# The state of an episode's latest ask, by the episode's id.
AskStates = Callable[[], Mapping[int, str]]


@dataclass
class _Receiver:
    url: str
    revision: int
    repeat_due: float = 0
    retry_due: float = 0
    error: str = ""
    # What it was last sent for each episode that still fires.
    sent: dict[int, Alert] = field(default_factory=dict)


class Forwarder(Feature):
    def __init__(self, context: Context, ask_states: AskStates) -> None:
        self._context = context
        self._ask_states = ask_states
        self._receivers: dict[str, _Receiver] = {}
        self._loop = Loop("forwarding", self.tick)
        self.loops = [self._loop]
        context.episodes.subscribe(self._changed)

    def wake(self) -> None:
        self._loop.wake()

    def tick(self) -> float:
        fleet, awake = self._context.settings().fleet, self._context.clock.awake()
        urls = () if self._context.observe else fleet.forward_to
        self._receivers = {url: self._receivers.get(url) or self._recall(url) for url in urls}
        for receiver in self._receivers.values():
            if awake < receiver.retry_due:
                continue
            try:
                self._catch_up(receiver)
                receiver.error = ""
            except UnavailableError as error:
                if not receiver.error:
                    log.warning("cannot forward alerts to %s: %s", receiver.url, error)
                receiver.error, receiver.retry_due = str(error), awake + RETRY_SECONDS
        due = (r.retry_due if r.error else r.repeat_due for r in self._receivers.values())
        return min(due, default=awake + DAY) - awake

    def checks(self) -> Iterator[Check]:
        for receiver in self._receivers.values():
            if receiver.error:
                finding = f"alerts are waiting: {receiver.error}"
                mend = "check that it runs, and `fleet.token` and `fleet.trust`"
                yield Check("fleet", receiver.url, Status.PROBLEM, finding, mend)
            else:
                yield Check("fleet", receiver.url, Status.OK, "no alert is waiting for it")

    def collect(self) -> Iterator[Metric]:
        if self._receivers:
            failing = sum(bool(receiver.error) for receiver in self._receivers.values())
            about = "How many receivers of this host's alerts are not taking them."
            yield GaugeMetricFamily("kairos_forwarding_failing", about, failing)

    def _changed(self) -> None:
        if self._receivers:
            self._loop.wake()

    def _catch_up(self, receiver: _Receiver) -> None:
        episodes, awake = self._context.episodes, self._context.clock.awake()
        while changed := episodes.changed_since(receiver.revision, BATCH):
            self._forward(receiver, changed)
            self._remember(receiver, changed[-1].revision)
        if awake >= receiver.repeat_due:
            firing = episodes.firing()
            for start in range(0, len(firing), BATCH):
                self._forward(receiver, firing[start : start + BATCH])
            receiver.repeat_due = awake + self._context.settings().fleet.repeat

    def _forward(self, receiver: _Receiver, episodes: Sequence[Episode]) -> None:
        host, now = self._context.settings().host, self._context.clock.now()
        # Only what began here, so that nothing can go round in a circle.
        own = [e for e in episodes if e.alert.is_own and e.alert.labels.get("host") == host]
        if not own:
            return
        states = self._ask_states()
        alerts = {episode.id: self._outgoing(episode, states.get(episode.id)) for episode in own}
        # To Alertmanager other labels make another alert, so the one before must be ended.
        outdated = [
            replace(alerts[number], labels=before.labels, ends_at=now, resolved=True)
            for number, before in receiver.sent.items()
            if number in alerts and before.labels != alerts[number].labels
        ]
        self._post(receiver.url, [*alerts.values(), *outdated])
        receiver.sent = {n: a for n, a in (receiver.sent | alerts).items() if not a.resolved}

    def _outgoing(self, episode: Episode, ask_state: str | None) -> Alert:
        alert = episode.alert
        labels = {**alert.labels, "severity": episode.severity.value}
        annotations = {name: text for name, text in alert.annotations.items() if name != "evidence"}
        sentences = (annotations.get("description", ""), *episode.notes.values())
        annotations["description"] = " ".join(filter(None, sentences))
        if ask_state:
            labels["ask"] = ask_state
        if alert.resolved and not episode.recovered:
            annotations.setdefault("unrecovered", "it is no longer reported")
        lease = self._context.clock.now() + LEASE_REPEATS * self._context.settings().fleet.repeat
        ends_at = alert.ends_at if alert.resolved else lease
        return replace(alert, labels=labels, annotations=annotations, ends_at=ends_at)

    def _post(self, url: str, alerts: Sequence[Alert]) -> None:
        import requests

        fleet = self._context.settings().fleet
        token = fleet.token.get_secret_value() if fleet.token else ""
        try:
            response = requests.post(
                url + ALERTS_PATH,
                json=[alert.to_api_v2() for alert in alerts],
                headers={"Authorization": f"Bearer {token}"} if token else {},
                # Without an `auth` of its own, requests would put ~/.netrc in the header's place.
                auth=(fleet.user, token) if fleet.user else lambda request: request,
                verify=str(fleet.trust) if fleet.trust else True,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except (OSError, ValueError) as error:
            # Only its kind: the text of a bad header would quote the token.
            raise UnavailableError(f"no answer ({type(error).__name__})") from None
        if response.status_code in (400, 413, 422):
            # Sending it again could never work, and would hold up every later alert.
            log.warning(
                "%s refused %d alerts with status %d", url, len(alerts), response.status_code
            )
        elif response.status_code >= 300:
            raise UnavailableError(f"it answered with status {response.status_code}")

    def _recall(self, url: str) -> _Receiver:
        """A new receiver hears what fires now, and nothing that ended before it was named."""
        database = self._context.database
        stored = database.query("SELECT revision FROM forwarded WHERE receiver = ?", [url])
        [(latest,)] = stored or database.query("SELECT coalesce(max(revision), 0) FROM episodes")
        receiver = _Receiver(url, latest)
        self._remember(receiver, latest)
        return receiver

    def _remember(self, receiver: _Receiver, revision: int) -> None:
        with self._context.database.transaction() as connection:
            connection.execute("REPLACE INTO forwarded VALUES (?, ?)", (receiver.url, revision))
        receiver.revision = revision
