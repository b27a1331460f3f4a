"""Where messages for the human go."""

from kairos_core.settings.fields import Section


class Channel(Section):
    pass


Channels = dict[str, Channel]
