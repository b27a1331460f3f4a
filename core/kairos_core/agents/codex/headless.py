"""`codex exec`, which prints a line for each event and reports tokens but no cost."""

from kairos_core.agents.headless import Answer, Headless, events


class CodexHeadless(Headless):
    program = "codex"
    flags = ("exec", "--json", "--skip-git-repo-check")
    cautious = ("--sandbox", "read-only")

    def read(self, output: str) -> Answer:
        for failure in events(output, "turn.failed"):
            return Answer(failure["error"]["message"], failed=True)
        items = (event["item"] for event in events(output, "item.completed"))
        *_, last = (item for item in items if item["type"] == "agent_message")
        return Answer(last["text"])
