"""The rules about the machine's disks and memory."""

from kairos_core.settings.fields import Section


class MachineSettings(Section):
    pass
