"""GitHub's Copilot CLI, which is measured but takes no messages."""

from kairos_core.agents.recogniser import Recogniser, program_named

COPILOT = Recogniser("copilot", program_named("copilot"), has_launcher=True)
