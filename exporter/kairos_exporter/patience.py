"""Calls that may never return, such as on a dead disk, made where they cannot hold up a sample."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

PATIENCE_SECONDS = 1.0
MAX_STUCK = 16


class Patience:
    """A call that overruns keeps its thread, and its place is passed over until it returns."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._requests: SimpleQueue[Callable[[], None] | None] | None = None
        self.stuck: set[Hashable] = set()

    def map(
        self,
        call: Callable[[Key], Value],
        keys: Iterable[Key],
        place: Callable[[Key], Hashable] = lambda key: key,
    ) -> dict[Key, Value]:
        """The results of the calls that returned in time, and without an OSError."""
        waiting = deque(keys)
        outcomes: list[tuple[Key, Any]] = []
        while waiting and len(self.stuck) < MAX_STUCK:
            waiting = self._attempt(call, waiting, place, outcomes)
        results = {}
        for key, outcome in list(outcomes):
            if not isinstance(outcome, Exception):
                results[key] = outcome
            elif not isinstance(outcome, OSError):
                raise outcome
        return results

    def close(self) -> None:
        if self._requests is not None:
            self._requests.put(None)
            self._requests = None

    def _attempt(
        self,
        call: Callable[[Key], Value],
        waiting: deque[Key],
        place: Callable[[Key], Hashable],
        outcomes: list[tuple[Key, Any]],
    ) -> deque[Key]:
        """Returns the keys that were left behind a stuck call."""
        busy = threading.Lock()
        busy.acquire()

        def work() -> None:
            for key in _drain(waiting):
                if (where := place(key)) not in self.stuck:
                    self.stuck.add(where)
                    try:
                        outcomes.append((key, call(key)))
                    except Exception as error:
                        outcomes.append((key, error))
                    self.stuck.discard(where)
            busy.release()

        progress = len(outcomes)
        self._submit(work)
        while not busy.acquire(timeout=PATIENCE_SECONDS):
            if len(outcomes) == progress:
                self.close()
                break
            progress = len(outcomes)
        return deque(_drain(waiting))

    def _submit(self, work: Callable[[], None]) -> None:
        if self._requests is None:
            requests: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
            threading.Thread(target=_serve, args=[requests], name=self._name, daemon=True).start()
            self._requests = requests
        self._requests.put(work)


def _drain(queue: deque[Key]) -> Iterator[Key]:
    """Two threads may drain one queue, and each key goes to only one of them."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def _serve(requests: SimpleQueue[Callable[[], None] | None]) -> None:
    while work := requests.get():
        work()
        # Or the last keys and results would be kept until the next request.
        del work
