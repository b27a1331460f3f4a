"""How many processes each session starts, most of which live and die between two samples.

The system tells how many pids it gave out, but not to whom. Those that no sample saw are shared
out by the effort of the unseen children that each session reaped. No session gets more than that
effort could have paid for, so threads and other users' processes mostly stay unattributed.
"""

from collections.abc import Mapping

from kairos_exporter.tracking.session import TrackedSession
from kairos_exporter.tracking.table import Changes


def count_starts(changes: Changes, unseen_effort: Mapping[TrackedSession | None, float]) -> float:
    """Adds to the sessions' totals, and returns the starts that are left unattributed."""
    for process in changes.born:
        if session := process.owner or process.left:
            session.totals.starts += 1
    unseen = max(0, changes.pids_given_out - len(changes.born))
    share = min(1, unseen / (sum(unseen_effort.values()) or 1))
    left: float = unseen
    for session, effort in unseen_effort.items():
        if session:
            session.totals.starts += effort * share
            left -= effort * share
    return max(0, left)
