"""What the exporter's watchers found, for the rules to judge and the pages to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from kairos_core.alerts import Severity


@dataclass(frozen=True)
class Finding:
    """The words of one type of alert, should a condition hold."""

    title: str
    description: str = ""
    advice: str = ""
    # Further annotations, for workflows to test.
    fields: Mapping[str, str] = field(default_factory=dict)
    # In place of the type's, where the circumstances make it worse.
    severity: Severity | None = None
    # Too early to say, as while files are being edited: an alert may go on or end, but not begin.
    premature: bool = False


@dataclass(frozen=True)
class Reading:
    watch: str
    # The labels that tell it from the watch's other readings: `path`, or `job` and `scheduler`.
    about: Mapping[str, str]
    # None before the first look.
    time: float | None = None
    # By the names that `alert_on` uses. One that is left out is unknown, never zero.
    values: Mapping[str, float | str] = field(default_factory=dict)
    # By alert type.
    findings: Mapping[str, Finding] = field(default_factory=dict)
    # The state in a few words, good or bad.
    summary: str = ""
    # Something that is not watched though the user may think it is, with the mend.
    caveat: str = ""
    # Why the look failed, wholly or in part, with the mend.
    failure: str = ""
    # Such as a network fault or a rate limit.
    failure_may_pass: bool = False
    # Failed looks in a row.
    failures: int = 0
    # For a job: when its latest failed runs began.
    failed_at: tuple[float, ...] = ()

    @property
    def subject(self) -> str:
        return "/".join(self.about.values())


class WatchSource(Protocol):
    def readings(self) -> Sequence[Reading]:
        """The latest of every watch. Cheap; raises `UnavailableError` if the exporter is away."""
