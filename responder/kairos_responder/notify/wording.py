"""An episode in words: what, who, how long is left, and what to do."""

from urllib.parse import quote

from kairos_core.alerts import Alert, Severity
from kairos_core.text import printable
from kairos_core.units import format_duration
from kairos_responder.episodes import Episode
from kairos_responder.notify.messages import MAX_TITLE, Message, plain_lines

_SAID_ELSEWHERE = {"alertname", "severity", "source", "host"}
_END_TITLES = {"resolved": "Resolved", "lapsed": "No longer reported"}


def state_of(episode: Episode) -> str:
    if episode.ended_at is None:
        return "firing"
    return "resolved" if episode.recovered else "lapsed"


def title_of(alert: Alert, own_host: str) -> str:
    host = alert.labels.get("host", own_host)
    where = "" if host == own_host else f"{printable(host, 40)}: "
    return printable(where + alert.title, MAX_TITLE) or "Alert"


def page_of(alert: Alert) -> str:
    labels = alert.labels
    if session := labels.get("session"):
        return f"/sessions/{quote(session[:200], safe='', errors='replace')}"
    about_hardware = "mount" in labels or labels.get("resource") in ("disk", "memory")
    return "/hardware" if about_hardware else "/"


def notes_of(episode: Episode) -> list[str]:
    return [printable(note, 500) for note in episode.notes.values() if note]


def describe(episode: Episode, severity: Severity, host: str, *, again: bool = False) -> Message:
    """Word of the episode as it stands now. `severity` is the one that it is told at."""
    alert, state = episode.alert, state_of(episode)
    title, name = title_of(alert, host), printable(alert.name, 256)
    if episode.ended_at is None:
        lead = "Still: " if again else "Critical: " if severity is Severity.CRITICAL else ""
        # How long is left comes first: a banner shows two lines, and a long body is cut.
        lines = [_time_left(alert), _what(alert), *notes_of(episode), _advice(alert)]
    else:
        lead = f"{_END_TITLES[state]}: "
        lines = [_ending(alert, episode.ended_at, episode.recovered), *notes_of(episode)]
    detail = {"id": episode.id, "name": name, "state": state, "title": title}
    labels = {printable(k): printable(v) for k, v in list(alert.labels.items())[:20]}
    return Message(
        title=printable(lead + title, MAX_TITLE),
        body="\n".join(filter(None, lines)) or f"{name} is firing.",
        severity=severity,
        page=page_of(alert) if alert.labels.get("host", host) == host else "/",
        silent=episode.ended_at is not None or severity.rank < Severity.HIGH.rank,
        alerts=[name],
        details=[detail | {"severity": severity, "labels": labels}],
    )


def _time_left(alert: Alert) -> str:
    seconds = alert.figure("seconds_left")
    if seconds is None or seconds < 0:
        return ""
    left = format_duration(seconds)
    return "" if left in alert.annotations.get("description", "") else f"About {left} left."


def _what(alert: Alert) -> str:
    text = alert.annotations.get("description") or alert.annotations.get("message") or ""
    return "\n".join(filter(None, [plain_lines(text, 900), _who(alert)]))


def _who(alert: Alert) -> str:
    """Kairos's own alerts say who in their sentences. An outside one may have only its labels."""
    if alert.is_own:
        return ""
    pairs = (f"{k}={v}" for k, v in alert.labels.items() if k not in _SAID_ELSEWHERE)
    return printable(", ".join(pairs), 300)


def _advice(alert: Alert) -> str:
    runbook = alert.annotations.get("runbook_url", "")
    return printable(alert.annotations.get("advice") or (runbook and f"Runbook: {runbook}"), 400)


def _ending(alert: Alert, ended_at: float, recovered: bool) -> str:
    if recovered:
        ending = f"It lasted {format_duration(max(0, ended_at - alert.starts_at))}."
    elif cause := printable(alert.annotations.get("unrecovered", "")).rstrip("."):
        ending = f"It was not seen to recover: {cause}."
    else:
        ending = "Its sender fell silent, so whether it recovered is unknown."
    return f"{ending}\n{_who(alert)}".strip()
