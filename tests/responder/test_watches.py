"""From the watchers, through the rules, to what the human is sent and shown."""

import pytest

from kairos_core.units import HOUR, MINUTE
from kairos_responder.job_patterns import pattern_advice
from kairos_responder.watches import watch_states
from tests.support.notifier import Desk
from tests.support.receiver import Receiver
from tests.support.repos import make_repo, write
from tests.support.watching import Watching


class Household:
    def __init__(self, home, clock, receiver, *watches):
        self.clock = clock
        self.desk = Desk(home, clock, receiver, self._patterns)
        self.desk.configure(watches=list(watches))
        self.watching = Watching(home, clock, *watches, sink=self.desk.episodes)

    def live(self, seconds):
        """Returns the messages of that time, which passes within each alert's lease."""
        messages = []
        for _ in range(round(seconds / (12 * MINUTE))):
            self.watching.look(12 * MINUTE)
            messages += self.desk.run(0)
        return messages

    def report(self, job, error):
        self.watching.reports.ended(job, self.clock.now(), error)

    def _patterns(self):
        return pattern_advice(self.watching, self.desk.settings, self.clock.now())


@pytest.fixture
def at_home(home, clock):
    """It is noon."""
    with Receiver() as receiver:
        yield lambda *watches: Household(home, clock, receiver, *watches)


def test_work_left_uncommitted_appears_once_in_the_summary(at_home, clock, tmp_path):
    repo = make_repo(tmp_path / "site")
    day = at_home({"id": "site", "type": "git", "path": str(repo), "interval": "36m"})
    for step in range(5):
        write(repo / "app.py", f"step {step}", at=clock.now())
        assert day.live(12 * MINUTE) == []
    assert day.live(17 * HOUR) == []
    [summary] = day.live(6 * HOUR)
    assert summary["title"].startswith("Kairos summary")
    assert (summary["alerts"], summary["body"].count("1 uncommitted file")) == (["Git"], 1)


def test_a_job_that_failed_at_three_and_recovered_at_four_wakes_no_one(at_home):
    night = at_home()
    night.live(15 * HOUR)
    for _ in range(3):
        night.report("backup", "exited with status 1")
    assert night.live(HOUR) == []
    [state] = watch_states(night.desk.context, night.watching)
    assert (state.subject, state.state) == ("backup", "firing")
    night.report("backup", "")
    assert night.live(2.8 * HOUR) == []
    [summary] = night.live(HOUR)
    assert (summary["alerts"], "1 ended" in summary["title"]) == (["CronFailure"], True)
    assert watch_states(night.desk.context, night.watching)[0].state == "ok"


def test_the_summary_advises_staggering_jobs_that_fail_in_the_same_hour(at_home, clock):
    week = at_home()
    clock.advance(15 * HOUR)
    for night in range(3):
        clock.advance(24 * HOUR if night else 0)
        for job in ("backup", "sync"):
            week.report(job, "exited with status 1")
    [summary] = week.live(5 * HOUR)
    assert "backup and sync failed between 03:00 and 04:00 on 3 days" in summary["body"]
