"""The temp folders of ended sessions, whether or not Kairos ever saw those sessions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kairos_core.agents.claude_code.recognise import CLAUDE_CODE, slug_of, temp_base
from kairos_core.leftovers import Kind, Leftover
from kairos_core.sessions import Session
from kairos_exporter.inspection.projects import Projects, subfolders
from kairos_exporter.inspection.volumes import Volumes
from kairos_exporter.paths import valid_text
from kairos_exporter.tracking.identity import session_id

# Claude Code alone keeps one for each session: BASE/claude-UID/SLUG/CONVERSATION.
TOOL = CLAUDE_CODE.tool


def abandoned_temp_folders(
    projects: Projects, live: Sequence[Session], ended: Sequence[Session], volumes: Volumes
) -> dict[Path, Leftover]:
    in_use = {os.path.basename(folder) for session in live for folder in session.temp_folders}
    # Where a session keeps its folder is not always known, as under a very long project path.
    in_use |= {session.conversation for session in live}
    owners = {s.conversation: s for s in ended if s.tool == TOOL}
    owners |= {os.path.basename(folder): s for s in ended for folder in s.temp_folders}
    found = {}
    for folder in _session_folders(projects):
        slug, conversation = folder.parent.name, folder.name
        if conversation in in_use:
            continue
        owner = owners.get(conversation)
        seen = owner and any(
            path.endswith(f"/{slug}/{conversation}") for path in owner.temp_folders
        )
        project = Path(owner.folder) if owner and seen else projects.folder_of(slug, conversation)
        if project is None and not projects.scope.is_everything:
            continue
        with suppress(OSError):
            changed = max(each.lstat().st_mtime for each in (folder, *subfolders(folder)[:20]))
            doubt = "" if seen else _doubt(slug, changed, live)
            found[folder] = Leftover(
                Kind.TEMP_FOLDER,
                owner.id if owner else session_id(TOOL, conversation),
                owner.name if owner else valid_text(project.name if project else slug.lstrip("-")),
                TOOL,
                since=changed,
                in_memory=volumes.in_memory(str(folder), folder.lstat().st_dev),
                ended_at=owner.ended_at if owner and seen else None,
                path=valid_text(folder),
                maybe_in_use=bool(doubt),
                spared=doubt,
            )
    return found


def _session_folders(projects: Projects) -> Iterator[Path]:
    tops = {temp_base(environment, os.getuid()) for environment in (*projects.environments, {})}
    for top in {Path(os.path.realpath(top.parent), top.name) for top in projects.local(tops)}:
        # Anyone can make a folder of that name in /tmp, or a link.
        if _is_own_folder(top):
            for project in (p for p in subfolders(top) if p.name.startswith("-")):
                yield from (f for f in subfolders(project) if _is_conversation(f.name))


def _is_own_folder(path: Path) -> bool:
    try:
        return not path.is_symlink() and path.lstat().st_uid == os.getuid()
    except OSError:
        return False


def _is_conversation(name: str) -> bool:
    """A UUID. The tool keeps other folders beside them, which its sessions share."""
    return [len(part) for part in name.split("-")] == [8, 4, 4, 4, 12]


def _doubt(slug: str, changed: float, live: Sequence[Session]) -> str:
    """`/clear` gives a session a new folder, and Kairos may not have been there to see it."""
    for session in live:
        if (
            session.tool == TOOL
            and slug_of(session.folder) == slug
            and session.started_at < changed
        ):
            return f"it may be from an earlier conversation of {session.name}, which still runs"
    return ""
