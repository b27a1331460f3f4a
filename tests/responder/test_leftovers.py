from dataclasses import replace

import pytest

from kairos_core.leftovers import Kind, Leftover
from kairos_core.units import GB, HOUR
from kairos_responder.leftovers import LeftoverGlance
from tests.support.clock import NOON
from tests.support.responder import DescribedMachine, make_context
from tests.support.settings import settings_from

OLD = {"session": "s1", "name": "api", "tool": "claude-code", "since": NOON - HOUR}
SERVER = Leftover(Kind.PROCESS, **OLD, size_bytes=3 * GB, in_memory=True, pid=9, command="node")
TEMP = Leftover(Kind.TEMP_FOLDER, **OLD, size_bytes=3 * GB, path="/tmp/t")
TREE = Leftover(Kind.WORKTREE, **OLD, size_bytes=11 * GB, path="/src/w", uncommitted=2, unpushed=0)


@pytest.fixture
def glance(home, clock):
    """Each call is a look by a newly started daemon, and gives the alerts that then fire."""

    def look(*left, settings=""):
        machine = DescribedMachine(left=list(left))
        context = make_context(home, clock, lambda: settings_from(settings), machine)
        LeftoverGlance(context, context.episodes).tick()
        return context.episodes.firing()

    return look


@pytest.mark.parametrize(
    ("left", "summary"),
    [
        ([SERVER], "1 process (3 GB of memory)"),
        ([replace(SERVER, size_bytes=None)] * 20, "20 processes"),
        ([replace(TEMP, in_memory=True)], "1 temp folder (3 GB)"),
        ([TEMP, TREE], "1 temp folder (3 GB), 1 worktree (11 GB)"),
    ],
)
def test_leftovers_that_hold_a_lot_make_one_glance_that_draws_no_ask(glance, left, summary):
    [episode] = glance(*left)

    assert episode.alert.title == f"Ended sessions left {summary}"
    assert episode.severity == "medium"
    assert "resource" not in episode.alert.labels


def test_small_recent_and_doubtful_leftovers_make_none(glance):
    assert glance(TEMP, replace(SERVER, ended_at=NOON - 10), replace(TREE, maybe_in_use=True)) == []
    assert glance(SERVER, settings="leftovers: {glance: false}") == []


def test_the_glance_lasts_across_restarts_and_ends_only_on_a_measurement(glance, clock):
    [first] = glance(TREE)
    clock.advance(60)

    assert [episode.id for episode in glance(TREE)] == [first.id]
    assert [episode.id for episode in glance(replace(TREE, size_bytes=None))] == [first.id]
    assert glance() == []
