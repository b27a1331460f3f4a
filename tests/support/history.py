"""Recorded history, for tests and benchmarks that need more of it than they can wait for."""

import math
import random

from kairos_core.snapshot import MountSample
from kairos_core.units import DAY, GB, HOUR, MB, MINUTE
from kairos_rules.history import MEMORY, Room, SessionTrack, Step
from kairos_rules.store import Store, history_file


def fill_history(home, session_ids, now, days=8):
    """Writes a row a minute until `now`: light use with a daily swell, a root disk and the memory.

    Call it before the rules start, since they read the file only then.
    """
    home.create()
    store = Store(history_file(home))
    machine, disk, memory = SessionTrack(""), Room("/"), Room(MEMORY)
    disk.size, disk.mount, memory.size = 1000 * GB, MountSample("/", "ext4", "system"), 32 * GB
    sessions = [SessionTrack(session) for session in session_ids]
    chance = random.Random(1).random
    with store.database.transaction():
        for back in range(round(days * DAY / MINUTE), -1, -1):
            end = now - back * MINUTE
            swell = 1.2 + math.sin(end / DAY * math.tau)
            for track in (*sessions, machine):
                busy = swell * chance()
                levels = (0.2 * busy, (0.3 + 0.1 * busy) * GB, 0.3 * MB * busy, 0.05 * MB * busy)
                track.last_step = Step(end, MINUTE, levels)
            disk.last_step = Step(end, MINUTE, (400 * GB + back * 2 * MB, 120 * MB / HOUR, None))
            memory.last_step = Step(end, MINUTE, ((20 - swell) * GB, 0, 0))
            store.save_steps([*sessions, machine, disk, memory])
    store.database.close()
