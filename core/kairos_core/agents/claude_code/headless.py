"""`claude -p`, which prints a line for each event, and last the result."""

from kairos_core.agents.headless import Answer, Headless, events


class ClaudeCodeHeadless(Headless):
    program = "claude"
    # Not `json`, whose shape depends on the user's `verbose` setting.
    flags = ("-p", "--output-format", "stream-json", "--verbose")
    # Left alone, it takes the user's default mode, which may approve anything.
    cautious = ("--permission-mode", "dontAsk")

    def read(self, output: str) -> Answer:
        *_, result = events(output, "result")
        text = result.get("result") or result["subtype"]
        return Answer(text, result.get("total_cost_usd"), bool(result.get("is_error")))
