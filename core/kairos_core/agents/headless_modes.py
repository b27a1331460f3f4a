"""The tools that can be given a task, by the name that the settings use."""

from kairos_core.agents.claude_code.headless import ClaudeCodeHeadless
from kairos_core.agents.codex.headless import CodexHeadless
from kairos_core.agents.gemini.headless import GeminiHeadless
from kairos_core.agents.headless import Headless
from kairos_core.agents.openclaw.headless import OpenClawHeadless
from kairos_core.agents.opencode.headless import OpenCodeHeadless

HEADLESS_MODES: dict[str, Headless] = {
    "claude-code": ClaudeCodeHeadless(),
    "codex": CodexHeadless(),
    "gemini": GeminiHeadless(),
    "opencode": OpenCodeHeadless(),
    "openclaw": OpenClawHeadless(),
}
