"""`kairos check`."""

import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_line
from kairos_core.errors import BadInputError
from kairos_core.home import Home

if TYPE_CHECKING:
    from kairos_core.settings.model import Settings

WORKFLOW_KEYS = {"steps", "trigger", "condition", "error_policy"}


@dataclass
class Verdict:
    file: str
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@json_option
@with_home
def check(home: Home, files: tuple[Path, ...], as_json: bool) -> None:
    """Validate settings or workflow files; with none named, all of Kairos's own."""
    own = [home.settings_file] if home.named_settings or home.settings_file.exists() else []
    paths = files or (*own, *sorted(home.workflows.glob("[!.]*.y*ml")))
    workflows = [path for path in paths if _is_workflow(path, home)]
    checked = [_check_settings(path) for path in paths if path not in workflows]
    verdicts = [verdict for verdict, _ in checked]
    if workflows:
        # Their agents and channels are those of the settings named beside them, else Kairos's own.
        verdicts += _check_workflows(workflows, checked[-1][1] if checked else _own_settings(home))
    if not files and not any(verdict.errors for verdict in verdicts):
        _add_clashes(verdicts, home)
    if as_json:
        print_json([asdict(verdict) | {"ok": not verdict.errors} for verdict in verdicts])
    else:
        _print(verdicts, home)
    if any(verdict.errors for verdict in verdicts):
        sys.exit(BadInputError.exit_status)


def _is_workflow(path: Path, home: Home) -> bool:
    from kairos_core.documents import plain_key, read_document

    if path.absolute().parent == home.workflows:
        return True
    try:
        data = read_document(path).data
    except BadInputError:
        return False
    return isinstance(data, dict) and not WORKFLOW_KEYS.isdisjoint(map(plain_key, data))


def _check_settings(path: Path) -> tuple[Verdict, "Settings | None"]:
    from kairos_core.documents import read_document
    from kairos_core.settings.model import Settings
    from kairos_core.settings.watches import watch_warnings

    try:
        document = read_document(path)
        settings = document.validate(Settings)
    except BadInputError as error:
        return Verdict(str(path), str(error).splitlines()), None
    warnings = [f"{document.locate(key)}: {text}" for key, text in watch_warnings(settings.watches)]
    return Verdict(str(path), warnings=warnings), settings


def _own_settings(home: Home) -> "Settings":
    from kairos_core.settings.store import load_settings

    return load_settings(home)


def _check_workflows(paths: list[Path], settings: "Settings | None") -> list[Verdict]:
    from kairos_responder.workflows.definition import read_workflow

    verdicts = [Verdict(str(path)) for path in paths]
    for path, verdict in zip(paths, verdicts, strict=True):
        if settings is None:
            verdict.errors.append(f"{path}: not checked; mend the settings first")
            continue
        try:
            read_workflow(path, settings)
        except BadInputError as error:
            verdict.errors += str(error).splitlines()
    return verdicts


def _add_clashes(verdicts: list[Verdict], home: Home) -> None:
    """What only the whole folder shows, such as two workflows of one name."""
    from kairos_responder.workflows.library import Library

    settings = _own_settings(home)
    errors = Library(home, lambda: settings).current().errors
    for verdict in verdicts:
        verdict.errors += errors.get(Path(verdict.file), "").splitlines()


def _print(verdicts: list[Verdict], home: Home) -> None:
    if not verdicts:
        print_line(f"Nothing to check: there is no {home.settings_file}, so the defaults apply.")
    for verdict in verdicts:
        for error in verdict.errors:
            print_line(f"error: {error}", err=True)
        for warning in verdict.warnings:
            print_line(f"warning: {warning}", err=True)
        if not verdict.errors:
            print_line(f"{verdict.file}: ok")
