"""What is watched besides sessions; see docs/watchers.md."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, Field, ValidatorFunctionWrapHandler, WrapValidator

from kairos_core.documents import plain_key
from kairos_core.settings.fields import at_most, bad_key
from kairos_core.settings.watches.agent_logs import AgentLogsWatch
from kairos_core.settings.watches.base import PathWatch, Watch
from kairos_core.settings.watches.command import CommandWatch
from kairos_core.settings.watches.cron_health import CronHealthWatch
from kairos_core.settings.watches.file_watch import FileWatch
from kairos_core.settings.watches.git import GitWatch
from kairos_core.settings.watches.http import HttpWatch
from kairos_core.text import printable, suggestion

MAX_WATCHES = 200

AnyWatch = GitWatch | CronHealthWatch | AgentLogsWatch | FileWatch | HttpWatch | CommandWatch
TYPES: dict[str, type[Watch]] = {
    get_args(kind.model_fields["type"].annotation)[0]: kind for kind in get_args(AnyWatch)
}


def _by_type(data: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """A tagged union would put the tag into each error's key, and suggest nothing."""
    if isinstance(data, Watch):
        return validate(data)
    if not isinstance(data, dict):
        raise ValueError("expected keys with values here, like `{id: site, type: git, path: ~/s}`")
    key = next((key for key in data if plain_key(str(key)) == "type"), None)
    if key is None or data[key] is None:
        raise bad_key("type", f"this is required; {suggestion('', TYPES)}")
    name = plain_key(str(data[key]))
    if name not in TYPES:
        raise bad_key("type", f"unknown type {printable(name, 40)!r}; {suggestion(name, TYPES)}")
    return TYPES[name].model_validate(data | {key: name})


def _with_unique_ids(watches: tuple[Watch, ...]) -> tuple[Watch, ...]:
    for name, count in Counter(watch.id for watch in watches).items():
        if count > 1:
            raise ValueError(f"{count} watches have the id {printable(name)!r}; rename one")
    return watches


Watches = Annotated[
    tuple[Annotated[AnyWatch, Field(discriminator="type"), WrapValidator(_by_type)], ...],
    at_most(MAX_WATCHES),
    Field(description="Repos, jobs, logs, builds, services and commands."),
    AfterValidator(_with_unique_ids),
]


@cache
def _jobs_watch(name: str) -> CronHealthWatch:
    return CronHealthWatch(id=name, type="cron_health", openclaw=False)


def with_jobs_watch(watches: Sequence[Watch]) -> Sequence[Watch]:
    """A job that reports is watched even when the settings say nothing about jobs."""
    if any(isinstance(watch, CronHealthWatch) for watch in watches):
        return watches
    name = "jobs"
    while any(watch.id == name for watch in watches):
        name += "+"
    return (*watches, _jobs_watch(name))


def watch_warnings(watches: Sequence[Watch]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """What `kairos check` warns of, each with its key: a path may well appear later."""
    for index, watch in enumerate(watches):
        for path in watch.all_paths if isinstance(watch, PathWatch) else ():
            if not os.path.exists(path):
                key = "path" if path == getattr(watch, "path", None) else "paths"
                yield ("watches", index, key), f"{path} does not exist; that will raise an alert"
