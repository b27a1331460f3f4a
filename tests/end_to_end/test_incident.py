"""The main job on real processes: measure, see unusual use, ask, quote the reply, check."""

import os
import re
import signal

import psutil
import pytest

from kairos_core.running import PARTS
from tests.support.hurry import QUICK
from tests.support.waiting import wait_for

# A child writes until the session is asked. It answers once the file `go` exists.
AGENT = r"""
while :; do head -c 4000000 /dev/zero >> junk; sync junk; sleep 0.2; done &
until grep -q "Kairos ask" asked 2> /dev/null; do sleep 0.3; kairos inbox > asked; done
kill $!; wait
until [ -e go ]; do sleep 0.1; done
rm junk
code=$(sed -n 's/^Kairos ask \(....\):.*/\1/p' asked)
kairos reply "$code" "Kairos $code removed junk"
sleep 600
"""


def the_ask(kairos, wanted):
    return wait_for(lambda: next(filter(wanted, kairos.api.get("/api/v1/asks")), None), "the ask")


@pytest.mark.parametrize("parts", [["up"], PARTS], ids=["one process", "three processes"])
def test_a_heavy_writer_is_asked_answers_and_is_seen_to_recover(kairos, parts):
    kairos.configure(**QUICK)
    for part in parts:
        kairos.start(part)
    (kairos.project("api") / "go").touch()
    kairos.session("api", "sh", "-c", AGENT)

    the_ask(kairos, lambda ask: ask["recovered_at"])
    [ask], [session] = kairos.json("asks"), kairos.json("sessions")
    assert (ask["session"], ask["state"]) == (session["id"], "answered")
    assert ask["reply"] == f"Kairos {ask['code']} removed junk"
    assert ask["freed_bytes"] is not None
    assert f"“{ask['reply']}” Back to normal since" in kairos.run("asks").stdout
    assert re.search(r"you wrote \d+ MB", (kairos.project("api") / "asked").read_text())


def test_after_kill_9_in_the_middle_of_an_ask_it_keeps_its_history_and_asks_once(kairos):
    kairos.configure(
        **QUICK | {"unusual_use": QUICK["unusual_use"] | {"recovery": {"after": "1h"}}}
    )
    daemon = kairos.start()
    kairos.session("api", "sh", "-c", AGENT)
    before = the_ask(kairos, lambda ask: ask["state"] == "seen")
    recorded = wait_for(lambda: kairos.run("export").stdout.splitlines()[1:-3], "stored history")
    kairos.kill(daemon)

    kairos.start()
    (kairos.project("api") / "go").touch()
    after = the_ask(kairos, lambda ask: ask["reply"])
    assert (after["code"], after["session"]) == (before["code"], before["session"])
    assert set(recorded) <= set(kairos.run("export").stdout.splitlines())
    assert [alert["id"] for alert in kairos.json("alerts") if alert["id"] == before["alert"]]
    assert len(kairos.json("asks")) == 1


def test_a_killed_worker_is_replaced(kairos):
    master = psutil.Process(kairos.start().pid)
    [worker] = master.children()
    os.kill(worker.pid, signal.SIGKILL)
    wait_for(lambda: [child for child in master.children() if child.pid != worker.pid])
    assert kairos.api.get("/healthz")["healthy"]
    assert kairos.output().count("Kairos is running") == 1


def test_the_demo_tells_each_stage_and_leaves_nothing(kairos):
    lines = kairos.run("demo").stdout.splitlines()
    stages = [match[1] for line in lines if (match := re.match(r" *\d+s  (\w+)", line))]
    assert stages == ["Started", "Measured", "Unusual", "Asked", "Answered", "Checked", "Freed"]
    assert "not a real agent" in lines[0]
    assert sorted(path.name for path in kairos.home.state.iterdir()) == ["kairos.yaml"]
