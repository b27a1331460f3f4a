"""gunicorn's threaded worker, made to rest when idle and to outlast a machine in trouble."""

import os
import signal
import sys
import threading
import time
from typing import Any

from gunicorn.arbiter import Arbiter
from gunicorn.workers.gthread import ThreadWorker

from kairos_cli.output import print_error
from kairos_core.errors import KairosError

# gunicorn wakes each process every second, which would cost as much as measuring does.
IDLE_SECONDS = 20
RETRY_SECONDS = 3


class Worker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        """Returns only when the worker stops."""
        try:
            from kairos_cli.daemon.heap import use_one_arena

            use_one_arena()
            super().init_process()
        except Exception as error:
            if self.age > 1 and not self.booted:
                # gunicorn would give up for good, but what killed the last worker may pass.
                self.log.error("the new worker cannot start (%s); trying again", error)
                time.sleep(RETRY_SECONDS)
                os._exit(1)
            if not isinstance(error, KairosError):
                raise
            print_error(error)
            sys.exit(Arbiter.WORKER_BOOT_ERROR)

    def init_signals(self) -> None:
        super().init_signals()
        signal.signal(signal.SIGINT, self.handle_exit)

    def get_thread_pool(self) -> Any:
        """With all its threads: a worker dies if a request needs one that it cannot start."""
        pool = super().get_thread_pool()
        all_started = threading.Event()
        try:
            for _ in range(self.cfg.threads):
                pool.submit(all_started.wait)
        finally:
            all_started.set()
        return pool

    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        super().wait_for_and_dispatch_events(timeout if self.nr_conns else IDLE_SECONDS)
