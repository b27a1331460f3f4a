"""The exporter gives the same answers to a call as over HTTP."""

import re
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest

from kairos_core.errors import UnavailableError
from kairos_core.remote.exporter import RemoteExporter
from tests.support.sampling import Watch
from tests.support.tools import program
from tests.support.waiting import wait_for


@pytest.fixture(params=["by call", "over HTTP"])
def exporter(request, kairos):
    if request.param == "over HTTP":
        kairos.start("exporter")
        yield RemoteExporter(kairos.home)
        return
    with Watch(kairos) as watch:
        watch.sampler.loops[0].start()
        yield watch.sampler
        watch.sampler.loops[0].stop()
        watch.sampler.loops[0].join(60)


def test_it_tells_of_a_session_its_use_its_commands_and_its_processes(kairos, exporter):
    name = 'a "b" \\ é'
    wrapper = kairos.session(name, "sleep", "600")
    (session,) = wait_for(exporter.sessions, "the session")

    def sleeping():
        return [c for c in exporter.commands(session.id) if c.name == "sleep" and c.memory_bytes]

    (command,) = wait_for(sleeping, "its command")
    (figures,) = wait_for(
        lambda: [
            s for s in exporter.snapshot().sessions if s.memory_bytes and s.cpu_cores is not None
        ]
    )

    assert (session.name, session.tool, session.pid) == (name, "run", wrapper.pid)
    assert session.environment["HOME"] == str(kairos.user_home)
    assert (figures.session, figures.name, figures.project) == (session.id, name, name)
    assert (figures.processes, figures.ended, figures.temp_bytes) == (1, False, None)
    assert not command.is_tool
    assert exporter.owner(command.pids[0]) == session.id
    assert exporter.owner(1) is None
    assert list(exporter.commands("no such/session")) == []
    snapshot = exporter.snapshot()
    assert snapshot.host.memory_total_bytes > snapshot.host.memory_available_bytes > 0
    assert "system" in [mount.role for mount in snapshot.mounts]


def test_a_stopped_exporter_is_unavailable(home):
    with pytest.raises(UnavailableError, match="not running"):
        RemoteExporter(home).snapshot()


def test_a_scrape_of_the_whole_daemon_is_in_the_reference_and_pleases_promtool(kairos):
    promtool = program("promtool")
    kairos.configure(history={"step": "0.5s"})
    kairos.session("api", "sleep", "600")
    kairos.start()

    def scrape():
        with urlopen(f"{kairos.url()}/metrics") as answer:
            text = answer.read().decode()
        return "kairos_session_threshold_cpu_cores{" in text and text

    text = wait_for(scrape, "the rules' series")

    reference = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    served = set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))
    assert served - set(re.findall(r"`(kairos_\w+)", reference)) == set()
    checked = subprocess.run(
        [promtool, "check", "metrics"], input=text, capture_output=True, text=True
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
