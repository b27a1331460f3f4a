"""The history as the pages and `top` show it."""

from itertools import pairwise

from kairos_core.insight import MAX_CHART_POINTS, Chart, Outlook, Recorded, Standing
from kairos_core.resources import Resource
from kairos_rules.conditions import disk_low
from kairos_rules.episodes import Subject
from kairos_rules.evaluator import Evaluator
from kairos_rules.history import MEMORY, History, Room, SessionTrack
from kairos_rules.limits import disk_floor
from kairos_rules.series import Series
from kairos_rules.session_rules import UNUSUAL_USE
from kairos_rules.verdicts import RoomCase

SPARKLINE_POINTS = 30


def recorded(history: History) -> list[Recorded]:
    found = [
        Recorded(session, each.name, each.seen_at) for session, each in history.everyone().items()
    ]
    return sorted(found, key=lambda each: -each.last_seen)


def usual_and_threshold(
    evaluator: Evaluator, track: SessionTrack, resource: Resource
) -> tuple[float | None, float]:
    rules, sessions = evaluator.settings.unusual_use, evaluator.sessions
    short, hour, _ = sessions.windows[resource]
    usual = sessions.usuals.usual(track, resource, track.seen_at, hour.seconds)
    episode = evaluator.episodes.open.get(Subject(UNUSUAL_USE, resource, track.id))
    if episode:
        return episode.verdict.usual, episode.recovers_below / rules.recovery.share
    return usual, max(min(short.floor, hour.floor), rules.ratio * (usual or 0))


def standing(evaluator: Evaluator, track: SessionTrack, resource: Resource) -> Standing:
    end, hour = track.last_step.end, evaluator.settings.unusual_use.windows.hour
    return Standing(
        track.id,
        resource,
        *usual_and_threshold(evaluator, track, resource),
        Subject(UNUSUAL_USE, resource, track.id) in evaluator.episodes.open,
        _plot(track.use[resource], end, hour, SPARKLINE_POINTS)[1],
    )


def chart(
    evaluator: Evaluator,
    track: SessionTrack,
    resource: Resource,
    now: float,
    span: float,
    points: int,
) -> Chart:
    plotted = _plot(track.use[resource], now, span, points)
    if track is evaluator.history.machine:
        return Chart(*plotted)
    return Chart(*plotted, *usual_and_threshold(evaluator, track, resource))


def free_space(evaluator: Evaluator, now: float, span: float, points: int) -> dict[str, Chart]:
    return {
        place: Chart(*_plot(room.free_bytes, now, span, points), None, _floor(evaluator, room))
        for place, room in evaluator.history.rooms.items()
        if place != MEMORY and room.seen_at > now - span
    }


def outlook(evaluator: Evaluator, room: Room) -> Outlook:
    case = RoomCase(room.seen_at, evaluator.settings, room)
    known = bool(room.fall.ends)
    return Outlook(
        room.resource,
        "" if room.place == MEMORY else room.place,
        disk_low.pace(case) if known else None,
        disk_low.seconds_left(case),
        _floor(evaluator, room),
    )


def _floor(evaluator: Evaluator, room: Room) -> float | None:
    return None if room.place == MEMORY else disk_floor(room.size, evaluator.settings.machine.disk)


def _plot(
    series: Series, end: float, span: float, points: int
) -> tuple[tuple[float, ...], tuple[float | None, ...]]:
    points = max(1, min(points, MAX_CHART_POINTS))
    edges = [end - span * back / points for back in range(points, -1, -1)]
    sums = [series.until(edge) for edge in edges]
    means = (
        (total - total_before) / (seen - seen_before) if seen - seen_before > 0.001 else None
        for (total_before, seen_before), (total, seen) in pairwise(sums)
    )
    return tuple(edges[1:]), tuple(means)
