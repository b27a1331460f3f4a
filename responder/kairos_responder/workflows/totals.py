"""Counters that outlast restarts and the pruning of runs."""

import json
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily

from kairos_core.clock import Clock
from kairos_core.database import Database

RUNS = "kairos_workflow_runs"
TASKS = "kairos_agent_tasks"
COST = "kairos_agent_cost_dollars"

_METRICS = {
    RUNS: ("Workflow runs that have ended.", ["workflow", "outcome"]),
    TASKS: ("Tasks that workflows and triage gave to an agent.", ["agent", "outcome"]),
    COST: ("What an agent's tasks have cost, where its tool reports it.", ["agent"]),
}


class Totals:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def add(self, metric: str, *labels: str, amount: float = 1) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO workflow_totals VALUES (?, ?, ?, ?) ON CONFLICT (metric, labels)"
                " DO UPDATE SET total = total + excluded.total, changed_at = excluded.changed_at",
                (metric, json.dumps(labels), amount, self._clock.now()),
            )

    def collect(self) -> Iterator[CounterMetricFamily]:
        families = {
            name: CounterMetricFamily(name, text, labels=labels)
            for name, (text, labels) in _METRICS.items()
        }
        for row in self._database.query("SELECT * FROM workflow_totals"):
            families[row["metric"]].add_metric(json.loads(row["labels"]), row["total"])
        return (family for family in families.values() if family.samples)
