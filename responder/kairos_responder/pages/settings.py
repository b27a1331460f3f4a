"""Settings: forms whose controls are named by their keys in `kairos.yaml`."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from kairos_core.settings.channels import channels_in_force
from kairos_core.settings.layers import shown
from kairos_core.settings.overlay import look_up
from kairos_responder.notify.mutes import active_mutes
from kairos_responder.pages.sources import Sources, unless_down

CHANGES_SHOWN = 20


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    description: str


def settings(sources: Sources) -> dict[str, Any]:
    # Imported here, as it brings in the code that edits every tool's files.
    from kairos_core.agents.connecting.tools import deliveries

    context, layers = sources.context, sources.store.layers
    values = shown(layers.settings)

    def setting(key: str) -> Setting:
        *parents, name = key.split(".")
        section: Any = reduce(getattr, parents, layers.settings)
        description = type(section).model_fields[name].description or ""
        return Setting(key, look_up(values, (*parents, name)), description)

    names = {}
    with unless_down("exporter"):
        names = {session.id: session.name for session in context.exporter.sessions()}
    return {
        "setting": setting,
        "names": names,
        "etag": layers.etag,
        "file": layers.file.source,
        "deliveries": deliveries(context.home),
        "mutes": active_mutes(context.database, context.clock.now()),
        "channels": channels_in_force(layers.settings.channels),
        "changes": layers.overlay.changes[::-1][:CHANGES_SHOWN],
    }
