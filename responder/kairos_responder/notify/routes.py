"""The human's side over HTTP."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel, ConfigDict, Field, model_validator

from kairos_core.settings.fields import Duration
from kairos_core.units import DAY, HOUR
from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page, json_response
from kairos_responder.context import Context
from kairos_responder.notify import silencing
from kairos_responder.notify.health import Trial
from kairos_responder.notify.listing import ListedAlert, Which, list_alerts
from kairos_responder.notify.mutes import Mute, active_mutes
from kairos_responder.notify.service import Notifier
from kairos_responder.notify.summary import Summary

SUMMARY_BYTES = 20_000
SUMMARY_PATIENCE = 15

_Name = Annotated[str, Field(min_length=1, max_length=256, coerce_numbers_to_str=True)]


class AlertsQuery(Page):
    state: Which = "firing"


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Acknowledgement(_Body):
    alerts: list[_Name] = Field([], max_length=1000, description="Ids or names.")
    all: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.all == bool(self.alerts):
            raise ValueError("give either `alerts` or `all`")
        return self


class MuteRequest(_Body):
    alert: _Name | None = Field(None, description="An id or a name.")
    session: _Name | None = Field(None, description="An id or a name.")
    project: _Name | None = None
    rule: _Name | None = None
    all: bool = Field(False, description="Everything, critical alerts too.")
    duration: Duration = HOUR

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.all == bool(self.alert or self.session or self.project or self.rule):
            raise ValueError("give either `all`, or some of `alert`, `session`, `project`, `rule`")
        if not 1 <= self.duration <= 365 * DAY:
            raise ValueError("a mute lasts from a second to a year; write it like 2h")
        return self


class MutePath(BaseModel):
    id: int = Field(ge=0, le=2**62)


class ChannelTest(_Body):
    channel: _Name | None = Field(None, description="Else every channel.")


@dataclass(frozen=True)
class SummaryAnswer(Summary):
    title: str = ""
    body: str = ""
    alerts: Sequence[str] = ()
    sent_to: Sequence[str] = ()
    # These are still being tried.
    undelivered: Sequence[str] = ()

    @classmethod
    def of(cls, summary: Summary, channels: Sequence[str] = (), late: Sequence[str] = ()) -> Self:
        text = summary.message(SUMMARY_BYTES)
        sent_to = [channel for channel in channels if channel not in late]
        return cls(
            **vars(summary),
            title=text.title,
            body=text.body,
            alerts=text.alerts,
            sent_to=sent_to,
            undelivered=late,
        )


def alert_routes(context: Context) -> APIBlueprint:
    routes = APIBlueprint("alerts", __name__, url_prefix="/api/v1")

    @routes.get("/alerts")
    @returns(list[ListedAlert])
    def alerts(query: AlertsQuery) -> Response:
        """List alerts: those that fire, most urgent first, or else the latest first."""
        return query.respond(list_alerts(context, query.state, query.limit + 1, query.offset))

    @routes.post("/acknowledgements")
    @returns(list[int])
    def acknowledge(body: Acknowledgement) -> Response:
        """Hear no more of firing alerts until they end. Answers with their ids."""
        return json_response(silencing.acknowledge(context, None if body.all else body.alerts))

    return routes


def notify_routes(notifier: Notifier) -> APIBlueprint:
    routes = APIBlueprint("notify", __name__, url_prefix="/api/v1")
    context = notifier.context

    @routes.get("/mutes")
    @returns(list[Mute])
    def mutes(query: Page) -> Response:
        """List the mutes in force."""
        return query.cut(active_mutes(context.database, context.clock.now()))

    @routes.post("/mutes")
    @returns(silencing.NewMute, 201)
    def mute(body: MuteRequest) -> Response:
        """Silence the alerts that match all that is named, for a time."""
        made = silencing.mute(
            context, body.duration, **body.model_dump(exclude={"all", "duration"})
        )
        notifier.wake()
        return json_response(made, 201)

    @routes.delete("/mutes/<int:id>")
    @returns(None, 204)
    def unmute(path: MutePath) -> Response:
        """End a mute now."""
        silencing.unmute(context, path.id)
        notifier.wake()
        return Response(status=204)

    @routes.get("/summary")
    @returns(SummaryAnswer)
    def summary() -> Response:
        """What the summary would say now."""
        return json_response(SummaryAnswer.of(notifier.summary()))

    @routes.post("/summary")
    @returns(SummaryAnswer)
    def send_summary() -> Response:
        """Deliver the summary now, unless there is nothing to say."""
        sent, channels = notifier.send_summary()
        return json_response(
            SummaryAnswer.of(sent, channels, notifier.undelivered(SUMMARY_PATIENCE))
        )

    @routes.post("/channel-tests")
    @returns(list[Trial])
    def test_channels(body: ChannelTest) -> Response:
        """Send a test message now."""
        return json_response(notifier.test(body.channel))

    return routes
