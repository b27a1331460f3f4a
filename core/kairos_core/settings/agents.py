"""The agents that workflows and triage may run."""

from kairos_core.settings.fields import Section


class Agent(Section):
    pass


class TriageSettings(Section):
    pass


Agents = dict[str, Agent]
