"""When the human is not to be woken."""

import os
import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, model_validator

from kairos_core.alerts import Severity
from kairos_core.settings.channels import Severities
from kairos_core.settings.fields import Section, TimeOfDay
from kairos_core.text import printable
from kairos_core.units import MINUTE

LONGEST_USUAL_HOURS = 16


def _known_zone(name: str) -> str:
    wanted = name.strip().replace(" ", "_")
    # Listing the zones reads hundreds of files, so a name in its usual spelling skips that.
    if wanted.istitle() or wanted == "UTC":
        try:
            return ZoneInfo(wanted).key
        except (KeyError, ValueError, OSError):
            pass
    zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    if wanted.lower() in zones:
        return zones[wanted.lower()]
    from difflib import get_close_matches

    # Never one of these, whose signs are reversed: Etc/GMT+2 is two hours behind.
    zones = {zone: spelt for zone, spelt in zones.items() if "gmt" not in zone}
    zones = {zone.rpartition("/")[2]: spelt for zone, spelt in zones.items()} | zones
    nearest = get_close_matches(wanted.lower()[:60], zones, n=1, cutoff=0.75)
    mend = f"did you mean {zones[nearest[0]]!r}?" if nearest else "write it like Europe/Berlin"
    raise ValueError(f"no time zone is called {printable(name, 60)!r}; {mend}")


@lru_cache(maxsize=1)
def _machine_zone(*cache_key: str | None) -> tzinfo:
    """Looked up again when the key changes, so that quiet hours travel with a laptop."""
    import tzlocal

    try:
        return tzlocal.reload_localzone()
    except (KeyError, ValueError, OSError):
        # A TZ such as `CET-1CEST` names no zone, but the C library knows its present offset.
        return datetime.now(UTC).astimezone().tzinfo or UTC


class QuietHours(Section):
    enabled: bool = Field(True, description="Off, no hour is quiet; the summary still comes.")
    start: TimeOfDay = Field(time(23), description="The first quiet minute.")
    end: TimeOfDay = Field(time(7), description="When quiet hours end and the summary goes out.")
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = Field(
        None, description="A name like Europe/Berlin; else the machine's."
    )
    override_for: Severities = Field(
        (Severity.CRITICAL,), description="The severities that still get through."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_one_line(cls, given: Any) -> Any:
        """`quiet_hours: off`, or `quiet_hours: 11pm-7am`."""
        if given is False or (isinstance(given, str) and given.lower() in ("off", "false", "no")):
            return {"enabled": False}
        ends = re.split(r"-|\N{EN DASH}| to ", given) if isinstance(given, str) else ()
        return {"start": ends[0], "end": ends[1]} if len(ends) == 2 else given

    @property
    def zone(self) -> tzinfo:
        """The zone in which Kairos shows times and reads schedules."""
        if self.timezone:
            return ZoneInfo(self.timezone)
        try:
            chosen = os.readlink("/etc/localtime")
        except OSError:
            chosen = ""
        return _machine_zone(chosen, os.environ.get("TZ"))

    @property
    def warning(self) -> str | None:
        """`start: 11` is eleven in the morning, which is seldom what was meant."""
        hours = (self.end.hour - self.start.hour) % 24
        if self.enabled and hours > LONGEST_USUAL_HOURS:
            return f"{self.start:%H:%M} to {self.end:%H:%M} is most of the day; is a `pm` missing?"
        return None

    def is_quiet(self, moment: float) -> bool:
        if not self.enabled or self.start == self.end:
            return False
        return self._around(self.start, moment)[0] > self.last_end(moment)

    def holds(self, severity: Severity, moment: float) -> bool:
        return severity not in self.override_for and self.is_quiet(moment)

    def reach_beyond(self, other: "QuietHours", moment: float) -> bool:
        """Whether some time of the coming day is quiet here and not there."""
        # Such a stretch begins where these hours do, or where the others end.
        beginnings = self._around(self.start, moment)[1], other.next_end(moment)
        return any(self.is_quiet(at) and not other.is_quiet(at) for at in beginnings)

    def last_end(self, moment: float) -> float:
        return self._around(self.end, moment)[0]

    def next_end(self, moment: float) -> float:
        return self._around(self.end, moment)[1]

    def next_change(self, moment: float) -> float | None:
        """When quiet hours next begin or end. None if there are none."""
        if not self.enabled or self.start == self.end:
            return None
        return self._around(self.end if self.is_quiet(moment) else self.start, moment)[1]

    def _around(self, at: time, moment: float) -> tuple[float, float]:
        """When the clock last read `at`, this very moment included, and when it next will."""
        zone = self.zone
        today = datetime.fromtimestamp(moment, zone).date()
        this = _instant(today, at, zone)
        if this <= moment:
            return this, _instant(today + timedelta(1), at, zone)
        return _instant(today - timedelta(1), at, zone), this


def _instant(day: date, at: time, zone: tzinfo) -> float:
    """A time that comes twice counts the first time; a skipped one, when the clock jumps."""
    wanted = datetime.combine(day, at, zone)
    instant = wanted.timestamp()
    while datetime.fromtimestamp(instant - MINUTE, zone) >= wanted:
        instant -= MINUTE
    return instant
