"""The saved runs. The daemon and a command may both have them open."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from kairos_core.clock import Clock
from kairos_core.database import Database
from kairos_core.errors import NotFoundError
from kairos_responder.workflows.runs import Run, RunDetail, RunState, StepRecord, StepState, Trigger
from kairos_responder.workflows.templates import whole
from kairos_responder.workflows.totals import RUNS, Totals

_SELECT_RUNS = (
    "SELECT id, workflow, trigger, episode, state, reason, created_at, started_at, ended_at,"
    " wake_at, json_extract(alert, '$.title') AS title,"
    " (SELECT sum(cost) FROM run_steps WHERE run = runs.id) AS cost FROM runs"
)
_STEP_COLUMNS = [field.name for field in fields(StepRecord)]
_SAVE_STEP = (
    f"INSERT INTO run_steps (run, {', '.join(_STEP_COLUMNS)})"
    f" VALUES (:run, {', '.join(f':{name}' for name in _STEP_COLUMNS)})"
    " ON CONFLICT (run, path) DO UPDATE"
    f" SET {', '.join(f'{name} = excluded.{name}' for name in _STEP_COLUMNS)}"
)


@dataclass(frozen=True)
class Due:
    run: int
    workflow: str


class RunStore:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def get(self, run: int) -> Run:
        for row in self._database.query(f"{_SELECT_RUNS} WHERE id = ?", (run,)):
            return _run(row)
        raise NotFoundError(f"there is no run {run}; `kairos workflow runs` lists them")

    def detail(self, run: int) -> RunDetail:
        found = self.get(run)
        rows = self._database.query("SELECT * FROM run_steps WHERE run = ? ORDER BY rowid", (run,))
        alert = json.loads(self._column(run, "alert"))
        return RunDetail(**vars(found), alert=alert, steps=[_step(row) for row in rows])

    def definition(self, run: int) -> Any:
        return json.loads(self._column(run, "definition"))

    def epoch(self, run: int) -> int:
        return int(self._column(run, "epoch"))

    def due(self) -> list[Due]:
        rows = self._database.query(
            "SELECT id, workflow FROM runs WHERE wake_at <= ? ORDER BY wake_at",
            (self._clock.now(),),
        )
        return [Due(*row) for row in rows]

    def next_wake(self, after: float) -> float:
        ((moment,),) = self._database.query(
            "SELECT min(wake_at) FROM runs WHERE wake_at > ?", (after,)
        )
        return float(moment or "inf")

    def in_turn(self, workflow: str) -> int | None:
        rows = self._database.query(
            "SELECT id FROM runs WHERE workflow = ? AND wake_at IS NOT NULL", (workflow,)
        )
        return rows[0]["id"] if rows else None

    def queued(self, workflow: str) -> int:
        ((count,),) = self._database.query(
            "SELECT count(*) FROM runs WHERE workflow = ? AND state = 'queued'", (workflow,)
        )
        return int(count)

    def started_by(self, episode: int) -> set[str]:
        rows = self._database.query("SELECT workflow FROM runs WHERE episode = ?", (episode,))
        return {row["workflow"] for row in rows}

    def add(
        self,
        workflow: str,
        definition: Any,
        trigger: Trigger,
        alert: Mapping[str, str] = {},
        episode: int | None = None,
    ) -> int:
        with self._database.transaction() as connection:
            texts = (whole(json.dumps(alert, ensure_ascii=False)), json.dumps(definition))
            added = connection.execute(
                "INSERT INTO runs (workflow, trigger, episode, state, created_at, alert,"
                " definition) VALUES (?, ?, ?, 'queued', ?, ?, ?)",
                (workflow, trigger, episode, self._clock.now(), *texts),
            )
            self.give_turn(workflow)
        return added.lastrowid or 0

    def change(self, run: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        with self._database.transaction() as connection:
            connection.execute(
                f"UPDATE runs SET {assignments} WHERE id = ?", (*columns.values(), run)
            )

    def save_step(self, run: int, step: StepRecord) -> None:
        with self._database.transaction() as connection:
            connection.execute(_SAVE_STEP, vars(step) | {"run": run})

    def end(self, run: Run, state: RunState, reason: str) -> None:
        with self._database.transaction():
            now = self._clock.now()
            self.change(run.id, state=state, reason=reason, ended_at=now, wake_at=None)
            self.interrupt_steps(run.id)
            Totals(self._database, self._clock).add(RUNS, run.workflow, state)
            self.give_turn(run.workflow)

    def interrupt_steps(self, run: int) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE run_steps SET state = 'interrupted', ended_at = ?"
                " WHERE run = ? AND state IN ('running', 'waiting')",
                (self._clock.now(), run),
            )

    def give_turn(self, workflow: str) -> None:
        """To the oldest queued run, unless another run has it."""
        with self._database.transaction() as connection:
            if self.in_turn(workflow) is None:
                connection.execute(
                    "UPDATE runs SET state = 'running', wake_at = ? WHERE id ="
                    " (SELECT min(id) FROM runs WHERE workflow = ? AND state = 'queued')",
                    (self._clock.now(), workflow),
                )

    def prune(self, keep_for: float, keep_runs: int) -> None:
        oldest = self._clock.now() - keep_for
        with self._database.transaction() as connection:
            # A run stays while its alert fires, because it is the record that the alert had one.
            connection.execute(
                "DELETE FROM runs WHERE id IN (SELECT id FROM (SELECT id, ended_at, row_number()"
                " OVER (PARTITION BY workflow ORDER BY ended_at DESC, id DESC) AS age FROM runs"
                " WHERE ended_at IS NOT NULL) WHERE ended_at < ? OR age > ?) AND NOT EXISTS"
                " (SELECT 1 FROM episodes WHERE id = runs.episode AND ended_at IS NULL)",
                (oldest, keep_runs),
            )
            connection.execute("DELETE FROM run_steps WHERE run NOT IN (SELECT id FROM runs)")
            connection.execute("DELETE FROM workflow_totals WHERE changed_at < ?", (oldest,))

    def list(
        self,
        workflow: str | None = None,
        state: RunState | None = None,
        limit: int = 200,
        offset: int = 0,
    ) -> list[Run]:
        """Newest first."""
        rows = self._database.query(
            f"{_SELECT_RUNS} WHERE workflow = coalesce(?, workflow) AND state = coalesce(?, state)"
            " ORDER BY id DESC LIMIT ? OFFSET ?",
            (workflow, state, limit, offset),
        )
        return [_run(row) for row in rows]

    def _column(self, run: int, name: str) -> Any:
        return self._database.query(f"SELECT {name} FROM runs WHERE id = ?", (run,))[0][0]


def _run(row: sqlite3.Row) -> Run:
    return replace(Run(**row), trigger=Trigger(row["trigger"]), state=RunState(row["state"]))


def _step(row: sqlite3.Row) -> StepRecord:
    saved = StepRecord(**{name: row[name] for name in _STEP_COLUMNS})
    return replace(saved, state=StepState(saved.state), truncated=bool(saved.truncated))
