"""Claude Code, known by its registry: a background session's process title says nothing."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kairos_core.agents.folders import claude_code_folder
from kairos_core.agents.recogniser import (
    CONVERSATION_ID,
    Candidate,
    CommandLine,
    Description,
    Kind,
    Recogniser,
    is_folder_name,
)

MAX_ENTRY_BYTES = 65536
# Longer folder names are cut, and end in a hash.
MAX_SLUG = 200
# The tool's clock and the kernel's may disagree a little about when it started.
START_SLACK_SECONDS = 5


def _registry(environment: Mapping[str, str]) -> str:
    return f"{claude_code_folder(environment)}/sessions"


def _match(command: CommandLine) -> Kind | None:
    hosts_background = command.program == "claude" and [*command.arguments[:2]] == ["daemon", "run"]
    return Kind.DAEMON if hosts_background else None


def _describe(process: Candidate) -> Description | None:
    if _match(process.command):
        return Description()
    path = f"{_registry(process.environment)}/{process.pid}.json"
    try:
        with open(path, "rb") as file:
            entry, status = json.loads(file.read(MAX_ENTRY_BYTES)), os.fstat(file.fileno())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(entry, dict) or not _is_about(process, entry, status.st_mtime):
        return None
    text = {key: value for key, value in entry.items() if isinstance(value, str)}
    conversation, folder = text.get("sessionId", ""), text.get("cwd", "")
    if not CONVERSATION_ID.fullmatch(conversation) or (folder and not is_folder_name(folder)):
        return None
    return Description(
        # Any other name is derived, or a title that the model wrote about the prompt.
        name=text.get("name", "") if text.get("nameSource") == "user" else "",
        folder=folder,
        conversation=conversation,
        temp_folder=_temp_folder(process.environment, status.st_uid, folder, conversation),
        changes_with=path,
    )


def _is_about(process: Candidate, entry: Mapping[str, Any], written_at: float) -> bool:
    """A killed session leaves its entry behind, and another process may take its pid."""
    start = str(entry.get("procStart", ""))
    if start.isdigit():
        return start == str(process.start)
    return written_at >= process.started_at - START_SLACK_SECONDS


def slug_of(folder: str) -> str:
    """What the tool calls the folders that it keeps for a project."""
    # JavaScript takes a character beyond U+FFFF, such as an emoji, for two.
    return re.sub(r"[^a-zA-Z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", folder)


def temp_base(environment: Mapping[str, str], uid: int) -> Path:
    """It holds a folder for each slug, and in those one for each conversation."""
    default = "/private/tmp" if sys.platform == "darwin" else environment.get("TMPDIR") or "/tmp"
    return Path(environment.get("CLAUDE_CODE_TMPDIR") or default, f"claude-{uid}")


def _temp_folder(environment: Mapping[str, str], uid: int, folder: str, conversation: str) -> str:
    base, slug = temp_base(environment, uid), slug_of(folder)
    if len(slug) > MAX_SLUG:
        return str(next(base.glob(f"{slug[:MAX_SLUG]}*/{conversation}"), ""))
    return str(base / slug / conversation) if slug and base.is_absolute() else ""


CLAUDE_CODE = Recogniser(
    "claude-code",
    _match,
    _describe,
    markers=["CLAUDE_CODE_SESSION_ID"],
    pid_marker="CLAUDE_PID",
    locations=["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR"],
    registry=_registry,
)
