"""gunicorn: a master that only restarts, and one worker that does everything."""

import gc
import os
import threading
import time
from typing import TYPE_CHECKING, Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.worker import IDLE_SECONDS, RETRY_SECONDS, Worker

if TYPE_CHECKING:
    from kairos_cli.daemon.runner import Runner

HUNG_WORKER_SECONDS = 120
THREADS = 8
# A worker that runs out of descriptors dies, and macOS allows 256. The rest wait in the backlog.
CONNECTIONS = 128


class _Master(Arbiter):  # type: ignore[misc]
    def wait_for_signals(self, timeout: float = 1.0) -> Any:
        return super().wait_for_signals(IDLE_SECONDS if self.WORKERS else timeout)

    def handle_int(self) -> None:
        # Ctrl-C stops as cleanly as SIGTERM does.
        self.handle_term()

    def handle_ttin(self) -> None:
        """gunicorn would add a worker, and a terminal sends this to a job in the background."""

    def handle_usr2(self) -> None:
        """gunicorn would start a second master."""

    def spawn_worker(self) -> None:
        try:
            super().spawn_worker()
        except OSError as error:
            if os.getpid() != self.pid:
                raise
            # gunicorn would exit, just when the machine has run out of processes or memory.
            self.log.error("cannot start a worker (%s); trying again", error.strerror)
            time.sleep(RETRY_SECONDS)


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
            "worker_class": Worker,
            "threads": THREADS,
            "worker_connections": CONNECTIONS,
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
        threading.Thread(target=self._end_with_master, name="master", daemon=True).start()
        from kairos_cli.daemon.runner import Runner

        self._runner = Runner(self._launch)
        return self._runner.start(first=self._workers_started == 1)

    def run(self) -> None:
        arbiter = _Master(self)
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
