"""Fixtures for the tests that stage sessions. A test file names this in `pytest_plugins`."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.culprits.scene import Scene
from tests.support.culprits.small_machine import SmallMachine
from tests.support.hurry import ROOMY_DISK
from tests.support.receiver import Receiver


@pytest.fixture
def scene(kairos, monkeypatch):
    # For an inspector in the test's own process.
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, kairos.environment[name])
    kairos.configure(quiet_hours="off", **ROOMY_DISK)
    with closing(Scene(kairos)) as staged:
        yield staged


@pytest.fixture
def small_scene():
    """Its `kairos` is a `SmallMachine`."""
    with (
        tempfile.TemporaryDirectory(prefix="kairos-", dir="/var/tmp") as root,
        closing(SmallMachine(Path(root).resolve())) as kairos,
        closing(Scene(kairos)) as staged,
    ):
        kairos.configure(quiet_hours="off", **ROOMY_DISK)
        yield staged


@pytest.fixture
def human():
    with Receiver() as receiver:
        yield receiver
