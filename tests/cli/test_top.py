import os
import pty
import select

from kairos_cli.top_screen import Screen
from kairos_core.resources import Resource
from kairos_core.units import GB, MB
from tests.support.installation import KAIROS
from tests.support.waiting import wait_for


class Rows:
    from_daemon = True

    def read(self):
        quiet = {
            "name": "[red]web\x1b[2J",
            "tool": "codex",
            "ended_at": 5,
            "shared": False,
            "use": {"cpu": 2, "memory": GB, "disk": None, "network": 0},
            "usual": dict.fromkeys(Resource),
            "commands": [],
            "alert": None,
            "ask": None,
        }
        writers = {"make": MB, "cargo": 39 * MB}
        busy = quiet | {
            "name": "api",
            "ended_at": None,
            "use": quiet["use"] | {"disk": 40 * MB},
            "usual": quiet["usual"] | {"disk": 2 * MB},
            "commands": [
                {"name": name, "session": "s", "pids": [7], "disk_write_rate": rate}
                for name, rate in writers.items()
            ],
            "ask": {"code": "K7Q2", "sentence": "Asked at 14:20; not read yet.", "recovery": ""},
        }
        return [quiet, busy]


def test_it_ranks_sessions_and_shows_usuals_commands_and_asks(capsys):
    Screen(Rows(), Resource.DISK).print()

    _, api, api_usual, web, web_usual, _ = (
        " ".join(line.split()) for line in capsys.readouterr().out.splitlines()
    )

    assert api == "api 2 1 GB 40 MB/s 0 B/s cargo (39 MB/s), make (1 MB/s)"
    assert api_usual == "codex 2 MB/s K7Q2: Asked at 14:20; not read yet."
    assert (web, web_usual) == ("[red]web?[2J 2 1 GB - 0 B/s", "codex, ended")


def test_in_a_terminal_it_is_live_without_the_daemon_and_q_leaves(kairos):
    keyboard, terminal = pty.openpty()
    environment = kairos.environment | {"TERM": "xterm", "COLUMNS": "100", "LINES": "20"}
    top = kairos.spawn([KAIROS, "top"], stdin=terminal, stdout=terminal, env=environment)
    screen = bytearray()

    def shows(text):
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 65536))
        return text in screen

    wait_for(lambda: shows(b"No sessions"), "the first screen")
    kairos.session("billing", "sleep", "600")
    wait_for(lambda: shows(b"billing"), "the new session")
    os.write(keyboard, b"q")

    wait_for(lambda: shows(b"") and top.poll() is not None, "it to leave")
    assert top.returncode == 0
    assert not (kairos.home.state / "sessions.json").exists()
    os.close(keyboard)
    os.close(terminal)
