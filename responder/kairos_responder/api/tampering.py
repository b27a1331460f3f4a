"""Agents can read the token, so the human hears of each change that could keep Kairos silent."""

import uuid
from collections.abc import Iterator

from kairos_core.alerts import Severity
from kairos_core.settings.model import Settings
from kairos_core.text import printable
from kairos_responder.notices import Notice


def notice_of_change(before: Settings, after: Settings, by: str) -> Notice | None:
    found = list(_silencings(before, after))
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
        page="/settings",
    )


def _silencings(before: Settings, after: Settings) -> Iterator[str]:
    if before.unusual_use.enabled and not after.unusual_use.enabled:
        yield "detection of unusual use was turned off"
    if before.unusual_use.ask and not after.unusual_use.ask:
        yield "asking sessions was turned off"
    for name in before.channels | after.channels:
        old, new = before.channels.get(name), after.channels.get(name)
        if old is None or new is None or old.model_dump() != new.model_dump():
            what = "added" if old is None else "removed" if new is None else "changed"
            yield f"the channel {printable(name, 40)} was {what}"
    held = set(before.quiet_hours.override_for) - set(after.quiet_hours.override_for)
    if Severity.CRITICAL in held:
        yield "critical alerts now wait for the end of quiet hours"
