"""What the rules know, for the pages, `top` and `explain`.

Levels are cores, bytes held, or bytes a second. None is unknown, never zero.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from kairos_core.resources import Resource

MAX_CHART_POINTS = 500


class RuleState(StrEnum):
    FIRING = "firing"
    CLEAR = "clear"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Standing:
    """One session's use of one resource, beside what is normal for it."""

    session: str
    resource: Resource
    usual: float | None
    # The lowest level that, kept up for an hour, is unusual; during an alert, the one broken.
    threshold: float
    # An alert about it is open.
    unusual: bool
    # The last hour, oldest first.
    sparkline: tuple[float | None, ...]


@dataclass(frozen=True)
class Recorded:
    session: str
    name: str
    last_seen: float


@dataclass(frozen=True)
class Outlook:
    """Where a mount, or the memory, is heading at the last hour's pace."""

    resource: Resource
    # Empty for the memory, which has no floor.
    mount: str
    # Bytes a second; negative while space comes back.
    fall_rate: float | None
    # None unless it is falling.
    seconds_left: float | None
    floor: float | None


@dataclass(frozen=True)
class Chart:
    # Unix seconds at the end of each point's interval, evenly spaced, oldest first.
    times: tuple[float, ...]
    values: tuple[float | None, ...]
    # As they stand now.
    usual: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Explanation:
    """Why one rule does or does not fire."""

    rule: str
    resource: Resource
    state: RuleState
    sentence: str
    window: float | None = None
    value: float | None = None
    usual: float | None = None
    threshold: float | None = None


class Insight(Protocol):
    """Every call raises `UnavailableError` when the rules cannot be reached."""

    def standings(self) -> Sequence[Standing]:
        """Every present session's four resources. Worked out at most once a step."""

    def recorded(self) -> Sequence[Recorded]:
        """Every session with history, ended ones too, the last seen first."""

    def outlooks(self) -> Sequence[Outlook]: ...

    def chart(self, resource: Resource, span: float, session: str = "", points: int = 120) -> Chart:
        """The last `span` seconds of a session's use or, with no session, the machine's.

        The machine's memory is all that is in use; its other figures add up the sessions and the
        largest applications. Raises `NotFoundError` for an id with no history.
        """

    def free_space(self, span: float, points: int = 120) -> Mapping[str, Chart]:
        """Free bytes by mount, with the mount's floor as the threshold."""

    def explain(self, session: str) -> Sequence[Explanation]:
        """Raises `NotFoundError` for an id with no history."""
