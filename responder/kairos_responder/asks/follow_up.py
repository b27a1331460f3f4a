"""One look at an open ask: listen, let time pass, send what is due, and measure."""

from dataclasses import replace

from kairos_core.sessions import Session
from kairos_core.snapshot import Snapshot
from kairos_core.units import DAY
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.courier import Courier
from kairos_responder.asks.outcomes import measured
from kairos_responder.asks.states import FINAL, State
from kairos_responder.context import Context
from kairos_responder.episodes import Episode

# How long a reply is still listened for, once nothing else keeps the ask open.
LATE_REPLY_SECONDS = DAY


def follow_up(
    ask: Ask,
    session: Session | None,
    elapsed: float,
    snapshot: Snapshot,
    courier: Courier,
    context: Context,
) -> Ask:
    """`session` is None once it has ended; `elapsed` is the watched time since the last look."""
    settings, now = context.settings(), context.clock.now()
    episode = None if ask.episode is None else context.episodes.get(ask.episode)
    # A messenger must know of the end: the pid may be another process's by now.
    ended = replace(ask.session, ended_at=ask.session.ended_at or now)
    ask = replace(ask, session=session or ended)
    if ask.awaits_reply:
        ask = courier.follow(ask)
    switched_off = not (settings.unusual_use.enabled and settings.unusual_use.ask)
    pointless = session is None or (ask.occasion and (switched_off or _is_over(episode)))
    if pointless and not ask.withdrawn:
        ask = courier.withdraw(ask)
    if session is None:
        ask = ask.ended(now)
    # The wait that a state begins has not run during the time before it.
    ask = ask.after(0 if ask.changed_at >= now else elapsed, now, settings.asks)
    if ask.needs_sending and not context.observe:
        ask = courier.deliver(ask)
    elif ask.reminder_due(settings.asks) and not context.observe:
        ask = courier.remind(ask)
    ask = measured(ask, episode, snapshot, elapsed, settings.asks)
    return replace(ask, closed_at=now) if _is_done(ask, session, episode, snapshot) else ask


def _is_over(episode: Episode | None) -> bool:
    """An alert whose lease ran out is unknown, not over: its sender may come back."""
    return episode is None or episode.recovered


def _is_done(ask: Ask, session: Session | None, episode: Episode | None, latest: Snapshot) -> bool:
    if episode and episode.ended_at is None:
        return False
    if ask.state is State.ANSWERED:
        measured_once = latest.time > ask.changed_at
        return ask.outcome.looked_again or (session is None and measured_once)
    never_sent = ask.withdrawn and not ask.attempted
    if session is None or ask.state in FINAL or never_sent:
        return True
    return latest.time - ask.touched_at > LATE_REPLY_SECONDS
