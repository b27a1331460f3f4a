"""Running each collector so that its failure stops no other."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prometheus_client import Metric

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Outcome:
    seconds: float
    # Empty on success.
    failure: str


class Outcomes:
    def __init__(self) -> None:
        self.latest: dict[str, Outcome] = {}

    def failures(self) -> dict[str, str]:
        return {name: last.failure for name, last in list(self.latest.items()) if last.failure}

    def metrics(self) -> Iterator["Metric"]:
        from prometheus_client.core import GaugeMetricFamily

        success = GaugeMetricFamily(
            "kairos_collector_success", "1 if its last run succeeded.", labels=["collector"]
        )
        duration = GaugeMetricFamily(
            "kairos_collector_duration_seconds", "How long its last run took.", labels=["collector"]
        )
        for collector, outcome in list(self.latest.items()):
            success.add_metric([collector], not outcome.failure)
            duration.add_metric([collector], outcome.seconds)
        yield from (success, duration)

    @contextmanager
    def of(self, collector: str) -> Iterator[None]:
        began, failure = time.perf_counter(), ""
        try:
            yield
        except Exception as error:
            failure = str(error) or type(error).__name__
            if collector not in self.failures():
                expected = isinstance(error, OSError)
                log.warning("cannot measure %s: %s", collector, failure, exc_info=not expected)
        self.latest[collector] = Outcome(time.perf_counter() - began, failure)
