"""The daemon's part: watches the triggers, and lends a thread to each run that is due."""

import hashlib
import logging
import math
import threading
from collections.abc import Iterable, Iterator

from prometheus_client import Metric

from kairos_core.alerts import Severity
from kairos_core.features import Check, Feature, Status
from kairos_core.loops import RETRY_SECONDS, Loop
from kairos_core.units import HOUR, count_of
from kairos_responder.context import Context
from kairos_responder.notices import Notice, Teller
from kairos_responder.workflows.advancing import advance
from kairos_responder.workflows.control import Control
from kairos_responder.workflows.library import Library, Shelf
from kairos_responder.workflows.store import Due, RunStore
from kairos_responder.workflows.totals import Totals
from kairos_responder.workflows.triggers import Triggers

log = logging.getLogger(__name__)

# How soon a new schedule is noticed, or a wait that ended while the machine slept. An alert or
# a command always finds the files as they are.
IDLE_SECONDS = 30
LOCKED_SECONDS = 0.5
STOP_SECONDS = 3


class Workflows(Feature):
    def __init__(self, context: Context, teller: Teller) -> None:
        self._context = context
        self._teller = teller
        self._library = Library(context.home, context.settings)
        self._triggers = Triggers(context)
        self._threads: dict[str, threading.Thread] = {}
        self._stopping = threading.Event()
        self._reported = Shelf()
        self._pruned_at = -math.inf
        self._loop = Loop("workflows", self.tick)
        self.loops = [self._loop]
        self.store = RunStore(context.database, context.clock)
        self.control = Control(context, self._library)
        context.episodes.subscribe(self.wake)

    def wake(self) -> None:
        self._loop.wake()

    def tick(self) -> float:
        shelf = self._library.current()
        self._report_bad_files(shelf)
        next_schedule = self._triggers.fire(shelf)
        now = self._context.clock.now()
        if not self._context.observe:
            self._lend_threads()
        self._prune()
        next_due = min(next_schedule, self.store.next_wake(now))
        return min(IDLE_SECONDS, next_due - self._context.clock.now())

    def join(self, timeout: float) -> None:
        """Waits for the runs that are in a step."""
        for thread in [*self._threads.values()]:
            thread.join(timeout)

    def close(self) -> None:
        self._stopping.set()
        self.join(STOP_SECONDS)

    def checks(self) -> Iterator[Check]:
        shelf = self._library.current()
        if shelf.workflows:
            loaded = f"{count_of(len(shelf.workflows), 'workflow')} loaded"
            yield Check("Workflows", "files", Status.OK, loaded)
        for path, error in shelf.errors.items():
            yield Check("Workflows", path.name, Status.PROBLEM, error, "run `kairos check`")

    def collect(self) -> Iterable[Metric]:
        return Totals(self._context.database, self._context.clock).collect()

    def _lend_threads(self) -> None:
        for due in self.store.due():
            if len(self._threads) >= self._context.settings().workflows.max_running:
                return
            if due.workflow not in self._threads:
                thread = threading.Thread(target=self._work, args=(due,), name="run", daemon=True)
                self._threads[due.workflow] = thread
                thread.start()

    def _work(self, due: Due) -> None:
        try:
            if not advance(self._context, self._teller, due, self._stopping):
                self._stopping.wait(LOCKED_SECONDS)
        except Exception:
            # A full disk, say. The next attempt finds the step cut off, as after a crash.
            log.exception("run %d of %s could not go on", due.run, due.workflow)
            self._stopping.wait(12 * RETRY_SECONDS)
        finally:
            del self._threads[due.workflow]
            self.wake()

    def _report_bad_files(self, shelf: Shelf) -> None:
        if shelf is self._reported:
            return
        for path, error in shelf.errors.items():
            if error != self._reported.errors.get(path):
                log.warning("a workflow is not in use: %s", error)
                notice = Notice(
                    title=f"The workflow in {path.name} is not in use",
                    body="The file has a mistake; `kairos check` shows where.",
                    severity=Severity.MEDIUM,
                    key=f"workflow-file:{hashlib.sha256(ascii(error).encode()).hexdigest()}",
                )
                self._teller.tell(notice)
        self._reported = shelf

    def _prune(self) -> None:
        awake, settings = self._context.clock.awake(), self._context.settings().workflows
        if awake - self._pruned_at >= HOUR:
            self._pruned_at = awake
            self.store.prune(settings.keep_for, settings.keep_runs)
