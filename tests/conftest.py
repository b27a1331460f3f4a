"""Keeps every test away from the user's own sessions, settings and desktop."""

import ctypes
import os
import shutil
import sys
import tempfile
from pathlib import Path

import hypothesis
import pytest

from kairos_core.home import Home
from tests.support.clock import FakeClock
from tests.support.installation import Installation

CLONE_NEWNS, MS_REC, MS_PRIVATE = 0x20000, 0x4000, 0x40000
KEPT_VARIABLES = {"PATH", "CI", "KAIROS_TEST_TOOLS", "TMPDIR"}

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    """As root, tests mount small disks and fill them. No other test's Kairos may see those."""
    if sys.platform == "linux" and os.geteuid() == 0:
        libc = ctypes.CDLL(None)
        if libc.unshare(CLONE_NEWNS) == 0:
            assert libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None) == 0


@pytest.fixture(autouse=True)
def throwaway_environment(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name not in KEPT_VARIABLES and not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    user = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("KAIROS_HOME", str(user / "kairos"))
    monkeypatch.setenv("LANG", "C.UTF-8")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def home():
    found = Home.find()
    found.create()
    return found


@pytest.fixture
def kairos():
    """The real command in a home of its own. Whatever it starts ends with the test."""
    # On disk, as writes to tmpfs are charged to no process; and short, for socket paths.
    root = Path(tempfile.mkdtemp(prefix="kairos-", dir="/var/tmp")).resolve()
    installation = Installation(root)
    yield installation
    installation.close()
    shutil.rmtree(root, ignore_errors=True)
