"""Who a session is. What it uses is in `snapshot`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kairos_core.errors import BadInputError, NotFoundError
from kairos_core.text import printable, suggestion


@dataclass(frozen=True)
class Session:
    id: str
    name: str
    # claude-code, codex, gemini, opencode, aider, cursor, copilot, openclaw, run, or a user's own.
    tool: str
    # The tool's process. Sessions on a shared daemon all give the daemon's.
    pid: int
    started_at: float
    folder: str
    project: str
    # A tool's shared daemon: measured and shown, but never asked or signalled.
    shared: bool = False
    # An ended session stays listed for as long as it has processes left.
    ended_at: float | None = None
    # The tool's own id for the conversation: a Claude Code session id, a Codex thread.
    conversation: str = ""
    # How it runs, where that decides the route: daemon, standalone, headless, 1, 2.
    mode: str = ""
    executable: str = ""
    # Only the allow-listed variables that say where the tool keeps its files, HOME among them.
    environment: Mapping[str, str] = field(default_factory=dict)
    temp_folders: tuple[str, ...] = ()
    # The workflow run that started it, whose alerts must not start another.
    workflow_run: str = ""


def find_session(sessions: Iterable[Session], wanted: str) -> Session:
    """The session with this id or name; failing that, with this name in any letter case."""
    known = list(sessions)
    matches = [s for s in known if wanted in (s.id, s.name)] or [
        s for s in known if s.name.casefold() == wanted.casefold()
    ]
    if not matches:
        mend = suggestion(wanted, (s.name for s in known))
        raise NotFoundError(f"no session is called {printable(wanted)!r}; {mend}")
    matches = [s for s in matches if s.ended_at is None] or matches
    if len(matches) > 1:
        ids = ", ".join(s.id for s in matches)
        raise BadInputError(f"{printable(wanted)!r} names several sessions; use an id: {ids}")
    return matches[0]
