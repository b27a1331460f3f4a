"""Why each rule does or does not fire for a session, from the conditions themselves."""

from collections.abc import Iterator

from kairos_core.insight import Explanation
from kairos_core.resources import Resource
from kairos_core.units import format_duration, format_size
from kairos_rules.conditions import DESCRIBE, SESSION_CONDITIONS, USE_CONDITIONS
from kairos_rules.conditions.storm import counted
from kairos_rules.episodes import Episode
from kairos_rules.evaluator import Evaluator
from kairos_rules.history import SessionTrack
from kairos_rules.verdicts import CLEAR, FIRING, UNKNOWN, SessionCase, Verdict, amount, the_last

# What a verdict's `usual` is, where it is not the session's own.
_BESIDE = {
    "new_session": "borrowed usual",
    "above_others": "the others",
    "record": "highest of the week",
    "leak": "up from",
}


def explain(evaluator: Evaluator, track: SessionTrack, now: float) -> Iterator[Explanation]:
    settings = evaluator.settings
    if not settings.unusual_use.enabled:
        for resource in Resource:
            yield Explanation("all", resource, UNKNOWN, "`unusual_use.enabled` is off.")
        return
    stale = now - track.last_step.end > settings.history.step + settings.history.gap
    for resource in Resource:
        for episode in evaluator.episodes.open.values():
            if (episode.subject.session, episode.subject.resource) == (track.id, resource):
                yield _open_alert(episode, track.name, settings.unusual_use.recovery.after)
        for condition in (*USE_CONDITIONS, *SESSION_CONDITIONS):
            if resource not in condition.resources:
                continue
            case = evaluator.sessions.case(track, resource, condition.alertname)
            case.now, case.thorough = track.last_step.end, True
            if condition in USE_CONDITIONS and (stale or case.series.latest(case.now) is None):
                sentence = _unmeasured(track, resource, settings.history.step)
                yield Explanation(condition.rules[0], resource, UNKNOWN, sentence)
            else:
                yield from (_of(verdict, case) for verdict in condition.judge(case))


def _unmeasured(track: SessionTrack, resource: Resource, step: float) -> str:
    if track.sample and not track.last_step.end:
        return f"Its first step is not yet recorded; that takes up to {format_duration(step)}."
    return f"The last step has no figure for its {resource.noun}."


def _open_alert(episode: Episode, name: str, needed: float) -> Explanation:
    verdict = episode.verdict
    limit = _level(verdict._replace(window=None), episode.recovers_below)
    so_far = f"; {format_duration(episode.calm_for)} so far" if episode.calm_for else ""
    sentence = (
        "An alert is open, with the figures of its worst moment."
        f" {DESCRIBE[verdict.rule](verdict, name).sentence} It ends after"
        f" {format_duration(needed)} under {limit}{so_far}."
    )
    # The rule that raised it has a row of its own, with the present figures.
    return _explanation(verdict._replace(rule="open_alert"), sentence)


def _of(verdict: Verdict, case: SessionCase) -> Explanation:
    if verdict.state is FIRING:
        if (case.series.latest(case.now) or 0) < (verdict.recovers_below or 0) and (
            verdict.present is None
        ):
            verdict = verdict._replace(state=CLEAR, remark="the present use is low")
        else:
            return _explanation(verdict, DESCRIBE[verdict.rule](verdict, case.track.name).sentence)
    figures = []
    if verdict.value is not None:
        timed = verdict.window and verdict.rule != "storm"
        when = f" over {the_last(verdict.window)}" if timed else ""
        figures.append(_level(verdict, verdict.value) + when)
    if verdict.usual is not None:
        figures.append(f"{_BESIDE.get(verdict.rule, 'usual')} {_level(verdict, verdict.usual)}")
    if verdict.threshold is not None:
        figures.append(f"threshold {_level(verdict, verdict.threshold)}")
    sentence = ": ".join(filter(None, (", ".join(figures), verdict.remark)))
    return _explanation(verdict, f"{sentence[:1].upper()}{sentence[1:]}.")


def _level(verdict: Verdict, level: float) -> str:
    if verdict.rule == "storm":
        return counted(verdict.resource, level)
    return format_size(level) if verdict.rule == "temp_folder" else amount(verdict, level)


def _explanation(verdict: Verdict, sentence: str) -> Explanation:
    figures = verdict.window, verdict.value, verdict.usual, verdict.threshold
    return Explanation(verdict.rule, verdict.resource, verdict.state, sentence, *figures)
