"""The shape of everything that the daemon runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from kairos_core.loops import Loop

if TYPE_CHECKING:
    from prometheus_client import Metric


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Check:
    """A line of `kairos doctor`."""

    area: str
    subject: str
    status: Status
    finding: str
    mend: str = ""


class Feature:
    """Its loops are started and watched; its checks reach `doctor`, its metrics `/metrics`."""

    loops: Sequence[Loop] = ()

    def checks(self) -> Iterable[Check]:
        return ()

    def collect(self) -> Iterable["Metric"]:
        return ()

    def close(self) -> None:
        """Called once at a clean shutdown, after the loops have stopped."""
