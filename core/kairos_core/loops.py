"""Background loops that sleep until they have work, and whose stalls can be seen."""

import logging
import threading
import time
from collections.abc import Callable

log = logging.getLogger(__name__)

RETRY_SECONDS = 5.0
# A loop that is woken for each of a thousand alerts a second takes them up in batches.
LEAST_GAP_SECONDS = 0.05
FAILURES_BEFORE_UNHEALTHY = 3


class Loop:
    """Calls `tick` in a thread of its own. A tick returns the seconds until it is next due."""

    def __init__(self, name: str, tick: Callable[[], float], patience: float = 120) -> None:
        self.name = name
        self.last_duration = 0.0
        self._tick = tick
        self._patience = patience
        self._failures = 0
        self._due = time.monotonic()
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._due = time.monotonic()
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self._woken.set()

    def join(self, timeout: float) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout)

    @property
    def stalled(self) -> bool:
        overdue = time.monotonic() - self._due > self._patience
        return overdue or self._failures >= FAILURES_BEFORE_UNHEALTHY

    def _run(self) -> None:
        while not self._stopping:
            self._due = began = time.monotonic()
            try:
                pause = max(0.0, self._tick())
                self._failures = 0
            except Exception:
                self._failures += 1
                pause = RETRY_SECONDS
                # A fault that repeats every few seconds must not fill the disk with tracebacks.
                if self._failures.bit_count() == 1:
                    log.exception("the %s loop failed (%d in a row)", self.name, self._failures)
            ended = time.monotonic()
            self.last_duration = ended - began
            self._due = ended + pause
            if self._woken.wait(pause) and not self._stopping:
                time.sleep(max(0, ended + min(pause, LEAST_GAP_SECONDS) - time.monotonic()))
            self._woken.clear()
