"""Paths as text."""


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def valid_text(path: object) -> str:
    """A path may hold bytes that are not UTF-8, and JSON cannot."""
    return str(path).encode(errors="replace").decode()
