"""When what ended sessions left is worth a glance."""

from pydantic import Field

from kairos_core.settings.fields import Duration, Section, Size
from kairos_core.units import GB, HOUR, MINUTE


class LeftoverSettings(Section):
    glance: bool = Field(True, description="Leftovers that hold a lot make one glance.")
    memory: Size = Field(2 * GB, description="A lot of memory, files in tmpfs included.")
    disk: Size = Field(10 * GB, description="A lot of disk, in temp folders and worktrees.")
    processes: int = Field(20, ge=1, description="A lot of processes, whatever their size.")
    grace: Duration = Field(
        5 * MINUTE, description="What ended or changed this recently does not count yet."
    )
    check_every: Duration = Field(5 * MINUTE, ge=0.1, description="How often Kairos looks.")
    measure_every: Duration = Field(
        6 * HOUR, description="How long the glance trusts the size of an abandoned folder."
    )
