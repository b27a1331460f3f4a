"""Aider, which is measured but takes no messages."""

from kairos_core.agents.recogniser import Recogniser, program_named

AIDER = Recogniser("aider", program_named("aider", "aider.main"))
