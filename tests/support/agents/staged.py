"""The files and sockets of a Claude Code or Codex session, staged by a test record by record."""

import json
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.responder import a_session

# Above any real pid, so that no process is taken for the session.
PID = 5_000_000
CONVERSATION = "0a1b2c3d-0000-4000-8000-000000000001"


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def staged_session(tool, **fields):
    environment = {"HOME": os.environ["HOME"]}
    known = {"pid": PID, "conversation": CONVERSATION, "started_at": 0, "environment": environment}
    return a_session(tool=tool, **known | fields)


class StagedClaudeCode:
    def __init__(self, pid=PID):
        self.session = staged_session("claude-code", pid=pid)
        self.folder = Path.home() / ".claude"
        # A socket's path must be short.
        self._sockets = tempfile.TemporaryDirectory(dir="/tmp")
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(f"{self._sockets.name}/{pid}.sock")
        self.listener.listen()
        self.listener.setblocking(False)
        self._entry = {}
        self.register(
            sessionId=CONVERSATION,
            status="idle",
            peerProtocol=1,
            messagingSocketPath=self.listener.getsockname(),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.close()
        self._sockets.cleanup()

    @property
    def transcript(self):
        return self.folder / "projects" / "-src-api" / f"{self._entry['sessionId']}.jsonl"

    def register(self, **changes):
        self._entry |= changes
        (self.folder / "sessions").mkdir(parents=True, exist_ok=True)
        (self.folder / "sessions" / f"{self.session.pid}.json").write_text(json.dumps(self._entry))

    def received(self):
        """The next frame in its inbox, if any."""
        try:
            connection, _ = self.listener.accept()
        except BlockingIOError:
            return None
        with connection, connection.makefile() as lines:
            return json.loads(lines.readline())

    def write(self, *records):
        append(self.transcript, *records)

    def queue(self, frame):
        content = frame["message"]["content"]
        self.write({"type": "queue-operation", "operation": "enqueue", "content": content})

    def read(self, frame):
        self.write({"type": "user", "message": frame["message"], "origin": frame})

    def say(self, text, **fields):
        message = {"content": [{"type": "text", "text": text}]}
        self.write({"type": "assistant", "message": message, **fields})

    def send_receipt(self, frame, **fields):
        receipt = {"type": "control", "action": "peer_message_status", **fields}
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(frame["from"].removeprefix("uds:"))
            connection.sendall(json.dumps(receipt | {"orig_msg_id": frame["msg_id"]}).encode())
            connection.shutdown(socket.SHUT_WR)
            # The other end closes once it has taken note.
            connection.recv(1)


def hook_command(settings_file, event):
    return json.loads(settings_file.read_text())["hooks"][event][-1]["hooks"][0]["command"]


def run_hook(settings_file, event, **fields):
    """Runs the installed hook as its tool does, and returns what it printed, if anything."""
    finished = subprocess.run(
        ["/bin/sh", "-c", hook_command(settings_file, event)],
        input=json.dumps({"session_id": CONVERSATION, "hook_event_name": event} | fields),
        env=os.environ | {"GEMINI_SESSION_ID": CONVERSATION},
        capture_output=True,
        text=True,
    )
    assert (finished.returncode, finished.stderr) == (0, "")
    return json.loads(finished.stdout) if finished.stdout else None
