import json
from dataclasses import replace

import pytest

from kairos_responder.notify.service import Notifier
from kairos_responder.triage import Triage
from tests.support.responder import an_alert

LOWER_BOTH = [
    {"id": number, "severity": "low", "reason": "known", "note": "Seen\nbefore"}
    for number in (1, 2)
]


@pytest.fixture
def triage(bench):
    agent = "echo call >> trail; cat > prompt; cat answer"
    settings = {"agents": {"judge": {"command": agent}}, "triage": {"agent": "judge"}}
    bench.configure(json.dumps(settings | {"quiet_hours": "off"}))
    holds = {}
    triage = Triage(bench.context, holds.__setitem__)

    def show(answer, *alerts):
        if answer is not None:
            (bench.folder / "answer").write_text(answer)
        bench.context.episodes.receive(alerts)
        triage.tick()
        return bench.context.episodes.firing()

    show.holds = holds
    return show


def test_it_lowers_a_new_alert_with_its_reason_and_cannot_touch_a_critical_one(bench, triage):
    answer = f"Here:\n```json\n{json.dumps(LOWER_BOTH)}\n```"
    mild, grave = triage(answer, an_alert("Mild"), an_alert("Grave", "critical"))
    assert (mild.severity, mild.level_reason) == ("low", "lowered by triage: known")
    assert mild.notes == {"triage": "Triage: Seen before"}
    assert (grave.severity, grave.level, grave.notes) == ("critical", None, {})
    new, known = (bench.folder / "prompt").read_text().split("Already firing")
    assert ("Mild" in new, "Grave" in new, "Grave" in known) == (True, False, True)


def test_it_runs_only_when_there_is_something_new(bench, triage):
    triage("[]")
    triage("[]", an_alert())
    triage("[]", an_alert(annotations={"value": "2"}))
    Triage(bench.context, lambda *_: None).tick()
    assert bench.lines() == ["call"]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "I cannot say.",
        "[7]",
        '[{"id": 1, "severity": "high", "reason": "worse"}]',
        '[{"id": 1, "severity": "low"}]',
    ],
)
def test_the_rules_verdict_stands_and_the_alert_is_released(triage, answer):
    (episode,) = triage(answer, an_alert(severity="medium"))
    assert (episode.severity, episode.notes) == ("medium", {"triage": ""})


def test_a_verdict_lapses_when_the_alert_gets_worse(triage):
    alert = an_alert(severity="medium", source="kairos")
    triage(json.dumps(LOWER_BOTH), alert)
    (episode,) = triage(None, replace(alert, labels={**alert.labels, "severity": "high"}))
    assert episode.severity == "high"


def test_it_is_off_by_default_and_then_holds_nothing(bench, triage):
    bench.configure("")
    (episode,) = triage("[]", an_alert())
    assert (triage.holds["triage"](episode), bench.lines()) == (0, [])


@pytest.mark.parametrize(("verdict", "messages"), [([], 1), (LOWER_BOTH, 0)])
def test_the_human_hears_of_an_alert_only_after_the_verdict(bench, triage, verdict, messages):
    notifier = Notifier(bench.context)
    notifier.hold_for("triage", triage.holds["triage"])

    def queued():
        notifier.tick()
        return len(bench.context.database.query("SELECT * FROM outbox"))

    bench.context.episodes.receive([an_alert()])
    assert queued() == 0
    triage(json.dumps(verdict))
    assert queued() == messages
