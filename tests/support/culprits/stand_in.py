"""Stands in for Claude Code: it registers, keeps a temp folder, takes messages and runs commands.

Each line of its input is a command to start, as JSON. It answers with the pid, and ends with its
input, leaving whatever it started.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path


def take_messages(listener, inbox):
    while True:
        connection, _ = listener.accept()
        with connection, connection.makefile() as lines, inbox.open("a") as file:
            file.write(lines.readline())


def leak(rate, most):
    held = []
    for _ in range(int(most / rate * 10)):
        held.append(b"x" * int(rate / 10))
        time.sleep(0.1)
    threading.Event().wait()


def main(conversation, temp_folder, socket_path):
    tasks = Path(temp_folder, "tasks")
    tasks.mkdir(parents=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(socket_path)
    listener.listen()
    inbox = Path(socket_path).with_suffix(".inbox")
    threading.Thread(target=take_messages, args=[listener, inbox], daemon=True).start()
    entry = Path.home() / ".claude" / "sessions" / f"{os.getpid()}.json"
    entry.parent.mkdir(parents=True, exist_ok=True)
    known = {"sessionId": conversation, "cwd": os.getcwd(), "status": "busy", "peerProtocol": 1}
    draft = entry.with_suffix(".draft")
    draft.write_text(json.dumps(known | {"pid": os.getpid(), "messagingSocketPath": socket_path}))
    draft.rename(entry)
    markers = {"CLAUDE_CODE_SESSION_ID": conversation, "CLAUDE_PID": str(os.getpid())}
    print(os.getpid(), flush=True)
    for number, request in enumerate(map(json.loads, sys.stdin)):
        if request[0] == "leak":
            threading.Thread(target=leak, args=request[1:], daemon=True).start()
            print(os.getpid(), flush=True)
            continue
        with (tasks / f"{number}.output").open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            command = subprocess.Popen(
                request, env=os.environ | markers, start_new_session=True, **streams
            )
        print(command.pid, flush=True)
    entry.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
