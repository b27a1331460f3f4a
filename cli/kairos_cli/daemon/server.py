"""gunicorn: a master that only restarts, and one worker that does everything."""

import gc
import os
import signal
import sys
import threading
from typing import TYPE_CHECKING, Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.workers.gthread import ThreadWorker

from kairos_cli.daemon.launch import Launch
from kairos_cli.output import print_error
from kairos_core.errors import KairosError

if TYPE_CHECKING:
    from kairos_cli.daemon.runner import Runner

# gunicorn wakes each process every second, which would cost as much as measuring does.
IDLE_SECONDS = 20
HUNG_WORKER_SECONDS = 120


class _RestfulArbiter(Arbiter):  # type: ignore[misc]
    def wait_for_signals(self, timeout: float = 1.0) -> Any:
        return super().wait_for_signals(IDLE_SECONDS if self.WORKERS else timeout)

    def handle_int(self) -> None:
        # Ctrl-C stops as cleanly as SIGTERM does.
        self.handle_term()


class RestfulWorker(ThreadWorker):  # type: ignore[misc]
    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        super().wait_for_and_dispatch_events(timeout if self.nr_conns else IDLE_SECONDS)

    def init_signals(self) -> None:
        super().init_signals()
        signal.signal(signal.SIGINT, self.handle_exit)


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._runner: Runner | None = None
        self._workers_started = 0
        # Only the master keeps the writing end, so the worker reads its death as end of file.
        self._master_alive, self._master_end = os.pipe()
        super().__init__()

    def load_config(self) -> None:
        launch = self._launch
        settings = {
            "bind": f"fd://{launch.listener}",
            "workers": 1,
            "worker_class": RestfulWorker,
            "threads": 8,
            "timeout": HUNG_WORKER_SECONDS,
            "graceful_timeout": 10,
            "loglevel": "warning",
            "control_socket_disable": True,
            # Named, because gunicorn exits when it finds no temp folder with free space.
            "worker_tmp_dir": str(launch.home.folder("run")),
            "certfile": launch.running.certificate and str(launch.running.certificate),
            "keyfile": launch.tls_key and str(launch.tls_key),
            "pre_fork": lambda arbiter, worker: self._count_worker(),
            "worker_exit": lambda arbiter, worker: self._stop(),
        }
        for name, value in settings.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        """Runs in the worker."""
        os.close(self._master_end)
        from kairos_cli.daemon.heap import use_one_arena

        use_one_arena()
        threading.Thread(target=self._end_with_master, name="master", daemon=True).start()
        from kairos_cli.daemon.runner import Runner

        try:
            self._runner = Runner(self._launch)
        except KairosError as error:
            print_error(error)
            sys.exit(Arbiter.WORKER_BOOT_ERROR)
        return self._runner.start(first=self._workers_started == 1)

    def run(self) -> None:
        arbiter = _RestfulArbiter(self)
        # The worker shares the master's pages for as long as no collection writes to them.
        gc.collect()
        gc.freeze()
        arbiter.run()

    def _count_worker(self) -> None:
        self._workers_started += 1

    def _stop(self) -> None:
        if self._runner:
            self._runner.stop()

    def _end_with_master(self) -> None:
        os.read(self._master_alive, 1)
        # At once, so that the port and the locks are free for the next start.
        os._exit(1)
