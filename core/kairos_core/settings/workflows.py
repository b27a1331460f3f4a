"""The limits on workflow runs."""

from kairos_core.settings.fields import Section


class WorkflowSettings(Section):
    pass
