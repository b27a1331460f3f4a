"""OpenClaw's gateway, which runs its agents and sets its own process title."""

from kairos_core.agents.recogniser import Recogniser, program_named

OPENCLAW = Recogniser("openclaw", program_named("openclaw-gateway"), has_launcher=True)
