"""API v2 and the webhooks of Alertmanager and Grafana, turned into the one alert type."""

from datetime import datetime
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    RootModel,
    Strict,
    ValidationError,
)

from kairos_core.alerts import Alert
from kairos_core.errors import BadInputError
from kairos_core.settings.fields import at_most
from kairos_core.text import printable

MAX_ALERTS = 20_000
MAX_PAIRS = 128
# The year 2242. Later times stand for "never", and overflow date arithmetic.
LATEST_TIME = 2.0**33

_Name = Annotated[str, Field(min_length=1, max_length=256)]
_Label = Annotated[str, Field(max_length=4096)]
_Annotation = Annotated[str, Field(max_length=2**18)]
_Time = Annotated[AwareDatetime, Strict()]
_Status = Literal["firing", "resolved"]
_Body = TypeVar("_Body", bound=BaseModel)


class PostedAlert(BaseModel):
    model_config = ConfigDict(defer_build=True)

    labels: Annotated[dict[_Name, _Label], Field(min_length=1), at_most(MAX_PAIRS)]
    annotations: Annotated[dict[_Name, _Annotation], at_most(MAX_PAIRS)] | None = None
    starts_at: _Time | None = Field(None, alias="startsAt")
    ends_at: _Time | None = Field(None, alias="endsAt")
    url: str | None = Field(None, alias="generatorURL", max_length=2**16)
    status: _Status | None = None


class PostedAlerts(RootModel[list[PostedAlert]]):
    model_config = ConfigDict(defer_build=True)

    root: list[PostedAlert] = Field(max_length=MAX_ALERTS, fail_fast=True)


class Webhook(BaseModel):
    model_config = ConfigDict(defer_build=True)

    alerts: list[PostedAlert] = Field(max_length=MAX_ALERTS, fail_fast=True)
    status: _Status = "firing"
    truncated: int | None = Field(None, alias="truncatedAlerts")
    # Only Grafana sends it.
    organisation: int | None = Field(None, alias="orgId")

    def to_alerts(self, now: float) -> list[Alert]:
        alerts = []
        for index, posted in enumerate(self.alerts):
            resolved = (posted.status or self.status) == "resolved"
            # A webhook is repeated only every few hours, so it can carry no lease.
            ends_at = (_seconds(posted.ends_at) or now) if resolved else None
            alerts.append(_alert(posted, f"alerts[{index}]", now, ends_at, resolved))
        return alerts


def parse_webhook(body: bytes) -> Webhook:
    return _parse(Webhook, body, "an object with `alerts`; a bare list goes to /api/v2/alerts")


def parse_api_v2(body: bytes, now: float) -> list[Alert]:
    alerts = []
    batch = _parse(PostedAlerts, body, "a list of alerts; a webhook's object goes to /webhook")
    for index, posted in enumerate(batch.root):
        starts_at, ends_at = _seconds(posted.starts_at), _seconds(posted.ends_at)
        if starts_at and ends_at and ends_at < starts_at:
            raise BadInputError(f"[{index}].endsAt: lies before startsAt; nothing was stored")
        resolved = ends_at is not None and ends_at <= now
        alerts.append(_alert(posted, f"[{index}]", now, ends_at, resolved))
    return alerts


def _parse(model: type[_Body], body: bytes, shape: str) -> _Body:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
    where = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"]).lstrip(".")
    wrong_shape = not where and first["type"] in ("list_type", "model_type")
    cause = f"expected {shape}" if wrong_shape else first["msg"].removeprefix("Value error, ")
    raise BadInputError(f"{printable(where) or 'body'}: {printable(cause)}; nothing was stored")


def _alert(
    posted: PostedAlert, where: str, now: float, ends_at: float | None, resolved: bool
) -> Alert:
    # As in Prometheus, an empty label is no label.
    labels = {name: value for name, value in posted.labels.items() if value}
    if not labels:
        raise BadInputError(f"{where}.labels: every value is empty; nothing was stored")
    starts_at = _seconds(posted.starts_at) or (ends_at if resolved else None) or now
    return Alert(labels, starts_at, posted.annotations or {}, ends_at, resolved, posted.url or "")


def _seconds(moment: datetime | None) -> float | None:
    """Go writes an unset time as the year 1."""
    return (
        None if moment is None or moment.year == 1 else min(max(moment.timestamp(), 1), LATEST_TIME)
    )
