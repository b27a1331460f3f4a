import subprocess
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import start_prometheus
from tests.support.tools import program
from tests.support.waiting import wait_for

HOSTILE = 'a "b" \\c {d}'
PROMETHEUS_2 = (
    "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,"
    "text/plain;version=0.0.4;q=0.5,*/*;q=0.1"
)
PROMETHEUS_3 = (
    "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,"
    "application/openmetrics-text;version=0.0.1;q=0.5,"
    "text/plain;version=1.0.0;escaping=allow-utf-8;q=0.4,text/plain;version=0.0.4;q=0.3,*/*;q=0.2"
)


@pytest.fixture
def busy(kairos):
    """Something of every feature that has metrics."""
    kairos.configure(watches=[{"id": "queue", "type": "command", "command": "echo 3"}])
    kairos.session(HOSTILE, "sleep", "600")
    kairos.start()
    kairos.run("ask", wait_for(lambda: kairos.api.get("/api/v1/sessions"))[0]["id"])
    wanted = (
        "kairos_session_cpu_cores{",
        "kairos_watch_up{",
        "kairos_session_threshold_cpu_cores{",
    )
    wait_for(lambda: all(name in scrape(kairos)[1] for name in wanted))
    return kairos


def scrape(kairos, accept="*/*"):
    request = urllib.request.Request(f"{kairos.url()}/metrics", headers={"Accept": accept})
    with urllib.request.urlopen(request) as response:
        return response.headers["Content-Type"], response.read().decode()


def test_the_format_is_one_that_prometheus_2_and_3_ask_for(busy):
    for accept in (PROMETHEUS_2, PROMETHEUS_3):
        kind, body = scrape(busy, accept)
        assert kind.removesuffix("; charset=utf-8").replace(" ", "") in accept
        families = {family.name: family for family in text_string_to_metric_families(body)}
        assert families["kairos_session_memory_bytes"].samples[0].labels["name"] == HOSTILE


def test_promtool_is_silent_and_prometheus_scrapes(busy):
    check = [program("promtool"), "check", "metrics"]
    result = subprocess.run(check, input=scrape(busy)[1], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    job = {"job_name": "kairos", "static_configs": [{"targets": [busy.url()[len("http://") :]]}]}
    prometheus = start_prometheus(
        busy, {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    )
    query = "/api/v1/query?query=kairos_session_memory_bytes"
    [series] = wait_for(lambda: prometheus.json(query)["data"]["result"])
    assert series["metric"]["name"] == HOSTILE
    assert float(series["value"][1]) > 0
