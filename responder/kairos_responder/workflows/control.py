"""What a person does to runs, through the API or, while the daemon is stopped, directly."""

from collections.abc import Mapping

from kairos_core.errors import RefusedError
from kairos_responder.context import Context
from kairos_responder.workflows.advancing import is_cut_off
from kairos_responder.workflows.library import Library
from kairos_responder.workflows.processes import end_processes
from kairos_responder.workflows.runs import Run, RunState, Trigger
from kairos_responder.workflows.store import RunStore


class Control:
    def __init__(self, context: Context, library: Library) -> None:
        self._context = context
        self._library = library
        self._store = RunStore(context.database, context.clock)

    def start(self, name: str, alert: Mapping[str, str]) -> Run:
        """Whatever its trigger and condition. `alert` is only ever values."""
        workflow = self._library.current().find(name)
        with self._context.database.transaction():
            self._require_turn(workflow.name)
            run = self._store.add(workflow.name, workflow.written, Trigger.HAND, alert)
            return self._store.get(run)

    def resume(self, number: int) -> Run:
        """The step that failed or was cut off runs again, with all of its retries."""
        with self._context.database.transaction() as connection:
            run = self._store.get(number)
            if run.state is RunState.SUCCEEDED:
                raise RefusedError(f"run {number} succeeded; nothing is left to do")
            if run.ended_at is None:
                if is_cut_off(self._context, number):
                    self._store.interrupt_steps(number)
                return run
            self._require_turn(run.workflow)
            connection.execute(
                "UPDATE run_steps SET failures = 0, waited = NULL WHERE run = ?", (number,)
            )
            started_at = run.started_at or self._context.clock.now()
            self._store.change(
                number, state=RunState.QUEUED, reason="", started_at=started_at, ended_at=None
            )
            self._store.give_turn(run.workflow)
            return self._store.get(number)

    def cancel(self, number: int) -> Run:
        with self._context.database.transaction():
            run = self._store.get(number)
            if run.ended_at is not None:
                raise RefusedError(f"run {number} has already ended ({run.state})")
            self._store.change(number, epoch=self._store.epoch(number) + 1)
            self._store.end(run, RunState.CANCELLED, "cancelled by hand")
            # Before the commit, so that no crash leaves them going with nobody to end them.
            end_processes(self._context.database, str(number))
            return self._store.get(number)

    def _require_turn(self, workflow: str) -> None:
        if self._context.observe:
            raise RefusedError("Kairos is only observing, so it runs nothing; try --dry-run")
        if (other := self._store.in_turn(workflow)) is not None:
            raise RefusedError(
                f"run {other} of {workflow} has not ended; follow it with `kairos workflow resume"
                f" {other}`, or end it with `kairos workflow cancel {other}`"
            )
