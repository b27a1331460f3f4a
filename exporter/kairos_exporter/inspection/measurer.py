"""Slow measurements of folders, made one at a time in the background and remembered."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from kairos_core.units import DAY

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# Unless someone insists, a folder is left this many times as long as it took to measure.
REST_RATIO = 100
FORGET_AFTER = 2 * DAY


@dataclass(frozen=True)
class _Reading(Generic[Result]):
    result: Result | None
    at: float
    cpu_seconds: float


class Measurer(Generic[Result]):
    """Its thread lives only while there is work, and a hung disk holds up no caller."""

    def __init__(self, measure: Callable[[Path], Result | None]) -> None:
        self._measure = measure
        self._changed = threading.Condition()
        self._known: dict[Path, _Reading[Result]] = {}
        # In order. A folder leaves only once it is measured.
        self._waiting: dict[Path, None] = {}

    def ask(self, folders: Collection[Path], max_age: float) -> None:
        """Queues those that were last measured longer ago than that. 0 insists on all."""
        with self._changed:
            now = time.monotonic()
            self._known = {f: r for f, r in self._known.items() if now - r.at < FORGET_AFTER}

            def is_due(last: _Reading[Result] | None) -> bool:
                if last is None or not max_age:
                    return True
                return now - last.at >= max(max_age, REST_RATIO * last.cpu_seconds)

            due = [folder for folder in folders if is_due(self._known.get(folder))]
            if due and not self._waiting:
                threading.Thread(target=self._work, name="measurer", daemon=True).start()
            self._waiting |= dict.fromkeys(due)

    def results(self, folders: Collection[Path], deadline: float) -> dict[Path, Result]:
        """Waits for them until `deadline`, on the monotonic clock, then gives the latest known."""
        with self._changed:
            self._changed.wait_for(
                lambda: not any(folder in folders for folder in reversed(self._waiting)),
                deadline - time.monotonic(),
            )
            known = {f: self._known[f].result for f in folders if f in self._known}
        return {folder: result for folder, result in known.items() if result is not None}

    def _work(self) -> None:
        with self._changed:
            folder: Path | None = next(iter(self._waiting))
        while folder:
            result, began = None, time.thread_time()
            try:
                result = self._measure(folder)
            except Exception:
                log.exception("cannot measure %r", str(folder))
            with self._changed:
                self._known[folder] = _Reading(result, time.monotonic(), time.thread_time() - began)
                del self._waiting[folder]
                self._changed.notify_all()
                folder = next(iter(self._waiting), None)
