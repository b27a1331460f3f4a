"""Has each watcher look when it is due, so that one that hangs holds up no other."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from kairos_core.clock import Clock
from kairos_core.features import Check, Feature
from kairos_core.home import Home
from kairos_core.jobs import JobReports
from kairos_core.loops import Loop
from kairos_core.parts import Exporter
from kairos_core.readings import Reading
from kairos_core.settings.model import CurrentSettings
from kairos_core.settings.watches import with_jobs_watch
from kairos_core.settings.watches.base import Watch
from kairos_exporter.watchers.kinds import watchers_for
from kairos_exporter.watchers.notebook import Notebook
from kairos_exporter.watchers.post import Post
from kairos_exporter.watchers.reporting import watch_checks, watch_metrics
from kairos_exporter.watchers.watcher import Surroundings

if TYPE_CHECKING:
    from prometheus_client import Metric

# Job reports are files, found by one `stat`: this often, and less often before the first of them.
REPORT_POLL_SECONDS = 2
IDLE_POLL_SECONDS = 10
# Looks go one at a time while they are quick. After this long without progress, a thread is added.
PATIENCE_SECONDS = 0.2


class Watchers(Feature):
    def __init__(
        self, home: Home, settings: CurrentSettings, clock: Clock, exporter: Exporter
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._notebook = Notebook(home, clock)
        self._around = Surroundings(clock, self._notebook.gaps, exporter, JobReports(home))
        self._subscribers: list[Callable[[], None]] = []
        self._lock = threading.Lock()
        self._posts: dict[str, Post] = {}
        self._waiting: deque[Post] = deque()
        self._workers: list[threading.Thread] = []
        self._progress_at = float("-inf")
        self._report_stamp = self._around.reports.stamp()
        self._watches: Sequence[Watch] | None = None
        self.loops = (Loop("watchers", self.tick),)
        self._follow_settings()

    def wake(self) -> None:
        self.loops[0].wake()

    def subscribe(self, changed: Callable[[], None]) -> None:
        """`changed` is called when there are new readings, and must return at once."""
        self._subscribers.append(changed)

    def readings(self) -> Sequence[Reading]:
        return [reading for post in self._posts.values() for reading in post.readings]

    def checks(self) -> Iterable[Check]:
        return watch_checks(self._posts.values())

    def collect(self) -> Iterable["Metric"]:
        return watch_metrics(self._posts.values())

    @property
    def is_busy(self) -> bool:
        return bool(self._workers)

    def tick(self) -> float:
        self._around.gaps.notice()
        stamp = self._around.reports.stamp()
        has_reports, self._report_stamp = stamp != self._report_stamp, stamp
        self._follow_settings()
        now = self._clock.awake()
        with self._lock:
            for post in self._posts.values():
                if has_reports and post.watcher.FOLLOWS_REPORTS:
                    post.due = now
                if post.due <= now and not post.is_taken:
                    post.due, post.is_taken = float("inf"), True
                    self._waiting.append(post)
            if self._waiting and (not self._workers or now - self._progress_at >= PATIENCE_SECONDS):
                self._add_worker(now)
            pauses = [post.due - now for post in self._posts.values() if not post.is_taken]
            pauses += [PATIENCE_SECONDS] if self._waiting else []
        if self._notebook.is_due and not self._waiting:
            self._save()
        is_idle = stamp is None and not self._posts
        return min([*pauses, IDLE_POLL_SECONDS if is_idle else REPORT_POLL_SECONDS])

    def close(self) -> None:
        self._around.stopping.set()
        deadline = self._clock.awake() + 1
        for worker in list(self._workers):
            worker.join(max(0, deadline - self._clock.awake()))
        self._save()

    def _follow_settings(self) -> None:
        watches: Sequence[Watch] = self._settings().watches
        if self._report_stamp is not None:
            watches = with_jobs_watch(watches)
        if watches == self._watches:
            return
        posts: dict[str, Post] = {}
        for watch in watches:
            for kind in watchers_for(watch):
                for about in kind.subjects(watch):
                    key = json.dumps([watch.id, watch.type, about])
                    post = self._posts.get(key)
                    if post is None or post.watch != watch:
                        memory = post.memory if post else self._notebook.memories.pop(key, {})
                        post = Post(kind(watch, about, self._around, memory))
                    posts[key] = post
        with self._lock:
            self._watches, self._posts = watches, posts
            self._waiting = deque(post for post in self._waiting if post in posts.values())
        self._announce()

    def _add_worker(self, now: float) -> None:
        worker = threading.Thread(target=self._work, name="watcher", daemon=True)
        worker.start()
        self._workers.append(worker)
        self._progress_at = now

    def _work(self) -> None:
        while post := self._take_next():
            pause = post.look()
            with self._lock:
                # A report that came in during the look has made it due already.
                post.due = min(post.due, self._clock.awake() + pause)
                post.began, post.is_taken = None, False
            self._notebook.is_behind = True
            self._announce()
        self.wake()

    def _take_next(self) -> Post | None:
        with self._lock:
            if not self._waiting or self._around.stopping.is_set():
                self._workers.remove(threading.current_thread())
                return None
            post = self._waiting.popleft()
            post.began = self._progress_at = self._clock.awake()
            return post

    def _announce(self) -> None:
        if not self._around.stopping.is_set():
            for changed in self._subscribers:
                changed()

    def _save(self) -> None:
        self._notebook.save({key: post.memory for key, post in self._posts.items()})
