"""Checking an ask by measurement: the space freed, the second look, and recovery."""

from dataclasses import replace
from pathlib import PurePath

from kairos_core.alerts import Alert
from kairos_core.ask_policy import STORM, TEMP_FOLDER, Occasion
from kairos_core.resources import Resource
from kairos_core.settings.asks import AskSettings
from kairos_core.snapshot import SessionSample, Snapshot
from kairos_responder.asks.ask import Ask, Outcome
from kairos_responder.episodes import Episode


def sample_of(session: str, snapshot: Snapshot) -> SessionSample | None:
    return next((sample for sample in snapshot.sessions if sample.session == session), None)


def threshold_for(alert: Alert, occasion: Occasion, level: float | None) -> float | None:
    if "session" in alert.labels and alert.is_own:
        return alert.figure("recovery_threshold") or alert.figure("threshold")
    # The machine's alerts and outside ones set no limit for a session: better means halved.
    use = occasion.value if alert.is_own else level
    return use / 2 if use else None


def starting_point(threshold: float | None, path: str | None, snapshot: Snapshot) -> Outcome:
    """`path` is where the session writes, when the ask is about the disk."""
    mounts = [m for m in snapshot.mounts if path and PurePath(path).is_relative_to(m.mount)]
    if not mounts:
        return Outcome(threshold)
    mount = max(mounts, key=lambda mount: len(mount.mount))
    return Outcome(threshold, mount.mount, mount.free_bytes)


def measured(
    ask: Ask, episode: Episode | None, snapshot: Snapshot, elapsed: float, settings: AskSettings
) -> Ask:
    """`elapsed` is the watched time since the last look: none after a gap."""
    outcome = ask.outcome
    sample = sample_of(ask.session.id, snapshot)
    # A sample from before the reply would not show what the session did.
    if ask.answered_at and snapshot.time > ask.answered_at and not outcome.looked_again:
        if outcome.freed_bytes is None:
            outcome = _with_freed(outcome, snapshot)
        counter = sample.counter(ask.resource) if sample and ask.resource else None
        outcome = _with_use(outcome, counter, elapsed)
        if ask.waited >= settings.second_look_after:
            use = _use_since_reply(replace(ask, outcome=outcome), episode, sample)
            high = use is not None and outcome.threshold is not None and use > outcome.threshold
            outcome = replace(_with_freed(outcome, snapshot), looked_again=True, no_better=high)
    if episode and _recovered(episode) and outcome.recovered_at is None:
        outcome = _with_freed(outcome, snapshot)
        outcome = replace(
            outcome, recovered_at=episode.ended_at, looked_again=True, no_better=False
        )
    return replace(ask, outcome=outcome)


def _recovered(episode: Episode) -> bool:
    return episode.recovered and "unrecovered" not in episode.alert.annotations


def _use_since_reply(
    ask: Ask, episode: Episode | None, sample: SessionSample | None
) -> float | None:
    if sample is None or ask.resource is None or episode is None or ask.occasion is None:
        return None
    if ask.occasion.subject == TEMP_FOLDER:
        return sample.temp_bytes
    if ask.occasion.subject == STORM:
        return episode.alert.figure("value")
    if ask.resource is Resource.MEMORY:
        return sample.memory_bytes
    return ask.outcome.used / ask.outcome.used_in if ask.outcome.used_in else None


def _with_use(outcome: Outcome, counter: float | None, elapsed: float) -> Outcome:
    """What was used in a gap is left out, as its time is. A counter that fell was reset."""
    before = outcome.counter
    if not elapsed or before is None or counter is None or counter < before:
        return replace(outcome, counter=counter)
    used, used_in = outcome.used + counter - before, outcome.used_in + elapsed
    return replace(outcome, counter=counter, used=used, used_in=used_in)


def _with_freed(outcome: Outcome, snapshot: Snapshot) -> Outcome:
    free = next((m.free_bytes for m in snapshot.mounts if m.mount == outcome.mount), None)
    if free is None or outcome.free_at_ask is None:
        return outcome
    # What others write afterwards does not undo what was freed.
    return replace(outcome, freed_bytes=max(outcome.freed_bytes or 0, free - outcome.free_at_ask))
