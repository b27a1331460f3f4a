"""The worker's life: build the parts, start their loops, and stop them again."""

import gc
import logging
import time

from flask import Flask

from kairos_cli.daemon.greeting import greet
from kairos_cli.daemon.heap import HeapTrimmer
from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.wiring import Wiring
from kairos_core.daily_log import start_logging
from kairos_core.settings.store import SettingsStore
from kairos_core.web.app import create_app
from kairos_core.web.monitoring import monitoring_routes

log = logging.getLogger(__name__)

STOP_SECONDS = 5


class Runner:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._settings = SettingsStore(launch.home)
        alone = len(launch.parts) == 1
        start_logging(launch.home, self._settings, launch.parts[0] if alone else "kairos")
        self._wired = Wiring(launch, self._settings)
        self._wired.features.append(HeapTrimmer())
        self._loops = [loop for feature in self._wired.features for loop in feature.loops]

    def start(self, *, first: bool) -> Flask:
        launch = self._launch
        routes = [monitoring_routes(self._wired.features), *self._wired.routes]
        app = create_app(
            launch.running.address, launch.tokens, routes, lambda: self._settings().proxy_hosts
        )
        if first:
            greet(launch, self._wired.exporter.sessions() if "exporter" in launch.parts else ())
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
