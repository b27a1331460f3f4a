import json
import time
import urllib.error
import urllib.request

import pytest

from kairos_core.remote.exporter import RemoteExporter
from tests.support.receiver import Receiver
from tests.support.repos import commit, git, make_repo, write
from tests.support.waiting import wait_for
from tests.support.watching import EXAMPLE, path_without_openclaw


def firing(kairos):
    return sorted(state["watch"] for state in states(kairos) if state["state"] == "firing")


def states(kairos):
    return kairos.api.get("/api/v1/watches")


def ping(kairos, path, token):
    headers = {"Authorization": f"Bearer {token}"}
    with urllib.request.urlopen(urllib.request.Request(kairos.url() + path, None, headers)) as sent:
        return sent.read()


def test_each_watch_of_the_example_fires_and_resolves(kairos):
    kairos.environment["PATH"] = path_without_openclaw()
    yesterday = time.time() - 86400
    site = make_repo(kairos.user_home / "src" / "site")
    notes = kairos.user_home / "notes" / "agents.md"
    build = kairos.user_home / "src" / "dashboard" / "build.log"
    write(site / "draft.html", "", at=yesterday)
    write(notes, "- started\n", at=yesterday)
    write(build, "")
    # Ten minutes are too long to wait, except for jobs, which must not need their interval.
    watches = [
        watch if watch["id"] == "jobs" else watch | {"interval": "0.3s"}
        for watch in json.loads(EXAMPLE)["watches"]
    ]
    hanging = {"id": "hangs", "type": "command", "command": "sleep 600", "timeout": "10m"}
    with Receiver() as receiver:
        channels = {"ops": {"webhook": receiver.url}}
        kairos.configure(watches=[hanging, *watches], channels=channels, quiet_hours="off")
        kairos.run("job", "backup", "--", "false", status=1)
        daemon = kairos.start()
        wait_for(lambda: sum(state["state"] == "waiting" for state in states(kairos)) == 1)
        write(build, "ERROR: no module named chart\n", append=True)
        for _ in range(2):
            assert ping(kairos, "/ping/backup/fail", kairos.token("ingest-token")) == b"OK"
        with pytest.raises(urllib.error.HTTPError, match="401"):
            ping(kairos, "/ping/backup", "wrong")
        wait_for(lambda: firing(kairos) == ["agents", "dashboard", "jobs", "site-git"])
        receiver.wait_for("Job backup failed 3 times in a row")
        receiver.wait_for("no module named chart")
        assert not {"Git", "StaleLog"} & set(receiver.alerts)

        commit(site)
        git(site, "push", "-q")
        write(notes, "- finished\n", append=True)
        write(build, "Compiled successfully\n", append=True)
        ping(kairos, "/ping/backup", kairos.token("ingest-token"))
        wait_for(lambda: firing(kairos) == [])

    # All that time, one watcher has been hanging.
    assert states(kairos)[0]["state"] == "waiting"
    exporter = RemoteExporter(kairos.home)
    sampled = exporter.snapshot().time
    wait_for(lambda: exporter.snapshot().time > sampled)
    assert (
        b'kairos_watch_consecutive_failures{subject="backup"'
        in kairos.api.request("GET", "/metrics")[0]
    )
    assert b"site-git" in kairos.api.request("GET", "/")[0]
    assert any(check["area"] == "Watchers" for check in kairos.api.get("/api/v1/checks"))
    daemon.terminate()
    daemon.wait()


def test_a_watch_alerts_when_the_parts_run_apart(kairos):
    kairos.configure(watches=[{"id": "queue", "type": "command", "command": "false"}])
    for part in ("exporter", "responder", "rules"):
        kairos.start(part)
    wait_for(lambda: firing(kairos) == ["queue"])
