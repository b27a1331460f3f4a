"""Calls that may never return, such as on a dead disk, made where they cannot hold up a sample."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

MAX_STUCK = 16


class Patience(Generic[Key, Value]):
    """A call that overruns keeps its thread, and its key is passed over until it returns."""

    def __init__(self, name: str, call: Callable[[Key], Value], seconds: float = 1) -> None:
        self._name = name
        self._call = call
        self._seconds = seconds
        self._requests: SimpleQueue[Callable[[], None] | None] | None = None
        self.stuck: set[Key] = set()

    def map(self, keys: Iterable[Key]) -> dict[Key, Value]:
        """The results of the calls that returned in time, and without an OSError."""
        waiting = deque(key for key in keys if key not in self.stuck)
        results: dict[Key, Value] = {}
        while waiting and len(self.stuck) < MAX_STUCK:
            waiting = self._attempt(waiting, results)
        return results

    def close(self) -> None:
        if self._requests is not None:
            self._requests.put(None)
            self._requests = None

    def _attempt(self, waiting: deque[Key], results: dict[Key, Value]) -> deque[Key]:
        """Returns the keys that were left behind a stuck call."""
        outcomes: list[tuple[Key, Any]] = []
        done = threading.Event()

        def work() -> None:
            while waiting:
                key = waiting.popleft()
                self.stuck.add(key)
                try:
                    outcomes.append((key, self._call(key)))
                except Exception as error:
                    outcomes.append((key, error))
                self.stuck.discard(key)
            done.set()

        self._submit(work)
        progress = 0
        while not done.wait(self._seconds) and len(outcomes) > progress:
            progress = len(outcomes)
        left = waiting.copy()
        if not done.is_set():
            waiting.clear()
            self.close()
        for key, outcome in list(outcomes):
            if not isinstance(outcome, Exception):
                results[key] = outcome
            elif not isinstance(outcome, OSError):
                raise outcome
        return left

    def _submit(self, work: Callable[[], None]) -> None:
        if self._requests is None:
            self._requests = SimpleQueue()
            threading.Thread(
                target=_serve, args=[self._requests], name=self._name, daemon=True
            ).start()
        self._requests.put(work)


def _serve(requests: SimpleQueue[Callable[[], None] | None]) -> None:
    while work := requests.get():
        work()
