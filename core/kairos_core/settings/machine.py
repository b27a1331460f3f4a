"""The rules about the machine's disks and memory."""

from pydantic import Field

from kairos_core.settings.fields import Duration, Section, Share, Size
from kairos_core.units import GB, HOUR, MINUTE


class DiskSettings(Section):
    floor: Size = Field(10 * GB, description="Less free space than this is low.")
    floor_share: Share = Field(0.02, description="The floor is at least this share of capacity.")
    small_mount_share: Share = Field(
        0.25, description="The floor is at most this share of capacity; 100% turns that off."
    )
    critical_share: Share = Field(0.5, description="Under this share of the floor is critical.")
    clear_margin: Share = Field(0.1, description="A low disk recovers this far above its floor.")
    pace_window: Duration = Field(HOUR, gt=0, description="The pace of filling is taken over this.")
    filling_ratio: float = Field(3, ge=1, description="Filling is this many times the usual fall.")
    filling_within: Duration = Field(
        6 * HOUR, gt=0, description="Filling reaches the floor within this."
    )
    critical_within: Duration = Field(30 * MINUTE, description="Full within this is critical.")


class MemorySettings(Section):
    short_for: Duration = Field(10 * MINUTE, gt=0, description="Pressure this long is a shortage.")
    swap_share: Share = Field(0.8, description="A shortage needs more of the swap used than this.")
    alert_after: Duration = Field(30 * MINUTE, description="A shortage this long is an alert.")
    warning_share: Share = Field(
        0.1, description="Where pressure is unknown, less than this available is the warning level."
    )
    critical_share: Share = Field(0.05, description="Likewise, the critical level.")


class RunawaySettings(Section):
    disk_share: Share = Field(1 / 3, description="A runaway has taken this much of the free disk.")
    memory_share: Share = Field(0.6, description="Or this much of the available memory.")
    within: Duration = Field(30 * MINUTE, gt=0, description="It would take the rest within this.")
    lasts: Duration = Field(8, description="A burst must have lasted this long; one leap is none.")
    pause: Duration = Field(MINUTE, gt=0, description="A lull this long parts two bursts.")
    recovery: Duration = Field(2 * MINUTE, description="It ends after standing still this long.")


class InodeSettings(Section):
    floor_share: Share = Field(0.1, description="Fewer free inodes than this share are too few.")
    critical_share: Share = Field(0.02, description="Fewer than this share are critical.")


class BlameSettings(Section):
    written: Size = Field(
        GB, description="To be behind a disk's trouble takes this much; less on a small mount."
    )
    fall_share: Share = Field(0.2, description="And this share of the fall in free space.")
    memory_share: Share = Field(0.1, description="For memory, it takes this share of all of it.")
    most: int = Field(3, ge=0, description="The most sessions that one alert has asked.")


class MachineSettings(Section):
    disk: DiskSettings = Field(default_factory=DiskSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    runaway: RunawaySettings = Field(default_factory=RunawaySettings)
    inodes: InodeSettings = Field(default_factory=InodeSettings)
    blame: BlameSettings = Field(default_factory=BlameSettings)
    recovery: Duration = Field(
        10 * MINUTE,
        gt=0,
        description="An alert ends, or steps down, after this long without cause.",
    )
