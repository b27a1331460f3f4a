"""Repos, jobs, logs, builds, services and commands; see docs/watchers.md."""

from kairos_exporter.watchers.routes import watcher_routes
from kairos_exporter.watchers.scheduler import Watchers

__all__ = ["Watchers", "watcher_routes"]
