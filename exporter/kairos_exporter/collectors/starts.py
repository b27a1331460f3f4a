"""How many processes each session starts, most of which live and die between two samples.

The system tells how many pids it gave out, but not to whom. Those that no sample saw are shared
out by the effort of the unseen children that each process reaped. None gets more than that effort
could have paid for, so threads and other users' processes mostly stay unattributed.
"""

from collections.abc import Mapping

from kairos_exporter.tracking.process import Process
from kairos_exporter.tracking.table import Changes

# The effort of a small command, such as `git status`.
TYPICAL_EFFORT = 4


def count_starts(changes: Changes, unseen_effort: Mapping[Process, float]) -> float:
    """Adds to the sessions' totals, and returns the starts that are left unattributed."""
    for process in changes.born:
        if session := process.owner or process.left:
            session.totals.starts += 1
    unseen: float = changes.pids_given_out - len(changes.born)
    if unseen <= 0:
        return 0
    # Far more effort than so many small commands would take comes from a few large ones. Without
    # this, one session's compiler would be charged with another's storm.
    fitting = TYPICAL_EFFORT * unseen
    weights = {p: min(effort, fitting**2 / effort) for p, effort in unseen_effort.items()}
    weight_left, unattributed = sum(weights.values()), 0.0
    # Those that reach their limit come first, and the others share what they leave.
    for process in sorted(weights, key=lambda p: unseen_effort[p] / weights[p]):
        weight = weights[process]
        starts = min(unseen_effort[process], unseen * weight / max(weight, weight_left))
        unseen, weight_left = unseen - starts, weight_left - weight
        if process.owner:
            process.owner.totals.starts += starts
        else:
            unattributed += starts
    return unattributed + max(0, unseen)
