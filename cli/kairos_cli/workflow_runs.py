"""The runs as `kairos workflow` reaches them: through the daemon, which owns them if it is up."""

from collections.abc import Mapping
from typing import Any, Protocol

from kairos_core.client import Client
from kairos_core.home import Home
from kairos_core.running import find_running

# As the API gives it.
Run = dict[str, Any]


class Runs(Protocol):
    def latest(self, workflow: str | None, limit: int) -> list[Run]: ...

    def show(self, run: int) -> Run: ...

    def start(self, workflow: str, alert: Mapping[str, str]) -> Run: ...

    def resume(self, run: int) -> Run: ...

    def cancel(self, run: int) -> Run: ...

    def tend(self, run: Run) -> None:
        """Called again and again by whoever waits for the run, and once after its end."""


def open_runs(home: Home) -> Runs:
    if find_running(home):
        return DaemonRuns(Client(home))
    from kairos_cli.workflow_foreground import ForegroundRuns

    return ForegroundRuns(home)


class DaemonRuns:
    def __init__(self, client: Client) -> None:
        self._client = client

    def latest(self, workflow: str | None, limit: int) -> list[Run]:
        return list(self._client.get("/api/v1/runs", workflow=workflow, limit=limit))

    def show(self, run: int) -> Run:
        return Run(self._client.get(f"/api/v1/runs/{run}"))

    def start(self, workflow: str, alert: Mapping[str, str]) -> Run:
        return self._post("", {"workflow": workflow, "alert": alert})

    def resume(self, run: int) -> Run:
        return self._post(f"/{run}/resume")

    def cancel(self, run: int) -> Run:
        return self._post(f"/{run}/cancel")

    def tend(self, run: Run) -> None:
        """The daemon does that."""

    def _post(self, path: str, body: object = None) -> Run:
        return Run(self._client.send("POST", f"/api/v1/runs{path}", body))
