"""The one alert type, in the shape of Alertmanager's API v2. docs/architecture.md has the rest."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from kairos_core.clock import rfc3339

# These change while one of Kairos's own alerts lasts, and so are no part of its identity.
CHANGING_LABELS = frozenset({"severity", "rule", "worse", "name", "cause", "ask"})


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @classmethod
    def from_label(cls, label: str) -> "Severity":
        return _FROM_LABEL.get(label.strip().lower(), cls.HIGH)


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
_FROM_LABEL = {
    "critical": Severity.CRITICAL,
    "page": Severity.CRITICAL,
    "medium": Severity.MEDIUM,
    "low": Severity.LOW,
    "info": Severity.LOW,
    "none": Severity.LOW,
}


@dataclass(frozen=True, slots=True)
class Alert:
    labels: Mapping[str, str]
    starts_at: float
    annotations: Mapping[str, str] = field(default_factory=dict)
    # While it fires, the end of its lease: None has no lease. Once resolved, when it ended.
    ends_at: float | None = None
    resolved: bool = False
    url: str = ""

    @property
    def is_own(self) -> bool:
        return self.labels.get("source") == "kairos"

    @property
    def key(self) -> str:
        """The same for every report of one problem."""
        changing = CHANGING_LABELS if self.is_own else ()
        identity = sorted(item for item in self.labels.items() if item[0] not in changing)
        return hashlib.blake2b(json.dumps(identity).encode(), digest_size=8).hexdigest()

    @property
    def name(self) -> str:
        return self.labels.get("alertname", "Alert")

    @property
    def title(self) -> str:
        return self.annotations.get("summary") or self.name

    @property
    def severity(self) -> Severity:
        return Severity.from_label(self.labels.get("severity", ""))

    def figure(self, annotation: str) -> float | None:
        """An annotation that holds a number. Outside senders may put anything there."""
        try:
            number = float(self.annotations.get(annotation, ""))
        except ValueError:
            return None
        return number if abs(number) < 1e30 else None

    def to_api_v2(self) -> dict[str, Any]:
        ends = {} if self.ends_at is None else {"endsAt": rfc3339(self.ends_at)}
        link = {"generatorURL": self.url} if self.url else {}
        body = {"labels": dict(self.labels), "annotations": dict(self.annotations)}
        return body | {"startsAt": rfc3339(self.starts_at)} | ends | link
