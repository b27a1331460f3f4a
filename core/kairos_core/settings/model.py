"""The whole of `kairos.yaml`."""

import os
import socket
from collections.abc import Callable, Iterator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from kairos_core.documents import Key
from kairos_core.settings.agents import Agents, TriageSettings
from kairos_core.settings.asks import AskSettings
from kairos_core.settings.channels import Channels
from kairos_core.settings.fields import AnyCase, Duration, OneOrMany, Section, bad_key
from kairos_core.settings.fleet import FleetSettings
from kairos_core.settings.history import HistorySettings
from kairos_core.settings.leftovers import LeftoverSettings
from kairos_core.settings.machine import MachineSettings
from kairos_core.settings.measuring import MeasuringSettings
from kairos_core.settings.notifications import NotificationSettings
from kairos_core.settings.quiet_hours import QuietHours
from kairos_core.settings.server import Listen, PartSettings, TlsSettings
from kairos_core.settings.sessions import SessionSettings
from kairos_core.settings.unusual_use import UnusualUseSettings
from kairos_core.settings.watches import Watches, watch_warnings
from kairos_core.settings.workflows import WorkflowSettings
from kairos_core.text import suggestion

# Other programs that write YAML turn `off` into `false`.
_FalseIsOff = BeforeValidator(lambda value: "off" if value in ("false", "no") else value)


class Settings(Section):
    listen: Listen = Field(
        "127.0.0.1:24767",
        description="Where the pages, the API and `/metrics` are; port 0 takes any free one.",
    )
    parts: PartSettings = Field(default_factory=PartSettings)
    tls: TlsSettings | None = None
    proxy_hosts: Annotated[tuple[Annotated[str, AnyCase], ...], OneOrMany] = Field(
        (), description="Names under which a reverse proxy passes requests to a loopback listener."
    )
    host: str = Field(
        default_factory=socket.gethostname, description="This machine's name in alerts."
    )
    sample_interval: Duration = Field(5, ge=0.1, le=60, description="How often use is measured.")
    sessions: SessionSettings = Field(default_factory=SessionSettings)
    measuring: MeasuringSettings = Field(default_factory=MeasuringSettings)
    unusual_use: UnusualUseSettings = Field(default_factory=UnusualUseSettings)
    machine: MachineSettings = Field(default_factory=MachineSettings)
    history: HistorySettings = Field(default_factory=HistorySettings)
    asks: AskSettings = Field(default_factory=AskSettings)
    quiet_hours: QuietHours = Field(default_factory=QuietHours)
    channels: Channels = Field(default_factory=dict)
    notifications: NotificationSettings = Field(default_factory=NotificationSettings)
    watches: Watches = ()
    agents: Agents = Field(default_factory=dict)
    triage: TriageSettings | None = None
    workflows: WorkflowSettings = Field(default_factory=WorkflowSettings)
    leftovers: LeftoverSettings = Field(default_factory=LeftoverSettings)
    brake: Annotated[Literal["off", "pause"], _FalseIsOff, AnyCase] = Field(
        "off", description="With `pause`, a runaway's processes are paused."
    )
    fleet: FleetSettings = Field(default_factory=FleetSettings)

    @model_validator(mode="after")
    def _triage_agent_is_named(self) -> Self:
        if self.triage and self.triage.agent not in self.agents:
            mend = suggestion(self.triage.agent, self.agents)
            raise bad_key("triage", f"`agent` is not one of `agents`; {mend}")
        return self

    def warnings(self) -> Iterator[tuple[Key, str]]:
        """What is allowed, but unlikely to do what was meant."""
        yield from watch_warnings(self.watches)
        for path in self.sessions.only_under:
            if not os.path.isdir(path):
                yield ("sessions", "only_under"), f"{path} is no folder, so no session is under it"
        if text := self.quiet_hours.warning:
            yield ("quiet_hours",), text
        for name, channel in self.channels.items():
            if text := channel.warning:
                yield ("channels", name), text


# Gives the settings in force. Call it for each piece of work, and a reload applies at once.
CurrentSettings = Callable[[], Settings]
