"""`opencode run`, which prints a line for each event."""

import subprocess

from kairos_core.agents.headless import Answer, Headless, events

VERSION_SECONDS = 60


class OpenCodeHeadless(Headless):
    program = "opencode"
    flags = ("run", "--format", "json")
    cautious = ("--agent", "plan")

    def command(self, program: str) -> list[str]:
        # Version 2 would hand the task to its shared service, out of a timeout's reach. Version 1
        # has no service and refuses the flag.
        version = subprocess.run(
            [program, "--version"], capture_output=True, timeout=VERSION_SECONDS
        ).stdout
        return super().command(program) + ([] if version.startswith(b"1.") else ["--standalone"])

    def read(self, output: str) -> Answer:
        costs = [event["part"].get("cost", 0) for event in events(output, "step_finish")]
        cost = sum(costs) if costs else None
        for failure in events(output, "error"):
            error = failure["error"]
            return Answer(str(error.get("data", error).get("message", error)), cost, failed=True)
        *_, last = events(output, "text")
        return Answer(last["part"]["text"], cost)
