"""Makes any process a Claude Code session, by the entry that the real tool would write for it."""

import json
import sys
from pathlib import Path

from kairos_exporter.system import native_processes


def register(config, pid, folder, conversation, **fields):
    entry = {"pid": pid, "sessionId": conversation, "cwd": str(folder), "nameSource": "derived"}
    if sys.platform == "linux":
        entry["procStart"] = str(native_processes().status(pid).start)
    path = Path(config, "sessions", f"{pid}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(entry | fields))
    return path
