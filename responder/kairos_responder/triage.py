"""The optional triage agent: it may add a note to a new alert or lower it, and nothing else."""

import json
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from kairos_core.alerts import Severity
from kairos_core.errors import KairosError
from kairos_core.features import Check, Feature, Status
from kairos_core.loops import Loop
from kairos_core.settings.agents import TriageSettings
from kairos_core.text import printable
from kairos_core.units import HOUR, MINUTE
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.workflows.processes import Launcher, end_processes
from kairos_responder.workflows.templates import Template
from kairos_responder.workflows.triggers import is_about_a_task

log = logging.getLogger(__name__)

AUTHOR = "triage"
LOWERED = "lowered by triage: "
MAX_ANSWER_BYTES = 100_000
MAX_FIELDS = 20

_TASK = """Triage the new findings of this machine's monitor. Change nothing. For each finding you
may add a short note for its owner, lower its severity, or both. From the top, the severities are
high (sent at once), medium (put in the summary) and low (only logged). When in doubt, leave it.

Answer with one JSON array and nothing else, leaving out the findings that you leave alone:
[{"id": 12, "severity": "low", "reason": "why it is lowered", "note": "what to know"}]
"""

HoldFor = Callable[[str, Callable[[Episode], float]], None]


class Triage(Feature):
    def __init__(self, context: Context, hold_for: HoldFor) -> None:
        """`hold_for` keeps a new alert from the human until triage's note, or for some seconds."""
        self._context = context
        self._launcher = Launcher(context.database, AUTHOR, threading.Event())
        self._revision = 0
        self._failure = ""
        self._loop = Loop("triage", self.tick, patience=15 * MINUTE)
        self.loops = [self._loop]
        end_processes(context.database, AUTHOR)
        context.episodes.subscribe(self._loop.wake)
        hold_for(AUTHOR, self._hold)

    def tick(self) -> float:
        settings = self._context.settings().triage
        if settings is None and not self._context.database.query("SELECT 1 FROM triaged LIMIT 1"):
            return HOUR
        new = self._new_findings()
        if settings is None or not new:
            return HOUR
        findings = sorted(new, key=lambda episode: -episode.severity.rank)[: settings.max_findings]
        # Before the agent starts, so that no crash makes it judge them twice.
        with self._context.database.transaction() as connection:
            connection.execute("DELETE FROM triaged WHERE episode NOT IN (SELECT id FROM episodes)")
            rows = [(episode.id, episode.alert.severity) for episode in new]
            connection.executemany("INSERT INTO triaged VALUES (?, ?)", rows)
        for episode in {e.id for e in new} - {e.id for e in findings}:
            self._context.episodes.note(episode, AUTHOR, "")
        verdicts = self._consult(settings, findings)
        for finding in findings:
            self._apply(finding, verdicts.get(str(finding.id), {}))
        return HOUR

    def checks(self) -> Iterator[Check]:
        if settings := self._context.settings().triage:
            status = Status.WARNING if self._failure else Status.OK
            finding = self._failure or f"{settings.agent} looks at new alerts"
            yield Check("Workflows", AUTHOR, status, finding)

    def close(self) -> None:
        self._launcher.stopping.set()
        end_processes(self._context.database, AUTHOR)

    def _hold(self, episode: Episode) -> float:
        settings = self._context.settings().triage
        return settings.timeout if settings and not self._context.observe else 0

    def _new_findings(self) -> list[Episode]:
        new: dict[int, Episode] = {}
        while changed := self._context.episodes.changed_since(self._revision):
            self._revision = changed[-1].revision
            for episode in changed:
                new.pop(episode.id, None)
                if self._is_new(episode):
                    new[episode.id] = episode
        return [*new.values()]

    def _is_new(self, episode: Episode) -> bool:
        context = self._context
        if episode.ended_at is not None:
            return False
        for (judged_at,) in context.database.query(
            "SELECT severity FROM triaged WHERE episode = ?", (episode.id,)
        ):
            # The verdict was on a milder problem than there is now.
            risen = episode.alert.severity.rank > Severity(judged_at).rank
            if risen and episode.level_reason.startswith(LOWERED):
                context.episodes.set_level(episode.id, None, "")
            return False
        # Once the human has been told, a verdict would come too late to matter.
        too_late = context.clock.now() - episode.received_at > self._hold(episode)
        if too_late or episode.severity in (Severity.CRITICAL, Severity.LOW):
            return False
        if is_about_a_task(context, episode.alert):
            context.episodes.note(episode.id, AUTHOR, "")
            return False
        return True

    def _consult(self, settings: TriageSettings, findings: Sequence[Episode]) -> dict[str, Any]:
        from kairos_responder.workflows.agents import Cap, give_task, write_prompt

        ids = {finding.id for finding in findings}
        known = [episode for episode in self._context.episodes.firing() if episode.id not in ids]
        values = {
            "new": json.dumps([*map(_summary, findings)], ensure_ascii=False),
            "known": json.dumps([*map(_summary, known[-settings.max_findings :])]),
        }
        texts = (f"{_TASK}\n{settings.instructions}\n\nNew:\n", "\n\nAlready firing:\n", "")
        try:
            result = give_task(
                self._context,
                self._launcher,
                settings.agent,
                write_prompt(Template(texts, [*values]), values),
                cap=Cap("triage.daily_cap", settings.daily_cap),
                timeout=settings.timeout,
                limit=MAX_ANSWER_BYTES,
            )
            if result.failure:
                raise KairosError(result.failure)
            verdicts, self._failure = _verdicts(result.output), ""
        except KairosError as error:
            verdicts, self._failure = {}, f"its last attempt failed: {error}"
            log.warning("triage failed, so the rules' verdict stands: %s", error)
        return verdicts

    def _apply(self, finding: Episode, verdict: dict[str, Any]) -> None:
        episodes = self._context.episodes
        note, reason, wanted = (
            printable(text, 300) if isinstance(text := verdict.get(key), str) else ""
            for key in ("note", "reason", "severity")
        )
        level = {"medium": Severity.MEDIUM, "low": Severity.LOW}.get(wanted.lower())
        with self._context.database.transaction():
            now = episodes.get(finding.id)
            if now is None or now.severity is not finding.severity:
                note = ""
            elif level and reason and level.rank < now.severity.rank:
                episodes.set_level(now.id, level, LOWERED + reason)
                log.info("triage lowered alert %d to %s: %s", now.id, level, reason)
            episodes.note(finding.id, AUTHOR, note and f"Triage: {note}")


def _summary(episode: Episode) -> dict[str, object]:
    alert = episode.alert
    fields = [*alert.labels.items(), *alert.annotations.items()]
    return {
        "id": episode.id,
        "severity": episode.severity,
        "title": printable(alert.title),
        "fields": {printable(k): printable(v, 400) for k, v in fields[:MAX_FIELDS]},
        "notes": [note for note in episode.notes.values() if note],
    }


def _verdicts(answer: str) -> dict[str, Any]:
    """By the finding's id. Models like to put a fence or a sentence around their JSON."""
    try:
        listed = json.loads(answer[answer.index("[") : answer.rindex("]") + 1])
        return {str(verdict["id"]): verdict for verdict in listed}
    except (KeyError, RecursionError, TypeError, ValueError):
        raise KairosError("the agent's answer is not the JSON array that was asked for") from None
