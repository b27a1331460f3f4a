"""`kairos config show` and `set`, through the daemon when it runs."""

import json
import sys
import time
from dataclasses import asdict
from typing import Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_table
from kairos_core.client import Client
from kairos_core.errors import NotFoundError
from kairos_core.home import Home
from kairos_core.running import find_running
from kairos_core.text import suggestion


@click.group("config")
def config() -> None:
    """Show and change the settings."""


@config.command("show")
@click.argument("key", default="")
@click.option("--changed", is_flag=True, help="Leave out what is at its default.")
@json_option
@with_home
def show(home: Home, key: str, changed: bool, as_json: bool) -> None:
    """Show the settings under KEY, or all, and where each value comes from."""
    sources = _sources(home)
    rows = _under(key, sources)
    if not rows:
        names = (source["key"].rsplit(".", up)[0] for source in sources for up in (9, 1, 0))
        raise NotFoundError(
            f"no setting is called {key!r}; {suggestion(key, dict.fromkeys(names))}"
        )
    _print([row for row in rows if not changed or row["source"] != "default"], as_json)


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@json_option
@with_home
def set_value(home: Home, key: str, value: str, as_json: bool) -> None:
    """Change a setting, as in `kairos config set quiet_hours.start 22:30`.

    VALUE may be a list like `[high, critical]`, keys like `{start: 22:30}`, or `null` for the
    default. `-` reads it from standard input, which keeps a secret out of the process list.
    """
    patch = _parse(sys.stdin.read().strip() if value == "-" else value)
    for name in reversed(key.split(".")):
        patch = {name: patch}
    if find_running(home):
        Client(home).send("PATCH", "/api/v1/settings", patch)
    else:
        from kairos_core.settings.store import SettingsStore, load_layers

        # A store would carry on past a bad file, which is right only for a daemon.
        load_layers(home)
        SettingsStore(home).change(patch, time.time(), "kairos config set")
    _print(_under(key, _sources(home)), as_json, empty=f"{key} is not set.")


def _parse(value: str) -> Any:
    """Anything but a list or keys is taken as typed, so that a URL's `#` is no comment."""
    if value != "null" and not value.startswith(("[", "{")):
        return value
    from kairos_core.documents import parse_document

    return parse_document(value, "VALUE").data


def _sources(home: Home) -> list[dict[str, Any]]:
    if find_running(home):
        return Client(home).get_all("/api/v1/settings/sources")
    from kairos_core.settings.store import load_layers

    return [asdict(source) for source in load_layers(home).sources()]


def _under(key: str, sources: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def plain(name: str) -> str:
        return f"{name}.".lower().replace("-", "_")

    return [source for source in sources if not key or plain(source["key"]).startswith(plain(key))]


def _print(rows: list[dict[str, Any]], as_json: bool, empty: str = "All are defaults.") -> None:
    if as_json:
        print_json(rows)
        return
    # The value comes last, since a list of watches is long.
    cells = [(row["key"], row["source"], _as_typed(row["value"])) for row in rows]
    print_table(("SETTING", "FROM", "VALUE"), cells, empty)


def _as_typed(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
