"""How sessions are measured."""

from pydantic import Field

from kairos_core.settings.fields import Duration, Section, Share
from kairos_core.units import DAY, HOUR, MINUTE


class PressureSettings(Section):
    """When Linux's memory pressure is at each level. macOS has levels of its own."""

    warning_stalled: Share = Field(0.1, description="Time spent waiting for memory: a warning.")
    critical_stalled: Share = Field(0.4, description="Time spent waiting for memory: critical.")
    warning_available: Share = Field(0.1, description="Less memory available is a warning.")
    critical_available: Share = Field(0.05, description="Less memory available is critical.")


class MeasuringSettings(Section):
    memory_budget: Share = Field(
        0.005, gt=0, description="The share of one core that exact memory readings may take."
    )
    temp_interval: Duration = Field(
        MINUTE, ge=0.1, description="How often sessions' temp folders are measured."
    )
    temp_budget: Share = Field(
        0.01, gt=0, description="The share of one core that measuring temp folders may take."
    )
    applications: int = Field(
        5, ge=0, le=50, description="How many outside applications are named for each resource."
    )
    idle_conversation: Duration = Field(
        HOUR,
        description="A conversation on a shared daemon, with no terminal and no command, has ended"
        " after this long, unless its tool tells that it is open.",
    )
    remember_ended: Duration = Field(
        30 * DAY, description="How long an ended session is remembered, to name its leftovers."
    )
    pressure: PressureSettings = Field(default_factory=PressureSettings)
