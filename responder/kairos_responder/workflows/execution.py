"""Taking one run as far as it can go: to its end, or to its next wait.

It walks the steps from the top each time and passes those on record as done, so going on after a
wait, a crash and `resume` are all the same thing.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from kairos_core.alerts import Severity
from kairos_core.errors import KairosError
from kairos_core.expressions import ExpressionError
from kairos_responder.context import Context
from kairos_responder.notices import Notice, Teller
from kairos_responder.workflows.definition import Definition, kept_definition
from kairos_responder.workflows.processes import Launcher, end_processes
from kairos_responder.workflows.results import Pause, Result
from kairos_responder.workflows.runs import RunState, StepRecord, StepState, Trigger
from kairos_responder.workflows.steps.base import Attempt, Step
from kairos_responder.workflows.store import RunStore

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")


class _WithdrawnError(Exception):
    """The run was cancelled, or Kairos is stopping: nothing more may be saved or started."""


class Execution:
    """Its maker holds the workflow's lock."""

    _definition: Definition

    def __init__(
        self, context: Context, teller: Teller, run: int, stopping: threading.Event
    ) -> None:
        self._context = context
        self._teller = teller
        self._stopping = stopping
        self._store = RunStore(context.database, context.clock)
        with context.database.transaction():
            self._run = self._store.detail(run)
            self._epoch = self._store.epoch(run)
        self._records = {record.path: record for record in self._run.steps}
        self._values: dict[str, object] = {"run": {"id": run, "workflow": self._run.workflow}}
        self._launcher = Launcher(context.database, str(run), stopping, self._saving)

    def advance(self) -> None:
        wake_at = self._run.wake_at
        if wake_at is None or wake_at > self._context.clock.now():
            return
        end_processes(self._context.database, self._launcher.owner)
        try:
            self._advance()
        except _WithdrawnError:
            log.info("run %d of %s stops where it is", self._run.id, self._run.workflow)

    def _advance(self) -> None:
        if self._run.started_at is None and not self._alert_is_firing():
            self._end(RunState.CANCELLED, "its alert ended before its turn came")
            return
        try:
            self._definition = kept_definition(self._store.definition(self._run.id))
        except KairosError as error:
            self._end(RunState.FAILED, str(error), tell=True)
            return
        with self._saving():
            started_at = self._run.started_at or self._context.clock.now()
            self._store.change(
                self._run.id, state=RunState.RUNNING, reason="", started_at=started_at
            )
        if self._walk(self._definition.steps, ""):
            passed = [r.label for r in self._records.values() if r.state is StepState.PASSED_OVER]
            reason = f"went on after a failure of {', '.join(passed)}" if passed else ""
            self._end(RunState.SUCCEEDED, reason)

    def _walk(self, steps: Sequence[Step], prefix: str) -> bool:
        """Whether all of them are done. If not, the run has ended or waits."""
        for number, step in enumerate(steps, 1):
            path = f"{prefix}{number}"
            record = self._records.get(path) or self._new_record(path, step, step.save_as)
            if not record.is_done and not (record := self._try(step, record)).is_done:
                return False
            self._take_values(step, record)
            chosen = step.branches().get(record.output, ())
            if chosen and not self._walk(chosen, f"{path}.{record.output}."):
                return False
        return True

    def _try(self, step: Step, record: StepRecord) -> StepRecord:
        if record.attempts and record.state is StepState.RUNNING and not step.repeatable:
            reason = f"{record.label} was cut off when Kairos stopped, and is not repeatable"
            self._end(RunState.INTERRUPTED, reason, tell=True)
            return record
        record = self._begin(step, record)
        self._values["alert"] = {"firing": self._alert_is_firing(), **self._run.alert}
        attempt = Attempt(
            context=self._context,
            teller=self._teller,
            launcher=self._launcher,
            run=self._run,
            path=record.path,
            values=self._values,
            folder=self._definition.folder,
            waited=record.waited,
            do_part=partial(self._do_part, step, record.path),
        )
        outcome = _outcome(lambda: step.perform(attempt))
        if isinstance(outcome, Pause):
            waiting = replace(record, state=StepState.WAITING, waited=outcome.waited)
            return self._pause(waiting, outcome.seconds, outcome.reason)
        record = record.ended(outcome, self._context.clock.now())
        return self._after_failure(step, record) if outcome.failure else self._save(record)

    def _do_part(
        self, step: Step, within: str, name: str, save_as: str | None, do: Callable[[], Result]
    ) -> Result:
        path = f"{within}.{name}"
        record = self._records.get(path) or self._new_record(path, step, save_as)
        if record.is_done:
            return Result(record.output)
        record = self._begin(step, record)
        result = _outcome(do)
        self._save(record.ended(result, self._context.clock.now()))
        return result

    def _after_failure(self, step: Step, record: StepRecord) -> StepRecord:
        policy = self._definition.error_policy.overridden_by(step.error_policy)
        remedy = policy.remedy(record.failures, attended=self._run.trigger is Trigger.HAND)
        if remedy == "continue":
            return self._save(replace(record, state=StepState.PASSED_OVER))
        if remedy == "retry":
            retry = f"retry {record.failures} of {policy.max_retries} is next: {record.failure}"
            return self._pause(record, policy.retry_delay, retry)
        times = f" ({record.failures} tries)" if record.failures > 1 else ""
        with self._saving():
            self._save(record)
            reason = f"{record.label}: {record.failure}{times}"
            self._end(RunState.FAILED, reason, tell=remedy == "notify")
        return record

    def _new_record(self, path: str, step: Step, save_as: str | None) -> StepRecord:
        now = self._context.clock.now()
        return StepRecord(
            path=path, kind=step.kind, name=step.name, save_as=save_as, started_at=now
        )

    def _begin(self, step: Step, record: StepRecord) -> StepRecord:
        attempts = record.attempts + (record.waited is None)
        begun = replace(
            record, state=StepState.RUNNING, attempts=attempts, ended_at=None, failure=""
        )
        # Not even a power cut may hide that such a step began.
        with self._saving(durable=not step.repeatable):
            return self._save(begun)

    def _pause(self, record: StepRecord, seconds: float, why: str) -> StepRecord:
        wake_at, reason = self._context.clock.now() + seconds, f"{record.label}: {why}"
        with self._saving():
            self._store.change(self._run.id, state=RunState.WAITING, wake_at=wake_at, reason=reason)
            return self._save(record)

    def _save(self, record: StepRecord) -> StepRecord:
        with self._saving():
            self._store.save_step(self._run.id, record)
            self._records[record.path] = record
        return record

    def _take_values(self, step: Step, record: StepRecord) -> None:
        parts = (self._records.get(f"{record.path}.{name}") for name in step.parts())
        for saved in (*parts, record):
            if saved and saved.save_as and saved.is_done:
                self._values[saved.save_as] = saved.output
        if step.sets_last:
            ok = record.state is StepState.SUCCEEDED
            self._values["last"] = {
                "ok": ok,
                "exit_status": record.exit_status,
                "errors": record.errors,
            }

    def _alert_is_firing(self) -> bool:
        if self._run.episode is None:
            return True
        episode = self._context.episodes.get(self._run.episode)
        return episode is not None and episode.ended_at is None

    def _end(self, state: RunState, reason: str, *, tell: bool = False) -> None:
        run = self._run
        with self._saving():
            self._store.end(run, state, reason)
            if tell:
                self._teller.tell(self._notice(state, reason))
        log.info("run %d of %s %s%s", run.id, run.workflow, state, reason and f": {reason}")

    def _notice(self, state: RunState, reason: str) -> Notice:
        run = self._run
        attempts = sum(record.attempts for record in self._records.values())
        about = f" It was started by: {run.title}." if run.title else ""
        return Notice(
            title=f"Workflow {run.workflow} {state}",
            body=f"{reason[:1].upper()}{reason[1:]}.{about} See `kairos workflow show {run.id}`,"
            f" and go on with `kairos workflow resume {run.id}`.",
            severity=Severity.CRITICAL if run.severity is Severity.CRITICAL else Severity.HIGH,
            key=f"run:{run.id}:{state}:{attempts}",
            page=run.page,
        )

    @contextmanager
    def _saving(self, *, durable: bool = False) -> Iterator[None]:
        with self._context.database.transaction(durable=durable):
            if self._stopping.is_set() or self._store.epoch(self._run.id) != self._epoch:
                raise _WithdrawnError
            yield


def _outcome(do: Callable[[], Outcome]) -> Outcome | Result:
    try:
        return do()
    except (KairosError, ExpressionError) as error:
        return Result(failure=str(error))
    except _WithdrawnError:
        raise
    except Exception as error:
        # Left to escape, it would make a repeatable step run again for ever.
        log.exception("a step failed unexpectedly")
        return Result(failure=f"Kairos could not do it ({type(error).__name__}); see its log")
