"""A small real filesystem, and another process that keeps it full."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from tests.support.tools import require, require_root
from tests.support.waiting import wait_for

# Takes back every byte that is freed, as a runaway writer does.
FILLER = """
import sys, time
with open(sys.argv[1], "ab", buffering=0) as file:
    while True:
        try:
            file.write(bytes(65536))
        except OSError:
            time.sleep(0.001)
"""


@contextmanager
def small_disk(folder, megabytes, inodes=10_000):
    require_root("mount a small filesystem")
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,nr_inodes={inodes}", "tmpfs", folder]
    )
    require(mounted.returncode == 0, "cannot mount a filesystem here")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def kept_full(folder):
    filler = subprocess.Popen([sys.executable, "-c", FILLER, folder / "filler"])
    try:
        wait_for(lambda: shutil.disk_usage(folder).free == 0, "the disk to fill")
        yield
    finally:
        filler.kill()
        filler.wait()
        (folder / "filler").unlink()
