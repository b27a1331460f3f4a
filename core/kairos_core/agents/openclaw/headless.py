"""`openclaw agent`, which hands the task to the gateway and prints one result."""

import json

from kairos_core.agents.headless import Answer, Headless


class OpenClawHeadless(Headless):
    program = "openclaw"
    # Not `agent exec`, which needs no gateway but runs with the sandbox off.
    flags = ("agent", "--json", "--message-file", "/dev/stdin")
    # OpenClaw's permissions belong to its agents, so choosing one is how they are chosen.
    cautious = ("--agent", "main")

    def read(self, output: str) -> Answer:
        reply = json.loads(output[output.index("{") :])
        if "error" in reply:
            return Answer(reply["error"]["message"], failed=True)
        texts = (payload.get("text") or "" for payload in reply["result"]["payloads"])
        return Answer("\n".join(texts), failed=reply["status"] != "ok")
