"""What the pages read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from flask import g

from kairos_core.errors import UnavailableError
from kairos_core.insight import Insight
from kairos_core.readings import WatchSource
from kairos_core.settings.store import SettingsStore
from kairos_responder.api.roster import Roster
from kairos_responder.asks.desk import AskDesk
from kairos_responder.context import Context
from kairos_responder.workflows.library import Library


@dataclass(frozen=True)
class Sources:
    context: Context
    store: SettingsStore
    roster: Roster
    desk: AskDesk
    insight: Insight
    watches: WatchSource

    @cached_property
    def library(self) -> Library:
        return Library(self.context.home, self.store)


@contextmanager
def unless_down(part: str) -> Iterator[None]:
    """The page goes on without what that part would have given, and its banner says so."""
    try:
        yield
    except UnavailableError:
        g.down.add(part)
