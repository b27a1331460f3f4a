"""What a watcher is: something that looks at one subject of one watch."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from kairos_core.clock import Clock
from kairos_core.errors import KairosError
from kairos_core.excerpts import excerpt
from kairos_core.jobs import JobReports
from kairos_core.parts import Exporter
from kairos_core.readings import Reading
from kairos_core.settings.watches.base import PathWatch, Watch
from kairos_core.subprocesses import Finished, run_command
from kairos_core.text import printable
from kairos_exporter.watchers.gaps import Gaps

MAX_OUTPUT_BYTES = 64_000
NAMES_SHOWN = 5
# The shell's statuses for a program that cannot be executed or found.
_COULD_NOT_RUN = (126, 127)

W = TypeVar("W", bound=Watch)


@dataclass(frozen=True)
class Surroundings:
    clock: Clock
    gaps: Gaps
    exporter: Exporter
    reports: JobReports
    stopping: threading.Event = field(default_factory=threading.Event)
    # For what watchers of one type have in common, such as a client with a rate limit.
    shared: dict[object, Any] = field(default_factory=dict)


class Watcher(ABC, Generic[W]):
    # Whether it looks again as soon as a job reports.
    FOLLOWS_REPORTS: ClassVar[bool] = False

    def __init__(
        self, watch: W, about: Mapping[str, str], around: Surroundings, memory: dict[str, Any]
    ) -> None:
        self.watch = watch
        self.about = about
        self.around = around
        # Whatever is put here, as JSON values, outlasts a restart and an edit of the settings.
        self.memory = memory
        # Set by a look that wants the next one after `retry_interval`.
        self.is_unsure = False

    @classmethod
    def subjects(cls, watch: W) -> Iterable[Mapping[str, str]]:
        """The labels of each subject, which gets a watcher of its own."""
        if isinstance(watch, PathWatch):
            return [{"path": str(path)} for path in watch.all_paths]
        return [{}]

    @abstractmethod
    def look(self) -> Sequence[Reading]:
        """Raises `UnavailableError` for a fault that may pass, else `KairosError` or `OSError`."""

    @property
    def path(self) -> Path:
        return Path(self.about["path"])

    @property
    def name(self) -> str:
        """For a title: the watch's id, and which of its paths if it has several."""
        several = isinstance(self.watch, PathWatch) and len(self.watch.all_paths) > 1
        return f"{self.watch.id} ({self.path.name})" if several else self.watch.id

    def reading(self, **fields: Any) -> Reading:
        return replace(Reading(self.watch.id, self.about, self.around.clock.now()), **fields)

    def run(self, command: str | Sequence[str], **options: Any) -> Finished:
        """A command that hangs or is missing has given no verdict, and raises."""
        options.setdefault("limit", MAX_OUTPUT_BYTES)
        timeout, stopping = self.watch.timeout, self.around.stopping
        finished = run_command(command, timeout=timeout, keep_end=True, cancel=stopping, **options)
        if finished.timed_out or finished.cancelled:
            raise KairosError(f"the command {finished.ending}; mend it, or raise `timeout`")
        if finished.status in _COULD_NOT_RUN:
            raise KairosError(
                f"the command cannot run: {excerpt(finished.errors or finished.output)}"
            )
        return finished


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(printable(name, 120) for name in names[:NAMES_SHOWN])
    return shown + (f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else "")
