"""What the watchers remember across a restart: places in logs, usuals, and the gaps."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from kairos_core.clock import Clock
from kairos_core.files import write_whole
from kairos_core.home import Home
from kairos_exporter.watchers.gaps import Gaps

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 60


class Notebook:
    def __init__(self, home: Home, clock: Clock) -> None:
        self._path = home.state / "watchers.json"
        self._clock = clock
        self._saved_at = float("-inf")
        self.is_behind = False
        try:
            saved = json.loads(self._path.read_bytes())
            spans = [(start, end) for start, end in saved["gaps"]]
            self.gaps = Gaps(clock, [*spans, (float(saved["time"]), clock.now())])
            self.memories: dict[str, dict[str, Any]] = dict(saved["memories"])
        except (OSError, ValueError, KeyError, TypeError):
            # Nothing here is precious: the watchers start over from what they find.
            self.gaps, self.memories = Gaps(clock), {}

    @property
    def is_due(self) -> bool:
        return self.is_behind and self._clock.awake() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, memories: Mapping[str, Mapping[str, Any]]) -> None:
        self.is_behind, self._saved_at = False, self._clock.awake()
        saved = {"time": self._clock.now(), "gaps": self.gaps.spans, "memories": memories}
        try:
            if memories:
                write_whole(self._path, json.dumps(saved))
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            log.info("cannot save what the watchers remember: %s", error)
