"""Evidence in sentences for the human."""

from collections.abc import Iterable, Mapping, Sequence

from kairos_core.evidence import Command, Evidence, File, Remains
from kairos_core.resources import Resource
from kairos_core.text import printable, quoted
from kairos_core.units import count_of, format_size

# A notification has room for a few names of each kind; the pages show the rest.
NAMED = 3
PATH_LIMIT = 200

STOP_LEFTOVERS = "kairos stop --leftovers"
REMOVE_TEMP_FOLDERS = "kairos leftovers --remove-temp"


def findings(evidence: Evidence, resource: Resource, names: Mapping[str, str] = {}) -> list[str]:
    """What was found. `names` maps session ids to names, for evidence about several sessions."""
    files = evidence.files
    growing = [f for f in files if f.growth_rate and not f.deleted and not f.in_memory]
    resting = [f for f in files if not (f.growth_rate or f.deleted or f.in_memory)]
    in_memory = [f for f in files if f.in_memory and not f.deleted]
    sentences = [
        _commands("Largest commands", evidence.commands, resource, names),
        _commands("At the peak", evidence.peak_commands, Resource.MEMORY, names),
        _files("Growing", growing, names),
        _files("Deleted but still open", [f for f in files if f.deleted], names),
        _files("In tmpfs, which takes memory", in_memory, names),
        _files("Largest on disk", resting, names),
        _remains(evidence.remains),
        _listing("Listening", [f"port {p.number} ({quoted(p.command)})" for p in evidence.ports]),
    ]
    return [sentence for sentence in sentences if sentence]


def advice(evidence: Evidence) -> list[str]:
    """What the human can do about it, beyond what the rule itself advises."""
    sentences = []
    if holders := dict.fromkeys(_holder(file) for file in evidence.files if file.deleted):
        sentences.append(
            "Deleting will not help: the space comes back only when"
            f" {' and '.join(list(holders)[:NAMED])} closes the file or ends."
        )
    if evidence.remains:
        sentences.append(f"`{STOP_LEFTOVERS}` shows what ended sessions left running and stops it.")
    if any(file.leftover and not file.holder for file in evidence.files):
        sentences.append(f"`{REMOVE_TEMP_FOLDERS}` shows their temp folders and removes them.")
    return sentences


def _remains(remains: Sequence[Remains]) -> str:
    """By ended session, in one sentence; empty when there are none."""
    items = [
        f"{printable(each.name, 60)} ({count_of(each.processes, 'process', 'processes')}"
        + (f", {format_size(each.memory_bytes)})" if each.memory_bytes else ")")
        for each in remains
    ]
    return _listing("Left running by ended sessions", items, 3 * NAMED)


def _commands(
    heading: str, commands: Iterable[Command], resource: Resource, names: Mapping[str, str]
) -> str:
    items = []
    for command in sorted(commands, key=lambda c: -c.level(resource))[:NAMED]:
        if level := command.level(resource):
            count = len(command.pids)
            details = [
                resource.describe(level),
                f"pid {command.pids[0]}" if count == 1 else f"{count} processes" if count else "",
                "the tool itself" if command.is_tool else "",
                _whose(command.session, names),
            ]
            items.append(f"{quoted(command.name)} ({', '.join(filter(None, details))})")
    return _listing(heading, items)


def _files(heading: str, files: Iterable[File], names: Mapping[str, str]) -> str:
    items = []
    for file in files:
        details = [
            format_size(file.size_bytes),
            f"up {format_size(file.growth_rate)}/s" if file.growth_rate else "",
            f"held by {_holder(file)}" if file.holder else "",
            "a leftover of an ended session" if file.leftover else _whose(file.session, names),
        ]
        items.append(f"{quoted(file.path, PATH_LIMIT)} ({', '.join(filter(None, details))})")
    return _listing(heading, items)


def _holder(file: File) -> str:
    return f"{quoted(file.holder)}, pid {file.holder_pid}"


def _whose(session: str, names: Mapping[str, str]) -> str:
    return f"in {printable(names[session], 60)}" if session in names else ""


def _listing(heading: str, items: Sequence[str], limit: int = NAMED) -> str:
    more = f"; and {len(items) - limit} more" if len(items) > limit else ""
    return f"{heading}: {'; '.join(items[:limit])}{more}." if items else ""
