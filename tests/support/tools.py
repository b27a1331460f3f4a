"""The real programs that some tests need. They skip on a bare machine, and never in CI."""

import os
import shutil
import socket
from pathlib import Path

import pytest


def require(available, reason):
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return available


def program(name):
    """A server or utility, from the tools folder or the PATH."""
    folders = [f"{_tools()}/conda/bin", os.environ["PATH"], "/usr/sbin"]
    return require(shutil.which(name, path=os.pathsep.join(folders)), f"{name} is not installed")


def agent_cli(folder, name):
    """A pinned agent CLI. Never one from the PATH, which would be the user's own."""
    path = _tools() / folder / "node_modules" / ".bin" / name
    require(path.exists(), f"{folder} is not in KAIROS_TEST_TOOLS; see .ci/install-tools")
    return path


def require_root(purpose):
    require(os.geteuid() == 0, f"needs root, to {purpose}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _tools():
    return Path(os.environ.get("KAIROS_TEST_TOOLS") or "/nonexistent")
