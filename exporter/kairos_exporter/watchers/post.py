"""A watcher at its post: when it is next due, and what it last found."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kairos_core.errors import KairosError, UnavailableError
from kairos_core.readings import Reading
from kairos_core.text import printable
from kairos_core.units import format_duration
from kairos_exporter.watchers.watcher import Watcher

log = logging.getLogger(__name__)

# A look may run several commands, each within the timeout. Past this, it is stuck in the kernel.
TIMEOUTS_PER_LOOK = 5
SHORTEST_PATIENCE = 60


class Post:
    def __init__(self, watcher: Watcher[Any]) -> None:
        self.watcher = watcher
        self.watch = watcher.watch
        # Both on the clock that stands still in sleep.
        self.due = 0.0
        self.began: float | None = None
        self.duration: float | None = None
        # Waiting for a thread, or looking.
        self.is_taken = False
        # A copy that other threads may read while the watcher changes its own.
        self.memory = copy.deepcopy(watcher.memory)
        self._readings: Sequence[Reading] = [watcher.reading(time=None)]
        self._failures = 0

    @property
    def readings(self) -> Sequence[Reading]:
        patience = max(SHORTEST_PATIENCE, TIMEOUTS_PER_LOOK * self.watch.timeout)
        began = self.began
        if began is None or self.watcher.around.clock.awake() - began < patience:
            return self._readings
        stuck = f"a look has gone on for over {format_duration(patience)}; is a mount hanging?"
        return [self.watcher.reading(failure=stuck, failures=1)]

    def look(self) -> float:
        """Returns the seconds until the next look."""
        clock = self.watcher.around.clock
        began = clock.awake()
        readings = self._read()
        self._failures = self._failures + 1 if any(r.failure for r in readings) else 0
        self._readings = [
            replace(r, failure=printable(r.failure, 500), failures=self._failures)
            if r.failure
            else r
            for r in readings
        ]
        self.memory = copy.deepcopy(self.watcher.memory)
        self.duration = clock.awake() - began
        may_pass = any(r.failure_may_pass for r in readings) and self._failures < self.watch.tries
        if may_pass or self.watcher.is_unsure:
            return float(min(self.watch.interval, self.watch.retry_interval))
        return float(self.watch.interval)

    def _read(self) -> Sequence[Reading]:
        try:
            return self.watcher.look()
        except KairosError as error:
            may_pass = isinstance(error, UnavailableError)
            return [self.watcher.reading(failure=str(error), failure_may_pass=may_pass)]
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            return [self.watcher.reading(failure=cause)]
        except Exception as error:
            if not self._failures:
                log.exception("the watch %s failed", printable(self.watch.id))
            cause = f"a fault in Kairos ({type(error).__name__}); see its log"
            return [self.watcher.reading(failure=cause)]
