"""An agent's log: how long it has been silent, and whether the agent is at work meanwhile."""

import os
from collections.abc import Sequence
from pathlib import Path

from kairos_core.alerts import Severity
from kairos_core.errors import KairosError, UnavailableError
from kairos_core.patterns import searcher
from kairos_core.readings import Finding, Reading
from kairos_core.sessions import Session
from kairos_core.settings.watches.agent_logs import AgentLogsWatch
from kairos_core.text import printable
from kairos_core.units import count_of, format_duration
from kairos_exporter.watchers.tails import read_additions
from kairos_exporter.watchers.tree import Files, list_files, name_matcher
from kairos_exporter.watchers.watcher import Watcher, some_of


class LogWatcher(Watcher[AgentLogsWatch]):
    def look(self) -> Sequence[Reading]:
        logs, now = self._find_logs(), self.around.clock.now()
        pattern = self.watch.entry_pattern
        is_entry = searcher(pattern) if pattern else str.strip
        newest = max((stamp.modified for stamp in logs.values()), default=now)
        last_entry, entries = self.memory.get("last_entry", newest), 0
        for addition in read_additions(logs, self.memory):
            # A line that was unfinished at the last look has been counted then.
            found = sum(1 for line in addition.lines() if is_entry(line))
            found -= bool(found and is_entry(addition.begun))
            entries += found
            if found or (addition.text.strip() and not pattern):
                last_entry = max(last_entry, addition.modified)
        self.memory["last_entry"] = last_entry = min(last_entry, now)
        silence = self.around.gaps.watched_since(last_entry)
        return [
            self.reading(
                values={"no_new_entries": silence, "new_entries": entries},
                findings={
                    "stale_log": self._silence_finding(silence),
                    "log_entries": Finding(
                        f"{self.name}: {count_of(entries, 'new entry', 'new entries')}",
                        f"In {self.path}, since the last look.",
                        fields={"new_entries": str(entries)},
                    ),
                },
                summary=f"last entry {format_duration(now - last_entry)} ago",
            )
        ]

    def _find_logs(self) -> Files:
        try:
            files = list_files(self.path)
        except FileNotFoundError:
            if "places" in self.memory:
                # Between a rotation and the next entry, there may be no file.
                raise UnavailableError(f"{self.path} is gone") from None
            raise KairosError(f"{self.path} does not exist; correct the watch's `path`") from None
        is_log = name_matcher(self.watch.logs)
        return {
            path: stamp
            for path, stamp in files.items()
            if path == str(self.path) or is_log(os.path.basename(path))
        }

    def _silence_finding(self, silence: float) -> Finding:
        busy, length = self._busy_sessions(), format_duration(silence)
        quiet = f"{self.path} has had no new entry for {length}"
        return Finding(
            f"{self.name}: {'busy, but ' if busy else ''}no new entries for {length}",
            f"{quiet}, though {some_of(busy)} kept working." if busy else f"{quiet}.",
            f"See whether {printable(busy[0])} is stuck in a loop." if busy else "",
            {"silent_seconds": f"{silence:.0f}", "busy": some_of(busy)},
            severity=Severity.HIGH if busy else None,
        )

    def _busy_sessions(self) -> list[str]:
        """Those whose mean CPU use since the last look is high; with no last look, the present."""
        try:
            snapshot, sessions = self.around.exporter.snapshot(), self.around.exporter.sessions()
        except UnavailableError:
            return []
        writers = {session.id for session in self._likely_writers(sessions)}
        then, used_then = self.memory.get("cpu", (snapshot.time, {}))
        seconds, busy, used = snapshot.time - then, [], {}
        for sample in (sample for sample in snapshot.sessions if sample.session in writers):
            cores = sample.cpu_cores
            if sample.cpu_seconds is not None:
                used[sample.session] = sample.cpu_seconds
                if sample.session in used_then and seconds > 0:
                    cores = (sample.cpu_seconds - used_then[sample.session]) / seconds
            busy += [sample.name] if (cores or 0) >= self.watch.busy_cores else []
        self.memory["cpu"] = (snapshot.time, used)
        return busy

    def _likely_writers(self, sessions: Sequence[Session]) -> list[Session]:
        live = [s for s in sessions if s.ended_at is None]
        if wanted := self.watch.session:
            return [s for s in live if wanted in (s.id, s.name, s.project)]
        # A log inside a project is that project's. One elsewhere could be any session's.
        own = [s for s in live if not s.shared]
        return [s for s in own if self.path.resolve().is_relative_to(Path(s.folder))] or own
