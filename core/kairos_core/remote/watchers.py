"""The exporter's watchers, from another process."""

from collections.abc import Sequence

from kairos_core.client import Client
from kairos_core.home import Home
from kairos_core.readings import Reading
from kairos_core.wire import from_json


class RemoteWatchers:
    def __init__(self, home: Home) -> None:
        self._client = Client(home, "exporter")

    def readings(self) -> Sequence[Reading]:
        return from_json(list[Reading], self._client.get("/exporter/v1/readings"))
