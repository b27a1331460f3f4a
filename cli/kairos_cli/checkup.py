"""Gathering `kairos doctor`'s lines: from the running parts, or else by looking for itself."""

from collections.abc import Iterator
from typing import Any

from kairos_cli.output import NO_SESSIONS
from kairos_cli.session_rows import SessionRows, own_sampler
from kairos_core.client import Client
from kairos_core.errors import BadInputError, KairosError
from kairos_core.features import Check, Status
from kairos_core.home import Home
from kairos_core.pauses import describe_pauses, still_paused
from kairos_core.resources import Resource
from kairos_core.running import PARTS, find_running
from kairos_core.settings.store import load_settings
from kairos_core.wire import from_json


def check_everything(home: Home) -> list[Check]:
    """Grouped by area, and by subject within it."""
    checks: list[Check] = []
    for gather in (_settings, _parts, _sessions, _pauses):
        try:
            checks.extend(gather(home))
        except BadInputError as error:
            checks += [
                Check("kairos", "settings", Status.PROBLEM, e) for e in str(error).splitlines()
            ]
        except KairosError as error:
            checks.append(Check("kairos", "daemon", Status.PROBLEM, str(error)))
    areas = list(dict.fromkeys(check.area.lower() for check in checks))
    return sorted(dict.fromkeys(checks), key=lambda c: (areas.index(c.area.lower()), c.subject))


def _settings(home: Home) -> Iterator[Check]:
    load_settings(home)
    path = home.settings_file
    found = f"read from {path}" if path.exists() else f"the defaults, as there is no {path}"
    yield Check("kairos", "settings", Status.OK, found)
    yield Check("kairos", "state", Status.OK, f"history, logs and tokens are in {home.state}")


def _parts(home: Home) -> Iterator[Check]:
    running = {part: found for part in PARTS if (found := find_running(home, part))}
    if not running:
        mend = "start it with `kairos up`, or at every login with `kairos service install`"
        yield Check("kairos", "daemon", Status.WARNING, "not running", mend)
        yield from _without_daemon(home)
        return
    for part in PARTS:
        if part not in running:
            yield Check("kairos", part, Status.WARNING, "not running", f"run `kairos {part}`")
    # Under `kairos up` one process is all three.
    processes = {found: part for part, found in running.items()}
    for found, part in processes.items():
        subject = "daemon" if len(processes) < len(running) else part
        checks = from_json(list[Check], Client(home, part).get("/api/v1/checks"))
        yield Check("kairos", subject, Status.OK, f"running at {found.url} (pid {found.pid})")
        yield from checks


def _without_daemon(home: Home) -> Iterator[Check]:
    from kairos_core.agents.messengers import Messengers
    from kairos_core.clock import Clock
    from kairos_core.remote.inspector import RemoteInspector
    from kairos_core.remote.rules import RemoteRules
    from kairos_responder.asks.desk import AskDesk
    from kairos_responder.context import Context
    from kairos_responder.episodes import Episodes
    from kairos_responder.notify.health import channel_checks
    from kairos_responder.schema import open_state

    # The features as the daemon would build them, but never started, and with nothing stored.
    settings, state, clock = load_settings(home), open_state(None), Clock()
    sampler = own_sampler(home)
    machine = (sampler, RemoteInspector(home))
    context = Context(home, lambda: settings, clock, state, Episodes(state, clock), *machine)
    yield from sampler.checks()
    yield from AskDesk(context, Messengers(home), RemoteRules(home)).checks()
    yield from channel_checks(settings, {})


def _sessions(home: Home) -> Iterator[Check]:
    rows = SessionRows(home).read()
    if not rows:
        yield Check("sessions", "none", Status.OK, NO_SESSIONS)
    yield from map(_measured, rows)


def _measured(row: dict[str, Any]) -> Check:
    known = [resource.noun for resource in Resource if row["use"][resource] is not None]
    unknown = [resource.noun for resource in Resource if resource.noun not in known]
    finding = f"{row['tool']}, pid {row['pid']}; measured: {', '.join(known) or 'nothing yet'}"
    if not unknown:
        return Check("sessions", row["name"], Status.OK, finding)
    mend = "a new session needs two samples; otherwise the lines under Measuring say why"
    return Check(
        "sessions", row["name"], Status.WARNING, f"{finding}; not {', '.join(unknown)}", mend
    )


def _pauses(home: Home) -> Iterator[Check]:
    if paused := describe_pauses(still_paused(home)):
        yield Check("brake", "paused", Status.WARNING, paused)
