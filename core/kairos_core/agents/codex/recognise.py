"""Codex: terminals that are only clients of one daemon, and sessions that stand alone.

Whichever process runs a thread keeps that thread's lock file open.
"""

import json
from contextlib import suppress
from pathlib import Path

from kairos_core.agents.folders import codex_folder
from kairos_core.agents.recogniser import (
    CONVERSATION_ID,
    Candidate,
    CommandLine,
    Description,
    Kind,
    Recogniser,
    is_folder_name,
)

LOCKS = "thread-writer-locks"
MAX_HEADER_BYTES = 2**20
_HEADLESS = {"exec", "e", "review"}
_NOT_SESSIONS = {
    *("a", "apply", "cloud", "completion", "debug", "doctor", "features", "help", "login"),
    *("logout", "mcp", "plugin", "queue", "sandbox", "update"),
}
_TAKE_A_VALUE = {
    *("-a", "--ask-for-approval", "-c", "--config", "-C", "--cd", "-m", "--model"),
    *("-p", "--profile", "-s", "--sandbox", "--enable", "--disable", "--add-dir"),
}


def _subcommand(command: CommandLine) -> list[str]:
    pairs = zip(["", *command.arguments], command.arguments, strict=False)
    words = [w for before, w in pairs if not w.startswith("-") and before not in _TAKE_A_VALUE]
    return [*words, "", ""][:2]


def _match(command: CommandLine) -> Kind | None:
    if command.program != "codex" or command.asks_for_help:
        return None
    first, second = _subcommand(command)
    if first == "app-server":
        return Kind.HELPER if second == "daemon" else Kind.DAEMON
    # The tool also runs itself to apply patches and to sandbox commands.
    internal = any(word.startswith("--codex-run-as") for word in command.arguments[:1])
    return None if internal or first in _NOT_SESSIONS else Kind.SESSION


def _describe(process: Candidate) -> Description:
    home = codex_folder(process.environment)
    held = [Path(path).stem for path in process.open_files() if f"/{LOCKS}/" in path]
    # Threads' ids sort by age.
    threads = {t: _folder_of(home, t) for t in sorted(held) if CONVERSATION_ID.fullmatch(t)}
    prompted = {thread: folder for thread, folder in threads.items() if folder}
    first, _ = _subcommand(process.command)
    locks, unsettled = str(home / LOCKS), None in threads.values()
    if first == "app-server":
        return Description(mode="daemon", hosted=prompted, changes_with=locks, unsettled=unsettled)
    alone = threads or "--no-daemon" in process.command.arguments
    mode = "headless" if first in _HEADLESS else "standalone" if alone else "daemon"
    return Description(
        mode=mode,
        conversation=max(prompted or threads, default=""),
        is_client=mode == "daemon",
        changes_with=locks,
        unsettled=unsettled or (mode != "daemon" and not threads),
    )


def _folder_of(home: Path, thread: str) -> str | None:
    """From its transcript's header. None before the first prompt, and empty for a sub-agent."""
    with suppress(StopIteration, OSError, ValueError, RecursionError):
        with next(home.glob(f"sessions/*/*/*/rollout-*-{thread}.jsonl")).open("rb") as file:
            header = json.loads(file.readline(MAX_HEADER_BYTES))
        match header:
            case {"payload": {"source": dict()}}:
                return ""
            case {"payload": {"cwd": str(folder)}} if is_folder_name(folder):
                return folder
    return None


CODEX = Recogniser(
    "codex",
    _match,
    _describe,
    # A sub-agent has a thread of its own, within its parent's session.
    markers=["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    locations=["CODEX_HOME"],
    has_launcher=True,
)
