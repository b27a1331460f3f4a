"""The worker's life: build the parts, start their loops, and stop them again."""

import gc
import logging
import time

from flask import Flask

from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.wiring import wire
from kairos_core.locks import take_lock
from kairos_core.web.app import create_app
from kairos_core.web.monitoring import monitoring_routes

log = logging.getLogger(__name__)

STOP_SECONDS = 5


class Runner:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        # When gunicorn replaces a worker the two overlap, and only one may tick.
        for part in launch.parts:
            take_lock(launch.home.folder("run") / f"{part}.loops", wait=True)
        self._wired = wire(launch)
        self._loops = [loop for feature in self._wired.features for loop in feature.loops]

    def start(self) -> Flask:
        routes = [monitoring_routes(self._wired.features), *self._wired.routes]
        app = create_app(self._launch.running.address, self._launch.tokens, routes)
        # What exists by now lives for ever, so later collections need not walk it.
        gc.collect()
        gc.freeze()
        for loop in self._loops:
            loop.start()
        return app

    def stop(self) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        for loop in self._loops:
            loop.stop()
        for loop in self._loops:
            loop.join(max(0, deadline - time.monotonic()))
        for feature in reversed(self._wired.features):
            try:
                feature.close()
            except Exception:
                log.exception("%s did not close cleanly", type(feature).__name__)
