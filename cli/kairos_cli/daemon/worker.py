"""The worker: gunicorn's threaded one, made to rest when idle and outlast a machine in trouble."""

import math
import os
import pickle
import signal
import threading
import time
from typing import Any

from gunicorn.config import Config
from gunicorn.sock import create_sockets
from gunicorn.workers.gthread import ThreadWorker

from kairos_cli.daemon.heap import use_one_arena
from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.master import HEARTBEAT
from kairos_cli.daemon.runner import Runner
from kairos_cli.output import print_error
from kairos_core.errors import KairosError

# gunicorn wakes every second, which would cost as much as measuring does.
IDLE_SECONDS = 20
# A worker that runs out of descriptors dies, and macOS allows 256. The rest wait in the backlog.
CONNECTIONS = 128


def work(pickled_launch: bytes, master_alive: int, *, first: bool) -> int:
    """`first` is false for a worker that replaces another. Returns the exit status."""
    use_one_arena()
    threading.Thread(target=_end_with_master, args=[master_alive], daemon=True).start()
    try:
        _Worker(pickle.loads(pickled_launch), first).serve()
    except Exception as error:
        # Each retry would print the traceback again.
        if first and not isinstance(error, KairosError):
            raise
        print_error(error)
        return 1
    return 0


def _end_with_master(master_alive: int) -> None:
    os.read(master_alive, 1)
    # At once, so that the port and the locks are free for the next start.
    os._exit(1)


def _configuration(launch: Launch) -> Config:
    configuration = Config()
    settings = {
        "bind": f"fd://{launch.listener}",
        "threads": 8,
        "worker_connections": CONNECTIONS,
        "graceful_timeout": 4,
        "loglevel": "warning",
        # Named, because gunicorn exits when it finds no temp folder with free space.
        "worker_tmp_dir": str(launch.home.folder("run")),
        "certfile": launch.running.certificate and str(launch.running.certificate),
        "keyfile": launch.tls_key and str(launch.tls_key),
    }
    for name, value in settings.items():
        configuration.set(name, value)
    return configuration


class _Worker(ThreadWorker):  # type: ignore[misc]
    def __init__(self, launch: Launch, first: bool) -> None:
        cfg = _configuration(launch)
        log = cfg.logger_class(cfg)
        sockets = create_sockets(cfg, log)
        super().__init__(0, launch.running.pid, sockets, app=None, timeout=0, cfg=cfg, log=log)
        self._launch, self._first = launch, first
        self._runner: Runner | None = None
        self._last_heartbeat = -math.inf

    def serve(self) -> None:
        try:
            self.init_process()
        finally:
            if self._runner:
                self._runner.stop()

    def load_wsgi(self) -> None:
        self._runner = Runner(self._launch)
        self.wsgi = self._runner.start(first=self._first)

    def init_signals(self) -> None:
        super().init_signals()
        # Ctrl-C, and a terminal that closes, stop it as cleanly as SIGTERM does.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self.handle_exit)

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

    def notify(self) -> None:
        if time.monotonic() - self._last_heartbeat >= IDLE_SECONDS and self.is_parent_alive():
            self._last_heartbeat = time.monotonic()
            os.kill(self.ppid, HEARTBEAT)

    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        super().wait_for_and_dispatch_events(timeout if self.nr_conns else IDLE_SECONDS)
