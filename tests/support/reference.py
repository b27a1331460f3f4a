"""Makes docs/settings.md and docs/commands.md from the code. `make docs` writes them."""

import json
import typing
from pathlib import Path

import click
from pydantic import BaseModel

from kairos_cli.main import SECTIONS, kairos
from kairos_core.settings.model import Settings

DOCS = Path(__file__).parents[2] / "docs"
GENERATED = "<!-- Made by `make docs`; change the code, not this file. -->"
SETTINGS_HEAD = f"""{GENERATED}
# Settings

Every key of `kairos.yaml`, which may also be JSON. All are optional; [laptop](laptop.md) says where
the file is. A key may be in any letter case, and an unknown one is an error with a suggestion.

Write durations (`45s`, `6 h`, `1h30m`) and sizes (`500MB`, `2gb`; GB is 10^9 bytes) with a unit,
shares as `0.8` or `80%`, and times as `23:00` or `11pm`. A path starts with `/` or `~`. The file is
UTF-8, within [these limits](security.md#limits-on-input). `kairos check` finds its mistakes.
"""
COMMANDS_HEAD = f"""{GENERATED}
# Commands

Exit status 0 is success, 1 a failure, and 2 bad usage or bad input. With `--json` a command prints
one JSON value. `--config FILE` names another settings file, before or after the command.
"""
# Their own pages have a table for each kind.
ELSEWHERE = {"watches": "A list; see [watchers](watchers.md)."}


def settings_page():
    defaults = Settings(host="its name").model_dump(mode="json", by_alias=True)
    sections = {}
    for key, default, meaning in _rows(Settings, defaults, ""):
        heading = key.partition(".")[0].removesuffix("[]") if "." in key else "Top level"
        sections.setdefault(heading, []).append(f"| `{key}` | {default} | {meaning} |")
    table = "| Key | Default | Meaning |\n|---|---|---|\n"
    parts = (f"\n## {name}\n\n{table}" + "\n".join(rows) + "\n" for name, rows in sections.items())
    return SETTINGS_HEAD + "".join(parts)


def _rows(model, defaults, prefix):
    for name, field in model.model_fields.items():
        key = field.alias or name
        inner, link = _section_in(field.annotation)
        if inner and prefix + key not in ELSEWHERE:
            nested = defaults.get(key) if link == "." else None
            yield from _rows(inner, nested or _defaults(inner), prefix + key + link)
            continue
        value = defaults.get(key)
        shown = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
        default = "" if value in (None, [], {}, "") else f"`{shown}`"
        meaning = ELSEWHERE.get(prefix + key) or field.description or ""
        yield prefix + key, "required" if field.is_required() else default, meaning


def _defaults(model):
    return model.model_construct().model_dump(mode="json", by_alias=True, warnings=False)


def _section_in(annotation, link="."):
    """The section that a field holds, and what joins its keys on."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation, link
    link = {dict: ".NAME.", tuple: "[]."}.get(typing.get_origin(annotation), link)
    found = (_section_in(argument, link) for argument in typing.get_args(annotation))
    return next((each for each in found if each[0]), (None, link))


def commands_page():
    root = click.Context(kairos, info_name="kairos")
    page = COMMANDS_HEAD
    for heading, names in SECTIONS.items():
        page += f"\n## {heading}\n\n| Command | Does | Options |\n|---|---|---|\n"
        for name in names:
            page += "".join(_command_rows(kairos.get_command(root, name), root))
    return page


def _command_rows(command, parent):
    context = click.Context(command, parent, info_name=command.name)
    if isinstance(command, click.Group):
        for each in command.commands.values():
            yield from _command_rows(each, context)
        return
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    records = (option.get_help_record(context) for option in command.params)
    options = [
        f"`{flag}`" + (f": {text}" if text and flag != "--json" else "")
        for flag, text in filter(None, records)
        if flag.startswith("-") and not flag.startswith("--config")
    ]
    cells = (f"`{usage}`", command.get_short_help_str(200), "<br>".join(options))
    yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


PAGES = {"settings.md": settings_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make())
