"""How long history is kept."""

from kairos_core.settings.fields import Section


class HistorySettings(Section):
    pass
