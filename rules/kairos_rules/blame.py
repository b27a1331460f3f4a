"""Who is behind an alert: sessions with a real share, else applications, else no one known."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kairos_core.resources import Resource
from kairos_core.settings.model import Settings
from kairos_rules.conditions.disk_low import is_bystander
from kairos_rules.falls import Falls
from kairos_rules.history import DISK_COLUMN, MEMORY_COLUMN, History, SessionTrack, Track
from kairos_rules.limits import real_amount
from kairos_rules.verdicts import RoomCase, Verdict


@dataclass(frozen=True)
class Blame:
    # By id, largest first, each with its level.
    sessions: Mapping[str, float] = field(default_factory=dict)
    # The sessions whose tool's own process is most of their use.
    tools: tuple[str, ...] = ()
    # Leftovers, shared daemons and, failing any session, applications: named, but never asked.
    others: Mapping[str, float] = field(default_factory=dict)


def tool_is_cause(track: SessionTrack, resource: Resource, now: float, settings: Settings) -> bool:
    rules, sample = settings.unusual_use, track.sample
    if sample is None or resource is Resource.NETWORK:
        return False
    if resource is Resource.MEMORY:
        own, whole = sample.tool_memory_bytes or 0, sample.memory_bytes or 0
    else:
        start = now - rules.windows.short
        own = track.total_since(track.tool_use[resource], start)
        whole = track.total_since(track.use[resource], start)
    return own > rules.tool_share * whole > 0


def blame_for(verdict: Verdict, case: RoomCase, history: History) -> Blame:
    if verdict.rule == "inodes" or (verdict.rule != "runaway" and is_bystander(case)):
        return Blame()
    resource, most = case.room.resource, case.settings.machine.blame.most
    find = _holders if resource is Resource.MEMORY else _writers
    sessions, applications = find(verdict, case, history)
    asked, others = {}, {}
    for session, level in _largest(sessions, most).items():
        track = history.sessions[session]
        if track.sample and track.sample.ended:
            others[f"what {track.name} left running"] = level
        elif track.shared:
            others[track.name] = level
        else:
            asked[session] = level
    tools = (
        s for s in asked if tool_is_cause(history.sessions[s], resource, case.now, case.settings)
    )
    return Blame(asked, tuple(tools), others if sessions else _largest(applications, most))


_Shares = tuple[dict[str, float], dict[str, float]]


def _holders(_: Verdict, case: RoomCase, history: History) -> _Shares:
    least = case.settings.machine.blame.memory_share * case.room.size
    in_tmpfs = case.room.in_tmpfs
    sessions = {
        session: held
        for session, track in history.sessions.items()
        if _is_present(track, case)
        and (held := (track.latest_levels[MEMORY_COLUMN] or 0) + in_tmpfs.get(session, 0)) >= least
    }
    applications = {
        each.application: held
        for each in history.applications
        if (held := each.memory_bytes or 0) >= least
    }
    return sessions, applications


def _writers(verdict: Verdict, case: RoomCase, history: History) -> _Shares:
    room, machine = case.room, case.settings.machine
    if verdict.rule == "runaway":
        window = verdict.window or 0
        fall = (verdict.value or 0) * window
        # The burst began somewhere in a step, whose mean hides just when.
        start = case.now - window - case.settings.history.step
    else:
        window = machine.disk.pace_window
        start = case.now - window
        fall = room.total_since(room.fall, start)
    least = max(real_amount(room.size, machine), machine.blame.fall_share * fall)
    # Writes to tmpfs are charged to no process, so the counters say nothing about it.
    if room.mount and room.mount.in_memory:
        held = {s: size for s, size in room.in_tmpfs.items() if s in history.sessions}
        return {
            s: min(size, max(fall, least)) / window for s, size in held.items() if size >= least
        }, {}

    def written(tracks: Mapping[str, Track], column: int) -> dict[str, float]:
        return {
            name: total
            for name, track in tracks.items()
            if _is_present(track, case)
            and (total := track.total_since(track.series[column], start)) >= least
        }

    falls = Falls.since(start, room, history)
    by_sessions = written(history.sessions, DISK_COLUMN)
    by_applications = written(history.application_writes, 0)
    applications = {
        name: max(total / window, history.application_writes[name].latest_levels[0] or 0)
        for name, total in by_applications.items()
        if falls.application_wrote_here(total)
    }
    outsiders, together = bool(applications), sum(by_sessions.values())
    sessions = {
        name: max(total / window, history.sessions[name].latest_levels[DISK_COLUMN] or 0)
        for name, total in by_sessions.items()
        if falls.session_wrote_here(history.sessions[name], total, together, outsiders)
    }
    return sessions, applications


def _is_present(track: Track, case: RoomCase) -> bool:
    # In a trace, the machine's rows and a session's need not fall at the same times.
    return case.now - track.seen_at <= max(track.last_step.seconds, case.settings.history.step)


def _largest(shares: Mapping[str, float], most: int) -> dict[str, float]:
    return dict(sorted(shares.items(), key=lambda share: -share[1])[:most])
