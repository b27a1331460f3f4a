"""The rules about a session's use."""

from pydantic import Field

from kairos_core.settings.fields import Section


class UnusualUseSettings(Section):
    enabled: bool = Field(True, description="Off, detection and asks both stop.")
    ask: bool = Field(True, description="Ask sessions about unusual use.")
