"""The exporter, when it runs as a process of its own."""

from collections.abc import Sequence

from kairos_core.client import Client
from kairos_core.errors import UnavailableError
from kairos_core.evidence import Command
from kairos_core.home import Home
from kairos_core.metrics import from_metrics
from kairos_core.sessions import Session
from kairos_core.snapshot import Snapshot
from kairos_core.wire import from_json

PREFIX = "/exporter/v1"
TIMEOUT_SECONDS = 10


class RemoteExporter:
    def __init__(self, home: Home) -> None:
        self._client = Client(home, "exporter", TIMEOUT_SECONDS)

    def snapshot(self) -> Snapshot:
        from prometheus_client.parser import text_string_to_metric_families

        text, _ = self._client.request("GET", "/metrics")
        try:
            return from_metrics(text_string_to_metric_families(text.decode()))
        except (ValueError, LookupError, TypeError) as error:
            raise UnavailableError(
                f"the exporter's metrics cannot be read ({error!r}); run one version of every part"
            ) from None

    def sessions(self) -> Sequence[Session]:
        return from_json(list[Session], self._client.get(f"{PREFIX}/sessions"))

    def commands(self, session: str) -> Sequence[Command]:
        return from_json(list[Command], self._client.get(f"{PREFIX}/commands", session=session))

    def owner(self, pid: int) -> str | None:
        owner: str | None = self._client.get(f"{PREFIX}/owner", pid=pid)
        return owner
