"""A script in the place of an agent. It writes a little, then a lot, and tidies up when asked."""

import os
import shutil
import time
from pathlib import Path

from kairos_core.client import Client
from kairos_core.home import Home
from kairos_core.units import MB, format_size

CALM_SECONDS = 10
CALM_CHUNK_BYTES = MB // 4
CHUNK_BYTES = 8 * MB
PAUSE_SECONDS = 0.25
# It stops here even if no ask ever comes.
MOST_BYTES = 800 * MB


def main() -> None:
    client, caller = Client(Home.find()), {"pid": os.getpid()}
    cache = Path("build-cache")
    cache.mkdir()
    # Random, so that a filesystem that compresses loses the space too.
    chunk = os.urandom(CHUNK_BYTES)
    calm_until = time.monotonic() + CALM_SECONDS
    with (cache / "output.bin").open("wb", buffering=0) as output:
        while not (asks := client.send("POST", "/api/v1/inbox", caller)):
            if output.tell() < MOST_BYTES:
                output.write(chunk[:CALM_CHUNK_BYTES] if time.monotonic() < calm_until else chunk)
                os.fsync(output.fileno())
            time.sleep(PAUSE_SECONDS)
        written = output.tell()
    shutil.rmtree(cache)
    code = asks[0]["code"]
    reply = f"Kairos {code} stopped the build and removed build-cache/ ({format_size(written)})"
    client.send("POST", f"/api/v1/asks/{code}/reply", caller | {"text": reply})
    # Like a real agent, it stays open and idle. The demo ends it by closing its input.
    os.read(0, 1)


if __name__ == "__main__":
    main()
