import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import program, require_root

CLONE_NEWNET = 0x40000000


@pytest.fixture
def own_network():
    """A loopback of the test's own, on which the shipped files' fixed ports are free."""
    require_root("make a network namespace")
    ip, libc = program("ip"), ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


@pytest.fixture
def deploy(kairos):
    """A copy of deploy/, to put tokens and certificates beside its files as a user does."""
    return shutil.copytree(Path(__file__).parents[2] / "deploy", kairos.root / "deploy")
