"""How this host reports to a team."""

from kairos_core.settings.fields import Section


class FleetSettings(Section):
    pass
