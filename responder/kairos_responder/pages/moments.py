"""A moment is an alert with all that belongs to it: its asks, its evidence and its last hour."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kairos_core.errors import NotFoundError
from kairos_core.evidence import Evidence
from kairos_core.findings import findings
from kairos_core.resources import Resource
from kairos_core.wire import from_json
from kairos_responder.asks.reports import AskReport
from kairos_responder.notify.listing import ListedAlert
from kairos_responder.pages.charts import plot_lately
from kairos_responder.pages.drawing import Plot
from kairos_responder.pages.sources import Sources, unless_down


@dataclass(frozen=True)
class Moment:
    alert: ListedAlert
    # Kairos's own alert about this machine, and so about sessions and disks that the pages know.
    local: bool
    resource: Resource | None
    description: str
    asks: Sequence[AskReport]
    notes: Sequence[str]
    evidence: Evidence | None
    plot: Plot | None
    # The sender's own pages, by what to call them.
    links: dict[str, str]


def moments_of(sources: Sources, alerts: Sequence[ListedAlert], plots: int = 0) -> list[Moment]:
    """The first `plots` of them are drawn, where they are about a session's use."""
    asks = sources.desk.current() if alerts else []
    return [
        _moment(sources, alert, [ask for ask in asks if ask.alert == alert.id], place < plots)
        for place, alert in enumerate(alerts)
    ]


def _moment(sources: Sources, alert: ListedAlert, asks: list[AskReport], drawn: bool) -> Moment:
    labels = alert.labels
    host = sources.context.settings().host
    local = labels.get("source") == "kairos" and labels.get("host", host) == host
    resource = next((r for r in Resource if r == labels.get("resource")), None)
    plot = None
    if drawn and local and resource and "session" in labels:
        with unless_down("rules"), suppress(NotFoundError):
            plot = plot_lately(sources, labels["session"], resource)
    links = {"Source": alert.url, "Runbook": alert.annotations.get("runbook_url", "")}
    evidence = _evidence(alert)
    return Moment(
        alert=alert,
        local=local,
        resource=resource,
        description=_description(alert, evidence, resource),
        asks=asks,
        notes=_other_notes(sources, alert) if asks else alert.notes,
        evidence=evidence,
        plot=plot,
        links={name: url for name, url in links.items() if url.startswith(("http://", "https://"))},
    )


def _description(alert: ListedAlert, evidence: Evidence | None, resource: Resource | None) -> str:
    """Without its closing sentences on the evidence, which the moment shows as a table."""
    text = alert.annotations.get("description") or alert.annotations.get("message", "")
    found = findings(evidence, resource) if evidence and resource else []
    return text.partition(found[0].partition(":")[0] + ":")[0] if found else text


def _other_notes(sources: Sources, alert: ListedAlert) -> list[str]:
    """Those on its asks would say again what the moment shows in full."""
    episode = sources.context.episodes.get(alert.id)
    notes = episode.notes if episode else {}
    return [note for author, note in notes.items() if note and author.split()[0] != "ask"]


def _evidence(alert: ListedAlert) -> Evidence | None:
    try:
        evidence = from_json(Evidence, json.loads(alert.annotations["evidence"]))
    except (KeyError, ValueError, RecursionError):
        # An outside sender may put anything there.
        return None
    return None if evidence == Evidence() else evidence
