"""The watchers for each type of watch. Their modules load only when such a watch is set."""

from importlib import import_module
from typing import Any

from kairos_core.settings.watches.base import Watch
from kairos_exporter.watchers.watcher import Watcher

_WATCHERS = {
    "git": ["git.GitWatcher"],
    "cron_health": ["cron_health.ReportWatcher", "openclaw.OpenClawWatcher"],
    "agent_logs": ["agent_logs.LogWatcher"],
    "file_watch": ["file_watch.FileWatcher"],
    "http": ["http.HttpWatcher"],
    "command": ["command.CommandWatcher"],
}


def watchers_for(watch: Watch) -> list[type[Watcher[Any]]]:
    places = (place.split(".") for place in _WATCHERS[watch.type])
    return [getattr(import_module(f"{__package__}.{module}"), name) for module, name in places]
