"""`agent-task`: gives a task to a named agent, or several tasks to several."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from pydantic import Field, model_validator

from kairos_core.settings.fields import Section, bad_key
from kairos_responder.workflows.agents import Cap, give_task, write_prompt
from kairos_responder.workflows.results import Result
from kairos_responder.workflows.scope import AgentName, Text, Variable
from kairos_responder.workflows.steps.base import Attempt, ProcessStep, preview
from kairos_responder.workflows.templates import Values


class Task(Section):
    agent: AgentName
    task: Text
    name: Variable | None = None
    save_as: Variable | None = None


class AgentTask(ProcessStep):
    agent: AgentName | None = None
    task: Text | None = None
    tasks: tuple[Task, ...] = Field((), max_length=100)
    parallel: bool = False
    max_parallel: int = Field(4, ge=1, le=32)
    repeatable: bool = False

    @model_validator(mode="after")
    def _one_or_several(self) -> Self:
        for key in ("agent", "task"):
            if self.tasks and getattr(self, key):
                raise bad_key(key, "with `tasks`, each task has its own; move it there")
            if not self.tasks and not getattr(self, key):
                raise bad_key(key, "this is required, unless there is a list of `tasks`")
        if len(self.parts()) < len(self.tasks):
            raise bad_key("tasks", "two tasks have one name; give each its own `name`")
        return self

    def perform(self, attempt: Attempt) -> Result:
        if not self.tasks:
            return self._give(attempt, self._only())

        def do(name: str, task: Task) -> Result:
            return attempt.do_part(name, task.save_as, lambda: self._give(attempt, task))

        named = self.parts()
        with ThreadPoolExecutor(self.max_parallel if self.parallel else 1, "task") as pool:
            results = dict(zip(named, pool.map(do, named, named.values()), strict=True))
        answers = {name: result.output for name, result in results.items() if not result.failure}
        failures = dict.fromkeys(result.failure for result in results.values() if result.failure)
        return Result(json.dumps(answers, ensure_ascii=False), "; ".join(failures))

    def describe(self, values: Values) -> str:
        tasks = self.tasks or [self._only()]
        asks = (f"ask {task.agent}: {preview(task.task, values)}" for task in tasks)
        return ("\nand at the same time " if self.parallel else "\nthen ").join(asks)

    def _only(self) -> Task:
        assert self.agent
        assert self.task
        return Task.model_construct(agent=self.agent, task=self.task)

    def parts(self) -> dict[str, Task]:
        """A task with no name has its agent's: `reviewer`, then `reviewer_2`."""
        named: dict[str, Task] = {}
        seen: Counter[str] = Counter()
        for task in self.tasks:
            seen[task.agent] += 1
            number = f"_{seen[task.agent]}" if seen[task.agent] > 1 else ""
            named[task.name or task.agent + number] = task
        return named

    def _give(self, attempt: Attempt, task: Task) -> Result:
        settings = attempt.context.settings().workflows
        return give_task(
            attempt.context,
            attempt.launcher,
            task.agent,
            write_prompt(task.task, attempt.values),
            cap=Cap("workflows.daily_agent_tasks", settings.daily_agent_tasks),
            timeout=self.timeout or settings.agent_timeout,
            limit=self.limit(attempt),
            folder=self.folder or attempt.folder,
        )
