"""Keeps the databases' reserves up, brings them back to disk, and says when they are not there."""

from collections.abc import Iterator, Sequence

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.database import Database
from kairos_core.database_file import damaged_copies
from kairos_core.features import Check, Feature, Status
from kairos_core.loops import Loop
from kairos_core.units import MINUTE

RETRY_SECONDS = 5


class DatabaseUpkeep(Feature):
    def __init__(self, databases: Sequence[Database]) -> None:
        self._databases = databases
        self.loops = (Loop("databases", self.tick),)
        for database in databases:
            database.on_trouble = self.loops[0].wake

    def tick(self) -> float:
        for database in self._databases:
            database.maintain()
        return RETRY_SECONDS if any(d.failure for d in self._databases) else MINUTE

    def checks(self) -> Iterator[Check]:
        for database in self._databases:
            if (path := database.path) is None:
                continue
            if database.failure:
                finding = (
                    f"degraded: in memory only ({database.failure}); a restart loses what is new"
                )
                mend = f"free some space in {path.parent}; it is written back by itself"
                yield Check("Storage", path.name, Status.PROBLEM, finding, mend)
            else:
                yield Check("Storage", path.name, Status.OK, f"in {path.parent}")
            for kept in damaged_copies(path):
                mend = f"delete {kept} once you are sure that you need nothing from it"
                yield Check("Storage", path.name, Status.WARNING, "was damaged and set aside", mend)

    def collect(self) -> Iterator[Metric]:
        degraded = GaugeMetricFamily(
            "kairos_database_degraded",
            "1 while a database cannot be written and is held in memory.",
            labels=["database"],
        )
        for database in self._databases:
            if database.path:
                degraded.add_metric([database.path.stem], database.failure is not None)
        yield degraded

    def close(self) -> None:
        for database in self._databases:
            database.close()
