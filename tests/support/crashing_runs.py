"""`python -m tests.support.crashing_runs FOLDER`: runs FOLDER/rescue.yaml again and again.

Each time is in a home of its own, FOLDER/1, FOLDER/2 and so on, and ends with a kill -9 one
commit later than the last. It comes just before the commit, when the most is done and not saved.
"""

import itertools
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import kairos_responder.workflows.execution  # noqa: F401 (once, and not in every child)
from kairos_core.home import Home
from kairos_responder.workflows.definition import read_workflow
from tests.support.clock import FakeClock
from tests.support.settings import settings_from
from tests.support.workflows import Bench


def die_at(moment, database):
    moments = itertools.count(1)
    real = database.transaction

    def changes():
        return database.query("SELECT total_changes()")[0][0]

    @contextmanager
    def transaction(**options):
        with database._lock:
            outermost, before = not database._connection.in_transaction, changes()
            with real(**options) as connection:
                yield connection
                if outermost and changes() > before and next(moments) == moment:
                    os.kill(os.getpid(), signal.SIGKILL)

    database.transaction = transaction


def bench_in(folder):
    os.environ["HOME"] = str(folder)
    home = Home(folder / "kairos", folder / "kairos")
    home.create()
    bench = Bench(home, FakeClock(), real_notifier=True)
    bench.configure((folder.parent / "kairos.yaml").read_text())
    return bench


def main(root):
    # The parsers are built once, and not in every child.
    read_workflow(root / "rescue.yaml", settings_from((root / "kairos.yaml").read_text()))
    for moment in itertools.count(1):
        if (child := os.fork()) == 0:
            bench = bench_in(root / str(moment))
            bench.write((root / "rescue.yaml").read_text())
            bench.settle()
            run = bench.workflows.control.start("rescue", {})
            die_at(moment, bench.context.database)
            bench.finish(run)
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            sys.exit(status)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
