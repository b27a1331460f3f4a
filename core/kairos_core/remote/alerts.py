"""The responder, for rules that run in another process."""

from collections.abc import Sequence

from kairos_core.alerts import Alert
from kairos_core.client import Client
from kairos_core.home import Home

# With their evidence, this many stay far below the limit on a body.
BATCH = 50


class RemoteSink:
    def __init__(self, home: Home) -> None:
        self._client = Client(home, "responder")

    def receive(self, alerts: Sequence[Alert]) -> None:
        for start in range(0, len(alerts), BATCH):
            body = [alert.to_api_v2() for alert in alerts[start : start + BATCH]]
            self._client.send("POST", "/api/v2/alerts", body)
