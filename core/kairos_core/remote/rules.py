"""What the rules know, from another process."""

from collections.abc import Mapping, Sequence

from kairos_core.client import Client
from kairos_core.home import Home
from kairos_core.insight import Chart, Explanation, Outlook, Recorded, Standing
from kairos_core.resources import Resource
from kairos_core.wire import from_json


class RemoteRules:
    def __init__(self, home: Home) -> None:
        self._client = Client(home, "rules")

    def standings(self) -> Sequence[Standing]:
        return from_json(list[Standing], self._client.get("/rules/v1/standings"))

    def recorded(self) -> Sequence[Recorded]:
        return from_json(list[Recorded], self._client.get("/rules/v1/recorded"))

    def outlooks(self) -> Sequence[Outlook]:
        return from_json(list[Outlook], self._client.get("/rules/v1/outlooks"))

    def chart(self, resource: Resource, span: float, session: str = "", points: int = 120) -> Chart:
        query = {"resource": resource, "span": span, "session": session, "points": points}
        return from_json(Chart, self._client.get("/rules/v1/chart", **query))

    def free_space(self, span: float, points: int = 120) -> Mapping[str, Chart]:
        found = self._client.get("/rules/v1/free-space", span=span, points=points)
        return from_json(dict[str, Chart], found)

    def explain(self, session: str) -> Sequence[Explanation]:
        return from_json(list[Explanation], self._client.get("/rules/v1/explain", session=session))
