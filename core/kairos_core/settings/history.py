"""How history is recorded, and how long it is kept."""

from pydantic import Field

from kairos_core.settings.fields import Duration, Section
from kairos_core.units import DAY, HOUR, MINUTE


class HistorySettings(Section):
    step: Duration = Field(
        MINUTE, ge=0.1, le=5 * MINUTE, description="How often use is recorded and judged."
    )
    keep_for: Duration = Field(
        8 * DAY,
        ge=HOUR,
        le=90 * DAY,
        description="How long it is kept. The rules look back a week before the last day.",
    )
    gap: Duration = Field(
        MINUTE, gt=0, description="Time between two samples that are further apart is unknown."
    )
    exporter_down_after: Duration = Field(
        2 * MINUTE, gt=0, description="No new sample for this long, sleep aside, is an alert."
    )
