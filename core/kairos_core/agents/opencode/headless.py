"""`opencode run`, which prints a line for each event."""

import json
import subprocess
from typing import ClassVar

from kairos_core.agents.headless import Answer, Headless, events

VERSION_SECONDS = 60

_DENIED = dict.fromkeys(["bash", "edit", "execute", "task"], "deny")


class OpenCodeHeadless(Headless):
    program = "opencode"
    flags = ("run", "--format", "json")
    cautious = ("--agent", "plan")
    # Plan mode only asks the model not to run commands that change things.
    cautious_variables: ClassVar = {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"agent": {"plan": {"permission": _DENIED}}})
    }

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
