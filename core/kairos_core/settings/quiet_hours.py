"""When the human is not to be woken."""

from datetime import time, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from kairos_core.alerts import Severity
from kairos_core.settings.fields import AnyCase, OneOrMany, Section, TimeOfDay


class QuietHours(Section):
    start: TimeOfDay = time(23)
    end: TimeOfDay = time(7)
    timezone: str | None = Field(None, description="A name like Europe/Berlin; else the machine's.")
    override_for: Annotated[tuple[Annotated[Severity, AnyCase], ...], OneOrMany] = (
        Severity.CRITICAL,
    )

    @property
    def zone(self) -> tzinfo:
        """The zone in which Kairos shows times and reads schedules."""
        import tzlocal

        return ZoneInfo(self.timezone) if self.timezone else tzlocal.get_localzone()
