"""The commands that staged sessions run: `python loads.py LOAD ARGUMENT...`. All are bounded."""

import itertools
import os
import signal
import socket
import sys
import time
from pathlib import Path

STEP = 0.02
LIFETIME = 600


def block(number, size):
    """Each differs from the last, so that a lost or repeated one shows."""
    return bytes([number % 251 + 1]) * size


def paced(rate, most):
    """Blocks at this many bytes a second. It does not catch up after a pause."""
    size = int(float(rate) * STEP)
    due = time.monotonic()
    for number in range(int(float(most)) // size):
        yield block(number, size)
        due = max(due + STEP, time.monotonic() - 0.5)
        time.sleep(max(0, due - time.monotonic()))


def write(rate, most, path=None):
    """To a file or, as a background task does, to its output."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND) if path else 1
    for data in paced(rate, most):
        os.write(descriptor, data)


def scatter(rate, most, folder):
    for number, data in enumerate(paced(rate, most)):
        with Path(folder, str(number)).open("wb", buffering=0) as file:
            file.write(data)
            time.sleep(STEP / 4)


def hoard(rate, most):
    return list(paced(rate, most))


def hold(size):
    return block(0, int(float(size)))


def hold_deleted(size, path):
    file = Path(path).open("wb", buffering=0)  # noqa: SIM115
    file.write(hold(size))
    os.unlink(path)
    return file


def serve(size, port_file):
    listener = socket.create_server(("127.0.0.1", 0))
    held = hold(size)
    Path(port_file).write_text(str(listener.getsockname()[1]))
    return listener, held


def tick(path):
    for count in itertools.islice(itertools.count(), int(LIFETIME / STEP)):
        with Path(path).open("a") as file:
            file.write(str(count % 10))
        time.sleep(STEP)


def resist(ready_file):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path(ready_file).touch()


if __name__ == "__main__":
    kept = globals()[sys.argv[1]](*sys.argv[2:])
    time.sleep(LIFETIME)
