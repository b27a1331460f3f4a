"""What each tool needs before it takes asks, and whether it has it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kairos_core.agents import folders
from kairos_core.agents.connecting.changes import Change, plan_change
from kairos_core.agents.connecting.edits import Edit, Hooks, Plugin, Setting
from kairos_core.agents.folders import Environment
from kairos_core.agents.mailbox import Mailbox
from kairos_core.agents.messenger import Reach
from kairos_core.errors import BadInputError
from kairos_core.home import Home
from kairos_core.sessions import Session


@dataclass(frozen=True)
class Connection:
    title: str
    # How it takes delivery with no change, and what the change adds.
    route: str
    adds: str
    folder: Callable[[Environment], Path]
    file: str
    edit: Edit
    afterwards: str
    # The change loosens the tool's approval settings, so it needs an option of its own.
    loosens_approval: bool = False

    def plan(self, home: Home, environment: Environment, *, undo: bool = False) -> Change:
        return plan_change(home, self.folder(environment) / self.file, self.edit, undo=undo)

    def is_made(self, home: Home, environment: Environment) -> bool:
        has_mailbox = self.loosens_approval or Mailbox(home).hook_script.exists()
        try:
            return has_mailbox and self.plan(home, environment).is_empty
        except BadInputError:
            return False


CONNECTIONS = {
    "claude-code": Connection(
        "Claude Code",
        "Takes asks through its inbox, with no setup. A session that bypasses permissions holds "
        "each one for your approval.",
        "Delivery without approval admits messages from every program that runs as you, not only "
        "Kairos, to all your sessions, including those that run commands unasked. It also releases "
        "any message that is held now.",
        folders.claude_code_folder,
        "settings.json",
        Setting("crossSessionInbound", "accept"),
        "Running sessions follow within seconds.",
        loosens_approval=True,
    ),
    "codex": Connection(
        "Codex",
        "Takes asks through its daemon or its queue, with no setup.",
        "Hooks also reach `codex exec`, and a `--no-daemon` session in the middle of a turn.",
        folders.codex_folder,
        "hooks.json",
        Hooks("codex", ("UserPromptSubmit", "PostToolUse", "Stop"), {"timeout": 5}),
        "Start Codex and trust the hooks when it asks; until then it skips them.",
    ),
    "gemini": Connection(
        "Gemini CLI",
        "Takes asks only through hooks.",
        "Hooks hand over an ask after a step or with your next prompt; they cannot wake an idle "
        "session.",
        folders.gemini_folder,
        "settings.json",
        Hooks(
            "gemini",
            ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "Notification"),
            {"name": "kairos", "timeout": 5000},
            arguments=["$PPID"],
        ),
        "Restart Gemini CLI, in a folder that it trusts.",
    ),
    "opencode": Connection(
        "OpenCode",
        "Version 2 takes asks through its service, with no setup.",
        "A plugin lets version 1 take them too, idle or busy.",
        folders.opencode_config_folder,
        "plugins/kairos.js",
        Plugin("opencode/plugin.js"),
        "Restart OpenCode 1, without --pure.",
    ),
}


@dataclass(frozen=True)
class Delivery:
    tool: str
    title: str
    route: str
    # What `command` would add, and whether that is in place.
    adds: str
    command: str
    connected: bool
    # The tool has been used here.
    present: bool


def deliveries(home: Home, environment: Environment = os.environ) -> list[Delivery]:
    """How each tool takes delivery. It reads their settings files, so call it on demand."""
    return [
        Delivery(
            tool,
            known.title,
            known.route,
            known.adds,
            f"kairos connect {tool}" + (" --without-approval" if known.loosens_approval else ""),
            known.is_made(home, environment),
            known.folder(environment).is_dir(),
        )
        for tool, known in CONNECTIONS.items()
    ]


def why_no_hook(home: Home, session: Session) -> Reach:
    """For a session that needs a hook or a plugin, and has not run one."""
    known = CONNECTIONS[session.tool]
    if known.is_made(home, session.environment):
        mend = known.afterwards[0].lower() + known.afterwards[1:].rstrip(".")
        return Reach(
            False, f"{known.title} is connected, but this session has not loaded that", mend
        )
    return Reach(False, f"{known.title} is not connected", f"run `kairos connect {session.tool}`")
