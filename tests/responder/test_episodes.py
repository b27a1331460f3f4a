from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.alerts import Severity
from kairos_core.errors import UnavailableError
from kairos_core.units import DAY, HOUR, MINUTE
from kairos_responder.episodes import Episodes
from kairos_responder.intake.leases import Leases
from kairos_responder.schema import open_state
from tests.support.clock import NOON, FakeClock
from tests.support.responder import an_alert, make_context
from tests.support.settings import settings_from

SETTINGS = settings_from("notifications: {intake: {keep_most: 100}}")
ALERT = an_alert()
MILD, GRAVE = (an_alert(severity=s, source="kairos") for s in ("medium", "critical"))


@pytest.fixture
def context(home, clock):
    return make_context(home, clock, lambda: SETTINGS)


@pytest.fixture
def episodes(context):
    return context.episodes


@pytest.fixture
def leases(context):
    started = Leases(context)
    started.tick()
    return started


def resolved(alert, at=NOON):
    return replace(alert, resolved=True, ends_at=at)


def states(episodes):
    changed = sorted(episodes.changed_since(0), key=lambda episode: episode.id)
    return [(episode.ended_at is not None, episode.recovered) for episode in changed]


def wait(leases, clock, seconds):
    end = clock.now() + seconds
    while (pause := leases.tick()) == 0 or clock.now() < end:
        clock.advance(min(pause, end - clock.now()))


FIRING, RESOLVED, LAPSED = (False, False), (True, True), (True, False)


def test_a_mere_repeat_renews_the_lease_and_wakes_no_one(episodes):
    episodes.receive([ALERT])
    episodes.note(1, 'ask "a.b"', "Asked.")
    [before], woken = episodes.firing(), []
    episodes.subscribe(lambda: woken.append(True))
    episodes.receive([replace(ALERT, ends_at=NOON + 240)])
    episodes.note(1, 'ask "a.b"', "Asked.")
    episodes.set_level(1, None, "")
    assert not woken
    assert episodes.changed_since(before.revision) == []
    assert episodes.get(1).alert.ends_at == NOON + 240
    assert before.notes == {'ask "a.b"': "Asked."}


def test_new_annotations_are_a_change_to_the_same_episode(episodes):
    episodes.receive([ALERT])
    episodes.receive([replace(ALERT, annotations={"value": "9"})])
    [episode] = episodes.changed_since(1)
    assert (episode.id, episode.alert.figure("value")) == (1, 9)


@given(st.lists(st.tuples(st.integers(0, 1), st.booleans()), max_size=8))
def test_no_order_of_late_repeats_disturbs_the_next_episode(late):
    episodes = Episodes(open_state(None), FakeClock(NOON + 20))
    first, second = ALERT, replace(ALERT, starts_at=NOON + 10)
    episodes.receive([first, resolved(first, NOON + 5), first, second])
    reports = [(first, resolved(first, NOON + 5)), (second, second)]
    episodes.receive([reports[which][ended] for which, ended in late])
    assert states(episodes) == [RESOLVED, FIRING]


def test_a_sender_that_always_gives_the_same_start_is_heard_again_later(episodes, clock):
    episodes.receive([ALERT, resolved(ALERT)])
    clock.advance(2 * HOUR)
    episodes.receive([ALERT])
    assert states(episodes) == [RESOLVED, FIRING]
    episodes.receive([resolved(ALERT, clock.now())])
    assert states(episodes) == [RESOLVED, RESOLVED]


def test_a_late_repeat_is_harmless_from_a_sender_whose_clock_is_behind(episodes, clock):
    clock.advance(5 * HOUR)
    episodes.receive([ALERT, resolved(ALERT, NOON + 5), ALERT])
    assert states(episodes) == [RESOLVED]


def test_an_alert_first_seen_resolved_is_recorded_once(episodes):
    episodes.receive([resolved(ALERT)] * 2)
    assert states(episodes) == [RESOLVED]
    assert not episodes.get(1).seen_firing


def test_a_resolution_that_says_unrecovered_is_no_recovery(episodes):
    gone = resolved(replace(ALERT, annotations={"unrecovered": "the session ended"}))
    episodes.receive([ALERT, gone, gone])
    assert states(episodes) == [LAPSED]
    assert episodes.get(1).revision == 2


@pytest.mark.parametrize(
    "webhooks",
    [
        [[GRAVE, resolved(MILD)]],
        [[resolved(MILD), GRAVE]],
        [[GRAVE], [resolved(MILD)]],
        [[resolved(MILD)], [GRAVE]],
        [[GRAVE, MILD], [GRAVE, MILD], [MILD], [resolved(MILD), GRAVE]],
    ],
)
def test_a_change_of_labels_through_alertmanager_is_one_episode(episodes, leases, clock, webhooks):
    for alerts in ([MILD], *webhooks):
        episodes.receive(alerts, relabel_wait=MINUTE)
        wait(leases, clock, 30)
        assert states(episodes) == [FIRING]
    wait(leases, clock, 2 * MINUTE)
    [episode] = episodes.firing()
    assert (episode.severity, episode.revision) == (Severity.CRITICAL, 2)

    episodes.receive([resolved(GRAVE)], relabel_wait=MINUTE)
    episodes.receive([GRAVE], relabel_wait=MINUTE)
    wait(leases, clock, 2 * MINUTE)
    assert states(episodes) == [RESOLVED]


@pytest.mark.parametrize("before", [[], [MILD]], ids=["never seen firing", "seen firing"])
def test_the_end_of_old_labels_does_not_swallow_the_new_ones(episodes, leases, clock, before):
    episodes.receive([*before], relabel_wait=MINUTE)
    episodes.receive([resolved(MILD)], relabel_wait=MINUTE)
    wait(leases, clock, 10 * MINUTE)
    assert states(episodes) == [RESOLVED]
    episodes.receive([GRAVE, resolved(MILD)], relabel_wait=MINUTE)
    [episode] = episodes.firing()
    assert (episode.severity, episode.seen_firing) == (Severity.CRITICAL, True)


def test_sent_directly_any_label_set_ends_it_unless_the_batch_has_its_successor(episodes):
    episodes.receive([MILD])
    episodes.receive([GRAVE, resolved(MILD)])
    assert states(episodes) == [FIRING]
    episodes.receive([resolved(MILD)])
    assert states(episodes) == [RESOLVED]


def test_a_lease_that_runs_out_is_no_recovery_and_the_episode_can_go_on(episodes, leases, clock):
    episodes.receive([replace(ALERT, ends_at=NOON + 240)])
    wait(leases, clock, 239)
    assert states(episodes) == [FIRING]
    wait(leases, clock, 2)
    assert states(episodes) == [LAPSED]
    episodes.receive([ALERT])
    assert states(episodes) == [FIRING]


@pytest.mark.parametrize("gap", ["sleep", "restart"])
def test_no_lease_runs_out_in_a_gap_or_just_after_it(context, episodes, leases, clock, gap):
    episodes.receive([replace(ALERT, ends_at=NOON + 240), an_alert("Unleased")])
    leases.tick()
    clock.sleep(2 * DAY)
    leases = Leases(context) if gap == "restart" else leases
    wait(leases, clock, 4 * MINUTE)
    assert states(episodes) == [FIRING] * 2
    wait(leases, clock, 2 * MINUTE)
    assert states(episodes) == [LAPSED] * 2


def test_ended_alerts_are_pruned_by_number_and_age_and_revisions_still_rise(context, leases, clock):
    episodes = context.episodes
    episodes.receive([resolved(an_alert(f"A{n}"), NOON - 200 + n) for n in range(150)])
    wait(leases, clock, HOUR)
    assert len(states(episodes)) == 100
    clock.advance(8 * DAY)
    leases.tick()
    restarted = Episodes(context.database, clock)
    restarted.receive([ALERT])
    assert [episode.revision for episode in restarted.changed_since(0)] == [150, 151]


def test_at_the_limit_only_new_lesser_alerts_from_outside_are_refused(episodes):
    episodes.receive([ALERT], max_firing=1)
    batch = [ALERT, an_alert("New"), an_alert("Grave", "critical"), MILD]
    with pytest.raises(UnavailableError, match="1 new ones were not taken"):
        episodes.receive(batch, max_firing=1)
    assert [episode.alert.name for episode in episodes.firing()] == ["Trouble", "Grave", "Trouble"]
    with pytest.raises(UnavailableError):
        episodes.receive([an_alert("Graver", "critical")], max_firing=1)


def test_a_level_moves_an_alert_between_the_counts_but_never_lowers_a_critical_one(episodes):
    episodes.receive([ALERT, GRAVE])
    for episode in (1, 2):
        episodes.set_level(episode, Severity.LOW, "noise")
    assert episodes.count_firing() == {"low": 1, "medium": 0, "high": 0, "critical": 1}
