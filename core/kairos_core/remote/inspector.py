"""The exporter's inspector, from another process."""

from collections.abc import Sequence

from kairos_core.client import Client
from kairos_core.evidence import Evidence
from kairos_core.growth import Growth
from kairos_core.home import Home
from kairos_core.leftovers import Leftover
from kairos_core.resources import Resource
from kairos_core.signals import Target
from kairos_core.wire import from_json


class RemoteInspector:
    def __init__(self, home: Home) -> None:
        self._client = Client(home, "exporter")

    def evidence(self, resource: Resource, session: str = "", mount: str = "") -> Evidence:
        query = {"resource": resource, "session": session, "mount": mount}
        return from_json(Evidence, self._client.get("/exporter/v1/evidence", **query))

    def leftovers(self, patience: float = 1, max_age: float = 60) -> Sequence[Leftover]:
        found = self._client.get("/exporter/v1/leftovers", patience=patience, max_age=max_age)
        return from_json(list[Leftover], found)

    def targets(self, session: str = "") -> Sequence[Target]:
        return from_json(list[Target], self._client.get("/exporter/v1/targets", session=session))

    def growth(self, resource: Resource, mount: str = "") -> Growth:
        found = self._client.get("/exporter/v1/growth", resource=resource, mount=mount)
        return from_json(Growth, found)
