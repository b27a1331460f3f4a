"""A real writer on a real small filesystem, under the default settings."""

import shutil
import subprocess
import sys

import pytest

from tests.support.tools import program, require, require_root
from tests.support.waiting import wait_for

SECONDS_TO_FILL = 90
# Keeps to its pace by the clock, so that a loaded machine does not slow the incident down.
WRITER = """
import sys, time
rate, began, written = float(sys.argv[1]), time.monotonic(), 0
with open("output.log", "wb", buffering=0) as file:
    while True:
        written += file.write(bytes(int(rate * (time.monotonic() - began)) - written))
        time.sleep(0.1)
"""


@pytest.fixture
def small_disk(kairos):
    require_root("mount a filesystem")
    image, folder = kairos.root / "disk.img", kairos.project("api")
    with image.open("wb") as file:
        file.truncate(400 * 10**6)
    subprocess.run([program("mkfs.ext4"), "-q", "-m", "0", image], check=True)
    mounted = subprocess.run(["mount", "-o", "loop", image, folder], capture_output=True, text=True)
    require(mounted.returncode == 0, f"cannot mount an image here: {mounted.stderr}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_it_draws_a_critical_alert_and_an_ask_with_half_the_space_left(kairos, small_disk):
    kairos.configure(sample_interval="5s")
    kairos.start()
    free = shutil.disk_usage(small_disk).free
    # The tool's own process is never asked, so a shell stands in for it.
    writer = [sys.executable, "-c", WRITER, str(free / SECONDS_TO_FILL)]
    kairos.session("api", "sh", "-c", '"$@"; true', "sh", *writer)

    def critical_and_asked():
        alerts = kairos.api.get("/api/v1/alerts")
        here = [a["severity"] for a in alerts if a["labels"].get("mount") == str(small_disk)]
        return "critical" in here and kairos.api.get("/api/v1/asks")

    asks = wait_for(critical_and_asked, "a critical alert and an ask", SECONDS_TO_FILL)
    left = shutil.disk_usage(small_disk).free

    print(f"critical, and asked, with {left / free:.0%} of the space left")
    assert left > free / 2
    assert {ask["session"] for ask in asks} == {kairos.json("sessions")[0]["id"]}
    explained = kairos.json("explain", "api")
    assert {each["resource"] for each in explained} == {"cpu", "memory", "disk", "network"}
