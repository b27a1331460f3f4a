"""How sessions are measured."""

from kairos_core.settings.fields import Section


class MeasuringSettings(Section):
    pass
