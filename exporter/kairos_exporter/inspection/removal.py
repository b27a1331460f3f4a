"""Removing an ended session's temp folder, and the last checks before it. Only commands call it."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from kairos_exporter.inspection.volumes import Volumes

MAX_DEPTH = 500


def reasons_to_keep(folders: Iterable[str]) -> dict[str, str]:
    """Those of the folders that hold more than a session's scraps, each with the reason."""
    volumes = Volumes()
    return {folder: why for folder in folders if (why := _reason_to_keep(folder, volumes))}


def remove_folder(folder: Path) -> str:
    """Why it could not be removed; empty once it is gone. No link is followed."""
    if folder.resolve() != folder:
        return "a link has taken its place"
    try:
        shutil.rmtree(folder)
    except OSError as error:
        return f"cannot remove {error.filename}: {error.strerror}"
    return ""


def _reason_to_keep(folder: str, volumes: Volumes) -> str:
    for inner, folders, files in os.walk(folder):
        # Deeper, Python's walking and removing would run out of stack.
        if inner.count("/") > MAX_DEPTH:
            return f"its folders nest more than {MAX_DEPTH} deep"
        # By the table, since a folder bound from the same disk looks like any other.
        if volumes.is_mount(inner):
            return f"something is mounted on {inner}"
        if ".git" in folders or ".git" in files:
            return f"{inner} is a git checkout, which may hold work"
    return ""
