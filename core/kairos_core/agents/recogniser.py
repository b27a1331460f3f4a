"""The small interface behind which each tool says which processes are its sessions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

_INTERPRETER = re.compile(r"node(js)?|bun|python[\d.]*|(ba|da|z)?sh|ruby|perl", re.IGNORECASE)
# After these, as in `bash -lic`, comes code and no script's name.
_CODE_OPTION = re.compile(r"-[a-z]*c|-e|--eval")
_SUFFIX = re.compile(r"\.(exe|[cm]?js)$")
# Conversation ids become parts of paths and commands.
CONVERSATION_ID = re.compile(r"\w[\w-]{0,127}", re.ASCII)
MAX_PATH = 4096


@dataclass(frozen=True)
class CommandLine:
    """What `ps` shows. For a script, `program` is the script's name, not its interpreter's."""

    program: str
    arguments: Sequence[str]
    whole: Sequence[str]
    is_script: bool

    @classmethod
    def parse(cls, whole: Sequence[str]) -> "CommandLine":
        # A process that has set its title has a single argument, spaces and all.
        titled = len(whole) == 1 and not whole[0].startswith("/")
        words = (whole[0].split() if titled else whole) or [""]
        at = 0
        if _INTERPRETER.fullmatch(words[0].rpartition("/")[2]):
            at = next((n for n, word in enumerate(words) if n and not word.startswith("-")), 0)
            if any(map(_CODE_OPTION.fullmatch, words[:at])):
                at = 0
        return cls(_SUFFIX.sub("", words[at].rpartition("/")[2]), words[at + 1 :], whole, at > 0)

    @property
    def asks_for_help(self) -> bool:
        return not {"--help", "-h", "--version", "-V"}.isdisjoint(self.arguments[:2])


class Kind(Enum):
    SESSION = auto()
    # Runs the commands of many sessions, and outlives the terminal that started it.
    DAEMON = auto()
    # Serves the tool as a whole, like an updater: it is no session's, whoever started it.
    HELPER = auto()


class Candidate(Protocol):
    """A process that Kairos may read. Each fact is read when it is first asked for."""

    @property
    def pid(self) -> int: ...
    @property
    def start(self) -> int:
        """When it started, on the system's own scale."""

    @property
    def started_at(self) -> float: ...
    @property
    def command(self) -> CommandLine: ...
    @property
    def executable(self) -> str: ...
    @property
    def environment(self) -> Mapping[str, str]:
        """Only the allow-listed variables."""

    def open_files(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Description:
    # Only a name that the user gave.
    name: str = ""
    # Empty for the process's working directory.
    folder: str = ""
    mode: str = ""
    conversation: str = ""
    temp_folder: str = ""
    # A terminal whose commands a shared daemon runs.
    is_client: bool = False
    # For a daemon that tells: the conversations that it has open, each with its folder.
    hosted: Mapping[str, str] | None = None
    # It is described again when this file or folder changes...
    changes_with: str = ""
    # ...or, while this is set, whenever the process has run.
    unsettled: bool = False


@dataclass(frozen=True)
class Recogniser:
    tool: str
    match: Callable[[CommandLine], Kind | None]
    # None when a closer look shows that it is no session.
    describe: Callable[[Candidate], Description | None] = lambda process: Description()
    # The variables through which a session's commands name its conversation, and its pid.
    markers: Sequence[str] = ()
    pid_marker: str = ""
    # The variables that say where the tool keeps its files.
    locations: Sequence[str] = ()
    # For a tool that lists its sessions as PID.json: the folder, given a process's environment.
    registry: Callable[[Mapping[str, str]], str] | None = None
    # It may start as a small program that runs the real one as its child.
    has_launcher: bool = False
    # Named in the settings, by a pattern that its own commands may match too.
    is_users_own: bool = False


def program_named(*names: str) -> Callable[[CommandLine], Kind | None]:
    def match(command: CommandLine) -> Kind | None:
        return Kind.SESSION if command.program in names and not command.asks_for_help else None

    return match


def is_folder_name(text: str) -> bool:
    """Whether a tool's record could be naming a folder with it."""
    return text.startswith("/") and "\0" not in text and len(text) < MAX_PATH
