"""Gemini CLI, which is headless whenever its input is a pipe."""

import json

from kairos_core.agents.headless import Answer, Headless


class GeminiHeadless(Headless):
    program = "gemini"
    flags = ("--output-format", "json")
    cautious = ("--approval-mode", "default")

    def read(self, output: str) -> Answer:
        result = json.loads(output[output.index("{") :])
        if "error" in result:
            return Answer(result["error"]["message"], failed=True)
        return Answer(result["response"])
