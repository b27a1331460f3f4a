"""When a session is asked, and how long Kairos waits for it."""

from pydantic import Field

from kairos_core.settings.fields import Duration, Section
from kairos_core.units import DAY, HOUR, MINUTE


class AskSettings(Section):
    repeat_gap: Duration = Field(6 * HOUR, description="Between two asks on one subject.")
    worse_ratio: float = Field(3, gt=1, description="Use this much worse waives `repeat_gap`.")
    subject_gap: Duration = Field(30 * MINUTE, description="Between asks on different subjects.")
    once_per_episode: bool = Field(True, description="A use that simply goes on draws no repeat.")
    critical_overrides: bool = Field(
        True, description="A machine that turns critical allows one more ask, whatever the gaps."
    )
    daily_cap: int = Field(8, ge=0, description="The most asks for one session in 24 hours.")
    often: int = Field(4, ge=1, description="This many asks in a week make a session often asked.")
    patience: Duration = Field(
        30 * MINUTE, description="Its next use must last this long; 0 turns that off."
    )
    not_reached_after: Duration = Field(15 * MINUTE, description="Unseen this long: not reached.")
    remind_after: Duration = Field(30 * MINUTE, description="From seen to the one reminder.")
    unanswered_after: Duration = Field(30 * MINUTE, description="From the reminder to unanswered.")
    second_look_after: Duration = Field(
        10 * MINUTE, description="From a reply to the check that the use has fallen."
    )
    show_for: Duration = Field(6 * HOUR, description="How long a settled ask stays on Today.")
    keep_for: Duration = Field(7 * DAY, description="How long a settled ask is stored.")
