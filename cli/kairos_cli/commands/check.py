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
    verdicts = _check_files(files, home) if files else _check_own(home)
    if as_json:
        print_json([asdict(verdict) | {"ok": not verdict.errors} for verdict in verdicts])
    else:
        _print(verdicts, home)
    if any(verdict.errors for verdict in verdicts):
        sys.exit(BadInputError.exit_status)


def _check_own(home: Home) -> list[Verdict]:
    """Through the daemon's own readers, so that both take the same files in the same way."""
    from kairos_responder.workflows.library import Library

    has_settings = home.named_settings or home.settings_file.exists()
    verdicts = [_check_settings(home.settings_file)[0]] if has_settings else []
    if verdicts and verdicts[0].errors:
        return verdicts + ([_unchecked(home.workflows)] if home.workflows.exists() else [])
    settings = _own_settings(home)
    shelf = Library(home, lambda: settings).current()
    for name, path in shelf.files.items():
        verdicts.append(Verdict(str(path), warnings=[*shelf.workflows[name].warnings]))
    return verdicts + [Verdict(str(p), error.splitlines()) for p, error in shelf.errors.items()]


def _check_files(paths: tuple[Path, ...], home: Home) -> list[Verdict]:
    workflows = [path for path in paths if _is_workflow(path, home)]
    checked = [_check_settings(path) for path in paths if path not in workflows]
    verdicts = [verdict for verdict, _ in checked]
    if workflows:
        # Their agents and channels are those of the settings named beside them, else Kairos's own.
        settings = checked[-1][1] if checked else _own_settings(home)
        verdicts += [_check_workflow(p, settings) if settings else _unchecked(p) for p in workflows]
    return verdicts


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

    try:
        document = read_document(path)
        settings = document.validate(Settings)
    except BadInputError as error:
        return Verdict(str(path), str(error).splitlines()), None
    warnings = [f"{document.locate(key)}: {text}" for key, text in settings.warnings()]
    return Verdict(str(path), warnings=warnings), settings


def _own_settings(home: Home) -> "Settings":
    from kairos_core.settings.store import load_settings

    return load_settings(home)


def _check_workflow(path: Path, settings: "Settings") -> Verdict:
    from kairos_responder.workflows.definition import read_workflow

    try:
        return Verdict(str(path), warnings=[*read_workflow(path, settings).warnings])
    except BadInputError as error:
        return Verdict(str(path), str(error).splitlines())


def _unchecked(path: Path) -> Verdict:
    return Verdict(str(path), [f"{path}: not checked; mend the settings first"])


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
