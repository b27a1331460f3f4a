"""Runs: what the workflows did, and each step's output."""

from typing import Any

from kairos_responder.pages.sources import Sources
from kairos_responder.workflows.store import RunStore

RUNS_SHOWN = 100


def runs(sources: Sources) -> dict[str, Any]:
    return {
        "runs": _store(sources).list(limit=RUNS_SHOWN),
        "folder": sources.context.home.workflows,
        "mistakes": sources.library.current().errors,
    }


def run(sources: Sources, number: int) -> dict[str, Any]:
    return {"run": _store(sources).detail(number)}


def _store(sources: Sources) -> RunStore:
    return RunStore(sources.context.database, sources.context.clock)
