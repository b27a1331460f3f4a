"""When what ended sessions left is worth a glance."""

from kairos_core.settings.fields import Section


class LeftoverSettings(Section):
    pass
