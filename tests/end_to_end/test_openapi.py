"""schemathesis against the real daemon, with something in each list for it to find."""

import subprocess
import sys
from pathlib import Path

from tests.support.receiver import Receiver
from tests.support.waiting import wait_for

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "ignored_auth",
)
WORKFLOW = "{name: fails, steps: [{kind: shell, command: exit 1}]}"
# Paths that name what exists, so that their answers are checked too and not only their 404s.
CONFIG = """
[[operations]]
include-path = "/api/v1/sessions/{session}"
parameters = { session = "api" }

[[operations]]
include-path-regex = "/api/v1/runs/.*"
parameters = { run = 1 }
"""


def test_no_request_fails_the_server_or_departs_from_the_document(kairos):
    with Receiver() as receiver:
        kairos.configure(channels={"ops": {"webhook": receiver.url}})
        kairos.home.workflows.mkdir()
        (kairos.home.workflows / "fails.yaml").write_text(WORKFLOW)
        kairos.start()
        kairos.session("api", "sleep", "600")
        wait_for(lambda: kairos.api.get("/api/v1/sessions"), "the session")
        kairos.api.send("POST", "/api/v2/alerts", [{"labels": {"alertname": "Trouble"}}])
        kairos.api.send("POST", "/api/v1/runs", {"workflow": "fails"})
        kairos.api.send("POST", "/api/v1/asks", {"session": "api"})
        kairos.api.send("POST", "/api/v1/mutes", {"session": "api"})
        (kairos.root / "schemathesis.toml").write_text(CONFIG)
        result = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                "run",
                f"{kairos.url()}/openapi.json",
                f"--header=Authorization: Bearer {kairos.token()}",
                f"--checks={','.join(CHECKS)}",
                "--phases=coverage,fuzzing",
                "--max-examples=10",
                "--generation-deterministic",
                "--suppress-health-check=all",
                "--request-timeout=60",
            ],
            cwd=kairos.root,
            env=kairos.environment,
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in kairos.output()
