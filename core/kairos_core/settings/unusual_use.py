"""The rules about a session's use."""

from pydantic import Field

from kairos_core.settings.fields import Duration, Section, Share, Size
from kairos_core.units import DAY, GB, HOUR, MINUTE, WEEK


class Windows(Section):
    short: Duration = Field(10 * MINUTE, gt=0, description="The shortest window.")
    hour: Duration = Field(HOUR, gt=0, description="The middle window.")
    day: Duration = Field(DAY, gt=0, description="The longest window.")
    high_share: Share = Field(0.6, description="This much of the short window must be high.")


class Usuals(Section):
    recent: Duration = Field(6 * HOUR, gt=0, description="The span of the shortest usual.")
    day: Duration = Field(DAY, gt=0, description="The span of the middle usual.")
    week: Duration = Field(WEEK, gt=0, description="The span of the longest usual.")
    enough: Share = Field(0.5, description="A usual counts once this much of its span was seen.")


class CpuFloors(Section):
    short: float = Field(3, gt=0, description="Cores, over the short window.")
    hour: float = Field(0.8, gt=0, description="Cores, over the hour.")
    day: float = Field(0.5, gt=0, description="Cores, over the day.")
    machine_share: Share = Field(0.75, gt=0, description="`short` is at most this of the machine.")


class MemoryFloors(Section):
    short: Size = Field(4 * GB, gt=0, description="Held, over the short window.")
    hour: Size = Field(2 * GB, gt=0, description="Held, over the hour.")
    day: Size = Field(2 * GB, gt=0, description="Held, over the day.")
    machine_share: Share = Field(0.25, gt=0, description="`short` is at most this of the machine.")


class DiskFloors(Section):
    short: Size = Field(2 * GB, gt=0, description="Written in the short window.")
    hour: Size = Field(6 * GB, gt=0, description="Written in the hour.")
    day: Size = Field(50 * GB, gt=0, description="Written in the day.")


class NetworkFloors(Section):
    short: Size = Field(5 * GB, gt=0, description="Moved in the short window.")
    hour: Size = Field(6 * GB, gt=0, description="Moved in the hour.")
    day: Size = Field(50 * GB, gt=0, description="Moved in the day.")


class Floors(Section):
    cpu: CpuFloors = Field(default_factory=CpuFloors)
    memory: MemoryFloors = Field(default_factory=MemoryFloors)
    disk: DiskFloors = Field(default_factory=DiskFloors)
    network: NetworkFloors = Field(default_factory=NetworkFloors)


class RecurringPeaks(Section):
    enabled: bool = Field(True, description="A peak that recurs is usual too.")
    margin: float = Field(1.25, ge=1, description="Unusual use is this many times such a peak.")
    leave_out: Duration = Field(
        12 * HOUR, description="This long on each side of the week's top excuses nothing."
    )


class Recovery(Section):
    after: Duration = Field(10 * MINUTE, gt=0, description="Use must stay low for this long.")
    share: Share = Field(0.8, gt=0, description="Low is under this share of the broken threshold.")


class Heavy(Section):
    """For a session that is far above the others as a rule."""

    habit: bool = Field(True, description="Days as heavy as its last alert's draw no new alert.")
    record: bool = Field(True, description="A floor above its highest of the week is unusual.")
    stuck: bool = Field(True, description="So is CPU that stays at a level it seldom holds.")
    stuck_for: Duration = Field(2 * HOUR, gt=0, description="It must stay there for this long.")
    stuck_band: Share = Field(0.15, description="Staying is keeping within this much of the level.")
    stuck_seldom: Share = Field(0.04, description="Seldom is less than this share of the week.")


class TempFolder(Section):
    size: Size = Field(GB, description="A temp folder is large from this size.")
    floor_share: Share = Field(0.1, description="It must also be this share of the disk's floor.")


class Leak(Section):
    span: Duration = Field(30 * MINUTE, gt=0, description="Each median is taken over this long.")
    spans: int = Field(4, ge=2, le=48, description="How many medians in a row must climb.")
    rise: Size = Field(0.25 * GB, gt=0, description="Each is this far above the last.")


class Storm(Section):
    starts_per_minute: float = Field(500, gt=0, description="Process starts that make a storm.")
    starts_for: Duration = Field(15 * MINUTE, gt=0, description="They must go on for this long.")
    descriptors: int = Field(10_000, gt=0, description="Open descriptors that make a storm.")
    connections: int = Field(200, gt=0, description="Open connections that make a storm.")
    connections_for: Duration = Field(10 * MINUTE, gt=0, description="They must last this long.")


class UnusualUseSettings(Section):
    enabled: bool = Field(True, description="Off, detection and asks both stop.")
    ask: bool = Field(True, description="Ask sessions about unusual use.")
    ratio: float = Field(3, ge=1, description="Unusual use is this many times each usual.")
    others_ratio: float = Field(5, ge=1, description="Or, over a day, this many times the others'.")
    new_use_after: Duration = Field(
        3 * HOUR, description="Under an open alert, a rule that fires after this long is a new use."
    )
    windows: Windows = Field(default_factory=Windows)
    usuals: Usuals = Field(default_factory=Usuals)
    floors: Floors = Field(default_factory=Floors)
    recurring_peaks: RecurringPeaks = Field(default_factory=RecurringPeaks)
    recovery: Recovery = Field(default_factory=Recovery)
    heavy: Heavy = Field(default_factory=Heavy)
    memory_jump: Size = Field(
        GB, gt=0, description="This far above its usual, while memory is short, is a jump."
    )
    temp_folder: TempFolder = Field(default_factory=TempFolder)
    leak: Leak = Field(default_factory=Leak)
    ceiling: Size = Field(500 * GB, gt=0, description="Writing this in a day is never normal.")
    storm: Storm = Field(default_factory=Storm)
    tool_share: Share = Field(
        0.5, description="The tool's own process is the cause when it has more than this share."
    )
