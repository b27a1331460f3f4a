"""How alerts are taken in, repeated, grouped and logged."""

from kairos_core.settings.fields import Section


class NotificationSettings(Section):
    pass
