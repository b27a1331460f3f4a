"""What is watched besides sessions."""

from kairos_core.settings.fields import Section


class Watch(Section):
    pass


Watches = tuple[Watch, ...]
