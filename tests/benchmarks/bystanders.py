"""A thousand seeded rounds of listing, pausing and stopping leftovers among look-alikes.

Each round has an ended session, a live one and several bystanders. All are real processes called
`sleep`, nearly all in one folder. Bystanders take over the pids of the ended tool and its commands,
also while the command waits for consent. A quarter of the rounds run as without the daemon. The
run fails at the first bystander that is listed or signalled, and at the first leftover that is not.
It needs Linux and root, for a pid namespace.
"""

import tempfile
from pathlib import Path

from tests.support.culprits.bystanders import play_rounds


def main():
    with tempfile.TemporaryDirectory(prefix="kairos-", dir="/var/tmp") as folder:
        totals = play_rounds(1000, Path(folder).resolve())
    print(
        "| Rounds | Leftovers listed | Stopped | Bystanders untouched | Of them, on a reused pid |"
    )
    print("|--:|--:|--:|--:|--:|")
    columns = ("rounds", "listed", "stopped", "bystanders", "reused_pids")
    print("|", " | ".join(f"{totals[column]:,}" for column in columns), "|")


if __name__ == "__main__":
    main()
