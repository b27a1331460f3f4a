"""Workflows in the real daemon, and in the real command without it."""

import json
import signal
import subprocess
import urllib.request

import pytest

from kairos_core.errors import BadInputError
from tests.support.desktop import stand_in
from tests.support.installation import KAIROS
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for
from tests.support.workflows import pid_in, wait_until_gone, write_script, write_workflow

RESCUE = """
name: nightly-backup-rescue
trigger: kairos_alert
condition: alert.type == "cron_failure" && alert.consecutive > 2
error_policy: {on_failure: retry, max_retries: 2, retry_delay: 45s, on_exhausted: notify}

steps:
  - kind: shell
    command: "tail -n 40 ~/logs/${alert.job}.log"
    save_as: log

  - kind: condition
    if: "log contains 'Connection refused'"
    then:
      - kind: wait
        for: 2m
      - kind: shell
        command: "~/bin/backup"
    else:
      - kind: agent-task
        parallel: true
        tasks:
          - {agent: reviewer, task: "Which recent commit could break ${alert.job}?"}
          - {agent: auditor, task: "Is the last good backup complete?"}
      - kind: agent-task
        agent: fixer
        task: "Explain this log in two lines: ${log}"
        save_as: cause
      - kind: notify
        target: imessage
        to: "+15555550100"
        message: "${alert.job} needs you: ${cause}"
"""


def hang(name):
    """A command that stays the first time, and ends at once the second."""
    return f"echo {name} >> ~/trail; [ -e ~/{name} ] || {{ sleep 300 & echo $! > ~/{name}; wait; }}"


def states(kairos):
    return {run["workflow"]: run["state"] for run in kairos.api.get("/api/v1/runs")}


def trail(kairos):
    return sorted((kairos.user_home / "trail").read_text().split())


def test_a_jobs_third_failure_is_rescued_or_explained(kairos):
    home = kairos.user_home
    write_script(home / "bin" / "backup", "echo rescued >> ~/trail")
    imessages = stand_in(home / "bin", "osascript")
    kairos.environment["PATH"] = f"{home / 'bin'}:{kairos.environment['PATH']}"
    agents = {name: {"command": f"echo {name} >> ~/trail"} for name in ("reviewer", "auditor")}
    with Receiver() as receiver:
        kairos.configure(
            quiet_hours="off",
            channels={"ops": {"webhook": receiver.url}},
            watches=[{"id": "jobs", "type": "cron_health", "openclaw": False}],
            agents=agents | {"fixer": {"command": "grep space"}},
        )
        write_workflow(kairos.home, RESCUE.replace("for: 2m", "for: 0.2s"))
        kairos.start()
        (home / "logs").mkdir()
        for job, error in {"db": "Connection refused", "photos": "No space left"}.items():
            for _ in range(3):
                fail = f"echo {error} >> ~/logs/{job}.log; exit 1"
                kairos.run("job", job, "--", "sh", "-c", fail, status=1)
        ((*_, recipient, text),) = wait_for(imessages, "the iMessage")
        wait_for(lambda: [r["state"] for r in kairos.api.get("/api/v1/runs")] == ["succeeded"] * 2)
    assert trail(kairos) == ["auditor", "rescued", "reviewer"]
    assert (recipient, text.splitlines()[1]) == ("+15555550100", "photos needs you: No space left")
    assert kairos.json("workflow", "show", "1")["alert"]["consecutive"] == "3"
    with urllib.request.urlopen(f"{kairos.url()}/metrics") as scrape:
        assert b'outcome="succeeded",workflow="nightly-backup-rescue"} 2.0' in scrape.read()


def test_kill_9_inside_each_step_that_has_processes(kairos):
    steps = {
        "once": {"kind": "shell", "command": hang("once")},
        "again": {"kind": "shell", "command": hang("again"), "repeatable": True},
        "poll": {"kind": "wait", "command": hang("poll"), "until": "exit_status == 0"},
        "task": {"kind": "agent-task", "agent": "fixer", "task": "go", "folder": "$PROJECT"},
    }
    kairos.environment["PROJECT"] = str(kairos.project("api"))
    with Receiver() as receiver:
        kairos.configure(
            quiet_hours="off",
            channels={"ops": {"webhook": receiver.url}},
            agents={"fixer": {"command": hang("task")}},
        )
        daemon = kairos.start()
        for name, step in steps.items():
            first = {"kind": "shell", "command": "echo first >> ~/trail"}
            write_workflow(kairos.home, {"steps": [first, step]}, name)
            kairos.api.send("POST", "/api/v1/runs", {"workflow": name})
        survivors = [pid_in(kairos.user_home / name) for name in steps]
        wait_for(lambda: "task:fixer" in [s["name"] for s in kairos.api.get("/api/v1/sessions")])
        kairos.kill(daemon)
        kairos.start()
        wait_until_gone(*survivors)
        expected = dict.fromkeys(steps, "succeeded") | dict.fromkeys(
            ["once", "task"], "interrupted"
        )
        wait_for(lambda: states(kairos) == expected, "the runs to go on or stop")
        assert "workflow resume 1" in receiver.wait_for("Workflow once interrupted")["body"]
        assert kairos.json("workflow", "resume", "1")["state"] == "succeeded"
    assert trail(kairos) == sorted(["first"] * 4 + ["once", "again", "poll"] * 2 + ["task"])
    with pytest.raises(BadInputError, match="steps: Extra inputs"):
        kairos.api.send("POST", "/api/v1/runs", {"workflow": "once", "steps": []})


def test_the_commands_work_without_the_daemon(kairos):
    steps = [
        {"kind": "shell", "command": "echo first >> trail"},
        {"kind": "shell", "command": hang("cut")},
        {"kind": "shell", "command": hang("stopped") + "; printf '\\033[2Jhello'"},
        {"kind": "notify", "message": "${alert.job} is done"},
    ]
    write_workflow(kairos.home, {"steps": steps})
    with Receiver() as receiver:
        kairos.configure(quiet_hours="off", channels={"ops": {"webhook": receiver.url}})
        killed = kairos.spawn([KAIROS, "workflow", "run", "rescue", "--alert", "job=backup"])
        survivor = pid_in(kairos.user_home / "cut")
        kairos.kill(killed)
        assert [run["state"] for run in kairos.json("workflow", "runs")] == ["interrupted"]

        resumed = kairos.spawn(
            [KAIROS, "workflow", "resume", "1", "--json"], stdout=subprocess.PIPE
        )
        sleeper = pid_in(kairos.user_home / "stopped")
        resumed.send_signal(signal.SIGTERM)
        assert (json.loads(resumed.communicate()[0])["state"], resumed.returncode) == (
            "cancelled",
            1,
        )
        wait_until_gone(survivor, sleeper)

        printed = kairos.run("workflow", "resume", "1").stdout
        assert ("?[2Jhello" in printed, printed.splitlines()[-1]) == (True, "Succeeded.")
        assert [message["body"] for message in receiver.messages] == ["backup is done"]
    assert trail(kairos) == ["cut", "cut", "first", "stopped", "stopped"]


def test_a_broken_file_is_listed_and_refused(kairos):
    write_workflow(kairos.home, "steps: [{kind: shel}]")
    (listed,) = kairos.json("workflow", "list")
    assert listed["error"] in kairos.run("workflow", "run", "rescue", "--dry-run", status=2).stderr
