"""What a close look costs, and whether it delays the samples.

An inspector and a sampler share this process, as they do in the daemon, and watch real sessions.

1. Evidence, for a session of 2 and of 200 processes. Each has its output file open and one writes.
   The wall time includes the 0.6 s for which files are watched.
2. The look behind the leftovers glance, once sizes are known, with few and with many folders.
3. The gaps between samples, due every 0.1 s, while nothing else is done and then while an ended
   session's temp folder of 500,000 files is measured.
"""

import os
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import median

from kairos_core.resources import Resource
from kairos_core.units import DAY, MB
from tests.support.culprits.scene import Scene
from tests.support.installation import Installation

FILES = 500_000
REPEATS = 5


def timed(work):
    """The worst wall time and the median CPU time, in milliseconds."""
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.monotonic(), time.process_time()
        work()
        walls.append(time.monotonic() - wall)
        cpus.append(time.process_time() - cpu)
    return f"{1000 * max(walls):.0f} | {1000 * median(cpus):.1f}"


def evidence(scene):
    print("| Evidence | Processes | Worst wall ms | CPU ms |\n|---|--:|--:|--:|")
    for count in (2, 200):
        agent = scene.agent(f"of-{count}")
        agent.load("writer", "write", MB, 60 * MB)
        for _ in range(count - 2):
            agent.run("sleep", 600)
        inspector = scene.inspector()
        session = inspector.targets(agent.project.name)[0].session
        assert inspector.evidence(Resource.DISK, session).files[0].growth_rate
        for resource in (Resource.DISK, Resource.MEMORY, Resource.CPU):
            figures = timed(lambda: inspector.evidence(resource, session))  # noqa: B023
            print(f"| {resource} | {count} | {figures} |")


def glance(scene):
    print("\n| Temp folders | Worktrees | Worst wall ms | CPU ms |\n|--:|--:|--:|--:|")
    inspector, repository = scene.inspector(), scene.repository("repository")
    for folders, worktrees in ((range(5), range(0)), (range(5, 500), range(27))):
        for number in folders:
            scene.old_temp_folder(scene.kairos.project(f"old-{number % 50}"))
        for number in worktrees:
            scene.worktree(repository, f".claude/worktrees/{number}")
        assert len(inspector.leftovers(60)) == folders.stop + worktrees.stop
        figures = timed(lambda: inspector.leftovers(max_age=DAY))
        print(f"| {folders.stop} | {worktrees.stop} | {figures} |")


def large_folder(scene):
    folder = scene.old_temp_folder(scene.kairos.project("large"))
    for number in range(FILES):
        if number % 1000 == 0:
            (inner := folder / str(number)).mkdir()
        os.close(os.open(f"{inner}/{number}", os.O_CREAT))
    scene.kairos.configure(sample_interval="0.1s")
    inspector, sampled = scene.inspector(), []
    scene.sampler.subscribe(lambda: sampled.append(time.monotonic()))
    scene.sampler.loops[0].start()

    def measure():
        assert all(each.size_bytes for each in inspector.leftovers(200, max_age=0))

    print("\n| While | Seconds | Median gap ms | Longest gap ms |\n|---|--:|--:|--:|")
    for label, work in (("Idle", lambda: time.sleep(5)), (f"{FILES:,} files", measure)):
        began = time.monotonic()
        work()
        gaps = [1000 * (b - a) for a, b in pairwise(list(sampled)) if b > began]
        print(
            f"| {label} | {time.monotonic() - began:.1f} | {median(gaps):.0f} | {max(gaps):.0f} |"
        )
    scene.sampler.loops[0].stop()


def main():
    for part in (evidence, glance, large_folder):
        with (
            tempfile.TemporaryDirectory(prefix="kairos-", dir="/var/tmp") as root,
            closing(Installation(Path(root).resolve())) as kairos,
            closing(Scene(kairos)) as scene,
        ):
            os.environ.clear()
            os.environ.update(kairos.environment)
            part(scene)


if __name__ == "__main__":
    main()
