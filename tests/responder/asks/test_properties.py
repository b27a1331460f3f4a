from collections import Counter
from contextlib import suppress
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_core.agents.messenger import Stage
from kairos_core.home import Home
from kairos_core.units import HOUR, MINUTE
from tests.support.asks import Crash, Office
from tests.support.clock import FakeClock

# Written out here, so that reordering the product's states cannot make the test agree with it.
ORDER = ["pending", "unreachable", "sent", "not_reached", "seen", "answering", "unanswered"]
ORDER += ["ended", "answered", "declined"]

events = st.one_of(
    st.tuples(st.just("wait"), st.sampled_from([1, 16 * MINUTE, 31 * MINUTE])),
    st.tuples(st.just("wait"), st.just(31 * MINUTE)),
    st.tuples(st.just("sleep"), st.sampled_from([-HOUR, MINUTE, 9 * HOUR])),
    st.tuples(st.just("stage"), st.sampled_from(Stage)),
    st.tuples(st.just("stage"), st.just(Stage.SEEN)),
    st.tuples(st.just("crash"), st.sampled_from(["before", "after"])),
    st.tuples(st.sampled_from(["at_a_prompt", "reachable"]), st.booleans()),
    st.tuples(st.sampled_from(["fire", "resolve", "restart", "inbox", "end"]), st.none()),
)


def play(office, event, value):
    firing = [episode.alert for episode in office.context.episodes.firing()]
    match event:
        case "wait":
            office.wait(value)
        case "sleep":
            office.clock.sleep(value)
        case "fire":
            office.fire()
        case "resolve" if firing:
            office.resolve(firing[0])
        case "restart":
            office.restart()
        case "inbox":
            office.desk.inbox.read(office.session.id)
        case "end":
            office.machine.listed = [replace(office.session, ended_at=office.clock.now())]
        case "stage" | "crash" | "at_a_prompt" | "reachable":
            setattr(office.tool, event, value)
    office.wait(1)


@settings(max_examples=40)
@given(before=st.lists(events, max_size=2), after=st.lists(events, min_size=6, max_size=16))
def test_one_ask_and_one_reminder_for_a_use_and_no_step_back(tmp_path_factory, before, after):
    folder = tmp_path_factory.mktemp("office")
    office = Office(Home(folder, folder), FakeClock())
    places = {}
    for event, value in [*before, ("fire", None), *after]:
        already = len(office.tool.messages)
        with suppress(Crash):
            play(office, event, value)
        if not office.context.episodes.firing() or office.machine.listed[0].ended_at:
            assert len(office.tool.messages) == already
        for ask in office.desk.reports():
            assert ORDER.index(ask.state) >= places.get(ask.code, 0)
            places[ask.code] = ORDER.index(ask.state)
    kinds = Counter((code, "a reminder" in text) for code, text in office.tool.messages)
    assert set(kinds.values()) <= {1}
    assert set(Counter(ask.alert for ask in office.desk.reports()).values()) <= {1}
    office.context.database.close()
