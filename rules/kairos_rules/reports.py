"""An episode as an alert, with the labels and annotations of docs/architecture.md."""

import json
import re
from collections.abc import Mapping

from kairos_core.alerts import Alert
from kairos_core.evidence import Evidence
from kairos_core.findings import advice, findings
from kairos_core.resources import Resource
from kairos_core.text import printable
from kairos_core.wire import to_json
from kairos_rules.blame import Blame
from kairos_rules.conditions import DESCRIBE
from kairos_rules.conditions.storm import COUNTED
from kairos_rules.episodes import Episode
from kairos_rules.history import MEMORY, History

NAME_LIMIT = 60


def own_labels(alertname: str, host: str) -> dict[str, str]:
    kind = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", alertname).lower()
    return {"source": "kairos", "host": host, "alertname": alertname, "type": kind}


def alert_for(
    episode: Episode, history: History, host: str, evidence: Evidence | None = None
) -> Alert:
    subject, verdict, blame = episode.subject, episode.verdict, episode.blame
    track = history.sessions.get(subject.session)
    name = printable(track.name if track else subject.session, NAME_LIMIT)
    ended = bool(track and track.sample and track.sample.ended)
    by_tool = bool(blame.tools) and set(blame.tools) >= set(blame.sessions)
    labels = own_labels(subject.alertname, host) | {
        "session": subject.session,
        "name": track.name if track else "",
        "project": track.project if track else "",
        "mount": "" if subject.place == MEMORY else subject.place,
        "resource": subject.resource.value,
        "rule": verdict.rule,
        "severity": episode.severity.value,
        "worse": str(episode.worse),
        "cause": "leftovers" if ended else "tool" if by_tool or (track and track.shared) else "",
    }
    words = DESCRIBE[verdict.rule](verdict, name or subject.place)
    names = {} if subject.session else {s: track.name for s, track in history.sessions.items()}
    sentences, mends = [words.sentence], [words.advice]
    if ended:
        sentences.append("The session has ended; this is what it left running.")
    elif blame.tools:
        tools = name or " and ".join(printable(names.get(s, s), NAME_LIMIT) for s in blame.tools)
        sentences.append(f"In {tools} the tool itself is the cause, not a command that it ran.")
        mends.append(f"Restart {tools}: its model cannot mend this.")
    if not subject.session and verdict.rule != "inodes":
        sentences.insert(1, _who(blame, subject.resource, names, evidence))
    if evidence:
        sentences += findings(evidence, subject.resource, names)
        mends += advice(evidence)
    annotations = _figures(episode) | {
        "summary": words.title,
        "description": " ".join(sentences),
        "advice": " ".join(filter(None, mends)),
        "counted": COUNTED[subject.resource] if verdict.rule == "storm" else "",
        "blamed": "" if subject.session else json.dumps(blame.sessions),
        "blamed_tools": json.dumps(blame.tools) if blame.tools and not subject.session else "",
        "aside": "true" if _is_aside(episode, history) else "",
        "evidence": json.dumps(to_json(evidence)) if evidence else "",
    }
    return Alert(_without_blanks(labels), episode.starts_at, _without_blanks(annotations))


def _is_aside(episode: Episode, history: History) -> bool:
    """Such as a backup disk: neither the system nor any session works on it or fills it."""
    room = history.rooms.get(episode.subject.place)
    mount = room.mount if room else None
    return bool(mount and mount.role == "other" and not (mount.in_memory or episode.blame.sessions))


def _figures(episode: Episode) -> dict[str, str]:
    verdict, of_session = episode.verdict, bool(episode.subject.session)
    figures = {
        "value": verdict.value,
        "usual": verdict.usual,
        "threshold": verdict.threshold,
        "window": verdict.window,
        "seconds_left": verdict.seconds_left,
        "recovery_threshold": episode.recovers_below if of_session else None,
        "level": episode.level if of_session else None,
        "use_began": episode.use_began,
        "calm_since": episode.calm_since,
    }
    return {name: f"{figure:.15g}" for name, figure in figures.items() if figure is not None}


def _who(
    blame: Blame, resource: Resource, names: Mapping[str, str], evidence: Evidence | None
) -> str:
    def listed(shares: Mapping[str, float]) -> list[str]:
        return [
            f"{printable(names.get(who, who), 2 * NAME_LIMIT)} ({resource.describe(level)})"
            for who, level in shares.items()
        ]

    if culprits := listed(blame.sessions) + listed(blame.others):
        opening = "Behind it" if blame.sessions else "No live session is behind it, but"
        return f"{opening}: {', '.join(culprits)}."
    if evidence and (evidence.remains or any(f.leftover or f.deleted for f in evidence.files)):
        return "No live session has a real share in it."
    return "No session has a real share in it; the cause is something else."


def _without_blanks(values: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}
