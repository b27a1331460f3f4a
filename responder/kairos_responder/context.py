"""What each of the responder's features is built from."""

from dataclasses import dataclass

from kairos_core.clock import Clock
from kairos_core.database import Database
from kairos_core.home import Home
from kairos_core.parts import Exporter, Inspector
from kairos_core.settings.model import CurrentSettings
from kairos_responder.episodes import Episodes


@dataclass(frozen=True)
class Context:
    home: Home
    settings: CurrentSettings
    clock: Clock
    database: Database
    episodes: Episodes
    exporter: Exporter
    inspector: Inspector
    # Say what would be sent and done, and do none of it.
    observe: bool = False
