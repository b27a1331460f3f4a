"""`shell`: runs a command."""

from kairos_responder.workflows.results import Result
from kairos_responder.workflows.scope import Command
from kairos_responder.workflows.steps.base import Attempt, ProcessStep, preview
from kairos_responder.workflows.templates import Values


class Shell(ProcessStep):
    command: Command
    repeatable: bool = False

    def perform(self, attempt: Attempt) -> Result:
        timeout = self.timeout or attempt.context.settings().workflows.shell_timeout
        return self.run_shell(self.command, attempt, timeout)

    def describe(self, values: Values) -> str:
        return f"run: {preview(self.command.template, values)}"
