"""A runaway alert only says where to look. What is paused rests on the brake's own measurement."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily, Metric

from kairos_core.alerts import Severity
from kairos_core.errors import UnavailableError
from kairos_core.features import Check, Feature, Status
from kairos_core.growth import Taker
from kairos_core.loops import Loop
from kairos_core.pauses import describe_pauses, forget_ended, pause, still_paused
from kairos_core.resources import Resource
from kairos_core.units import HOUR, count_of
from kairos_responder.brake.proof import culprits
from kairos_responder.brake.wording import Braking
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notices import Notice, Teller

log = logging.getLogger(__name__)

LOOK_AGAIN_SECONDS = 1.0
AUTHOR = "brake"


class Brake(Feature):
    def __init__(
        self, context: Context, teller: Teller, tell_session: Callable[[str, str], object]
    ) -> None:
        self._context = context
        self._teller = teller
        self._tell_session = tell_session
        # By episode, the pid and start of what it paused. Whoever resumes one is not overruled.
        self._handled: dict[int, set[tuple[int, int]]] = {}
        self._recalled = False
        self._loop = Loop("brake", self.tick)
        self.loops = [self._loop]
        context.episodes.subscribe(self._wake)

    def tick(self) -> float:
        if not self._recalled:
            self._recall()
        runaways = self._runaways() if self._is_on() else {}
        self._handled = {e.id: self._handled.get(e.id, set()) for e in runaways.values()}
        try:
            for place, episode in runaways.items():
                self._consider(episode, *place)
        except UnavailableError as error:
            log.info("the brake cannot measure: %s", error)
        return LOOK_AGAIN_SECONDS if runaways else HOUR

    def checks(self) -> Iterator[Check]:
        on, off = "on: a runaway is paused", "off: Kairos sends no signal by itself"
        yield Check("Brake", "brake", Status.OK, on if self._is_on() else off)

    def collect(self) -> Iterator[Metric]:
        count = len(still_paused(self._context.home))
        yield GaugeMetricFamily("kairos_paused_processes", "Processes that Kairos paused.", count)

    def close(self) -> None:
        if paused := describe_pauses(still_paused(self._context.home)):
            log.warning("%s", paused)

    def _is_on(self) -> bool:
        return self._context.settings().brake == "pause"

    def _wake(self) -> None:
        if self._is_on():
            self._loop.wake()

    def _recall(self) -> None:
        """A crash may have come between a pause and the word of it."""
        if paused := [each for each in still_paused(self._context.home) if each.by == AUTHOR]:
            title = f"The brake still holds {count_of(len(paused), 'process', 'processes')}"
            key = f"still-paused:{paused[-1].pid}:{paused[-1].at}"
            self._teller.tell(Notice(title, describe_pauses(paused), Severity.HIGH, key))
        self._recalled = True

    def _runaways(self) -> dict[tuple[Resource, str], Episode]:
        """The oldest for each mount and for the memory, so that copies cost nothing."""
        host = self._context.settings().host
        found: dict[tuple[Resource, str], Episode] = {}
        for episode in sorted(self._context.episodes.firing_about_resources(), key=lambda e: e.id):
            labels = episode.alert.labels
            here = episode.alert.is_own and labels.get("host") == host
            if here and labels.get("rule") == "runaway" and (place := _place(episode)):
                found.setdefault(place, episode)
        return found

    def _consider(self, episode: Episode, resource: Resource, mount: str) -> None:
        growth = self._context.inspector.growth(resource, mount)
        handled = self._handled[episode.id]
        horizon = self._context.settings().machine.runaway.within
        by_session = defaultdict(list)
        try:
            for taker in culprits(growth, horizon, handled):
                if self._context.observe or self._pause(taker):
                    by_session[taker.process.session].append(taker)
                handled.add((taker.process.pid, taker.process.start))
        finally:
            self._report(episode, by_session, mount, growth.free_bytes)

    def _pause(self, taker: Taker) -> bool:
        try:
            return pause(self._context.home, taker.process, AUTHOR)
        except PermissionError:
            log.warning("the brake may not pause pid %d: it is another user's", taker.process.pid)
            return False

    def _report(
        self, episode: Episode, by_session: dict[str, list[Taker]], mount: str, free: float
    ) -> None:
        brakings = [
            Braking(session, takers[0].process.name, takers, mount, free)
            for session, takers in by_session.items()
        ]
        if self._context.observe:
            for braking in brakings:
                log.warning("would pause in %s: %s", braking.name, braking.cause)
        elif brakings:
            self._announce(episode, brakings)
            forget_ended(self._context.home)

    def _announce(self, episode: Episode, brakings: Sequence[Braking]) -> None:
        body = " ".join(braking.for_the_human for braking in brakings)
        log.warning("%s", body)
        first = brakings[0].takers[0].process
        key = f"brake:{episode.id}:{first.pid}:{first.start}:{self._context.clock.now()}"
        with self._context.database.transaction():
            self._teller.tell(Notice(brakings[0].title, body, Severity.CRITICAL, key))
            earlier = episode.notes.get(AUTHOR, "")
            self._context.episodes.note(episode.id, AUTHOR, f"{body} {earlier}".strip()[:2000])
        for braking in brakings:
            self._tell_session(braking.session, braking.for_the_session)


def _place(episode: Episode) -> tuple[Resource, str] | None:
    labels = episode.alert.labels
    if mount := labels.get("mount"):
        return Resource.DISK, mount
    return (Resource.MEMORY, "") if labels.get("resource") == Resource.MEMORY else None
