"""Small disks and a small memory, in a mount namespace that only one test's processes enter."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.support.installation import Installation
from tests.support.tools import program, require, require_root
from tests.support.waiting import wait_for

CGROUPS = Path("/sys/fs/cgroup")


class SmallMachine(Installation):
    """Its mounts go when the last process in its namespace has ended."""

    def __init__(self, root):
        require_root("mount filesystems and limit memory")
        super().__init__(root)
        self._cgroup = None
        unshare = [program("unshare"), "--mount", "--propagation", "private"]
        self._holder = super().spawn([*unshare, "sh", "-c", "echo; exec sleep 900"], stdout=-1)
        with self._holder.stdout as ready:
            assert ready.readline(), "no mount namespace could be made"

    def spawn(self, command, **options):
        enter = [program("nsenter"), f"--target={self._holder.pid}", "--mount"]
        # Entering puts a process in /, and `--wd` would open the folder outside the namespace.
        there = ["env", f"--chdir={options.get('cwd', self.root)}"]
        return super().spawn([*enter, *there, *command], **options)

    def disk(self, size):
        image, folder = self.root / "disk.img", self.root / "disk"
        with image.open("wb") as file:
            file.truncate(int(size))
        subprocess.run([program("mkfs.ext4"), "-q", "-m0", "-b4096", image], check=True)
        return self._mount(folder, "-o", "loop", image)

    def tmpfs(self, size):
        return self._mount(self.root / "tmpfs", "-t", "tmpfs", "-o", f"size={int(size)}", "tmpfs")

    def limit_memory(self, size):
        """Kairos takes this for its container's limit. Returns the prefix that runs under it."""
        if (top := CGROUPS / "memory").is_dir():
            lines = Path("/proc/self/cgroup").read_text().splitlines()
            own = next(line.split(":", 2)[2] for line in lines if ":memory:" in line)
            parent = top / own.lstrip("/") if (top / own.lstrip("/")).is_dir() else top
            limit = "memory.limit_in_bytes"
        else:
            top, parent, limit = CGROUPS, CGROUPS, "memory.max"
        with suppress(OSError):
            (parent / self.root.name).mkdir()
            self._cgroup = parent / self.root.name
        require(self._cgroup and (self._cgroup / limit).exists(), "no memory cgroup can be made")
        (self._cgroup / limit).write_text(str(int(size)))
        self._mount(top, "--bind", self._cgroup)
        return ["sh", "-c", f'echo $$ > {top}/cgroup.procs && exec "$@"', "sh"]

    def inside(self, path):
        """How the test's own process reaches a path on one of these mounts."""
        return Path(f"/proc/{self._holder.pid}/root{path}")

    def free_space(self, mount):
        figures = os.statvfs(self.inside(mount))
        return figures.f_bavail * figures.f_frsize

    def close(self):
        super().close()

        def removed():
            with suppress(OSError):
                self._cgroup.rmdir()
            return not self._cgroup.exists()

        if self._cgroup:
            wait_for(removed, "the test's cgroup to empty")

    def _mount(self, folder, *arguments):
        folder.mkdir(exist_ok=True)
        assert self.spawn([program("mount"), *map(str, arguments), str(folder)]).wait() == 0
        return folder
