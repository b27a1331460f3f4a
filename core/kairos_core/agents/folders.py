"""Where each tool keeps its files, by the environment that it was started with."""

from collections.abc import Mapping
from pathlib import Path

Environment = Mapping[str, str]


def claude_code_folder(environment: Environment) -> Path:
    return _named(environment, "CLAUDE_CONFIG_DIR", ".claude")


def codex_folder(environment: Environment) -> Path:
    return _named(environment, "CODEX_HOME", ".codex")


def gemini_folder(environment: Environment) -> Path:
    return _named(environment, "GEMINI_CLI_HOME", "") / ".gemini"


def opencode_config_folder(environment: Environment) -> Path:
    return _named(environment, "XDG_CONFIG_HOME", ".config") / "opencode"


def opencode_data_folder(environment: Environment) -> Path:
    return _named(environment, "XDG_DATA_HOME", ".local/share") / "opencode"


def opencode_state_folder(environment: Environment) -> Path:
    return _named(environment, "XDG_STATE_HOME", ".local/state") / "opencode"


def _named(environment: Environment, variable: str, under_home: str) -> Path:
    if folder := environment.get(variable):
        return Path(folder)
    return Path(environment.get("HOME") or Path.home(), under_home)
