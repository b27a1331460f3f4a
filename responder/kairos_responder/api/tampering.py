"""Agents can read the token, so the human hears of each change that could keep Kairos silent."""

import uuid
from collections.abc import Callable, Iterator

from kairos_core.alerts import Severity
from kairos_core.settings.model import Settings
from kairos_core.text import printable
from kairos_responder.notices import Notice

_SWITCHES: dict[str, Callable[[Settings], object]] = {
    "detection of unusual use": lambda s: s.unusual_use.enabled,
    "asking sessions": lambda s: s.unusual_use.ask and s.asks.daily_cap,
    "telling you": lambda s: s.notifications.enabled,
    "waking you for critical alerts": lambda s: Severity.CRITICAL in s.quiet_hours.override_for,
    "waking you for high alerts": lambda s: Severity.HIGH in s.quiet_hours.override_for,
}
_CONTACTS: dict[str, Callable[[Settings], object]] = {
    "the heartbeat": lambda s: s.notifications.heartbeat,
    "the address in links": lambda s: s.notifications.pages_url,
    "the check of Grafana's signature": lambda s: s.notifications.intake.grafana,
}


def notice_of_change(before: Settings, after: Settings, by: str, now: float) -> Notice | None:
    found = list(_silencings(before, after, now))
    if not found:
        return None
    return Notice(
        title=f"Kairos's settings changed: {found[0]}",
        body=(
            f"Through {by}: {'; '.join(found)}. If that was not you, an agent may have used"
            " Kairos's token. The Settings page lists every change."
        ),
        severity=Severity.HIGH,
        key=f"settings-{uuid.uuid4()}",
        channels=before.channels,
        # By the quiet hours as they were, or a change could hold back its own report.
        at_once=not before.quiet_hours.holds(Severity.HIGH, now),
        page="/settings",
    )


def _silencings(before: Settings, after: Settings, now: float) -> Iterator[str]:
    for what, is_on in _SWITCHES.items():
        if is_on(before) and not is_on(after):
            yield f"{what} was turned off"
    if after.quiet_hours.reach_beyond(before.quiet_hours, now):
        yield "quiet hours were widened or moved"
    for what, read in _CONTACTS.items():
        if read(before) != read(after):
            yield f"{what} was changed"
    for name in before.channels | after.channels:
        old, new = before.channels.get(name), after.channels.get(name)
        if old is None or new is None or old.model_dump() != new.model_dump():
            what = "added" if old is None else "removed" if new is None else "changed"
            yield f"the channel {printable(name, 40)} was {what}"
