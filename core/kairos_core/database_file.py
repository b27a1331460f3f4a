"""The file behind a `Database`: opening it on a full disk, its reserve, and setting it aside."""

import glob
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

# A ballast file beside the database would be no use: whatever is filling the disk takes the freed
# space first. Free pages inside the file, and a log that is already long, stay Kairos's own.
RESERVE_BYTES = 8 * 2**20
PAGE_BYTES = 4096
# The system caches the file anyway, and a tenth of SQLite's default measured no slower.
CACHE_KIB = 200

_REFUSALS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class _FailedCheckError(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def is_refusal(error: Exception) -> bool:
    return isinstance(error, OSError) or _code(error) in _REFUSALS


def is_damage(error: Exception) -> bool:
    return _code(error) in _DAMAGE


def in_memory() -> sqlite3.Connection:
    return _connect(":memory:", "")


def connect(path: Path) -> sqlite3.Connection:
    # Created here for its mode, which SQLite gives to the log too. Never opened here once it
    # exists: closing any descriptor drops all of this process's locks on the file.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    pragmas = (
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA schema_version;"
        f" PRAGMA cache_size=-{CACHE_KIB}"
    )
    try:
        return _connect(path, pragmas)
    except sqlite3.Error as error:
        if not is_refusal(error):
            raise
    # Sharing the file takes 32 kB of new space. Keeping it to ourselves takes none.
    return _connect(path, f"PRAGMA locking_mode=EXCLUSIVE; {pragmas}")


def is_exclusive(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA locking_mode").fetchone()[0] == "exclusive")


def check(connection: sqlite3.Connection) -> None:
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise _FailedCheckError("database disk image is malformed")


def copy_into(memory: sqlite3.Connection, disk: sqlite3.Connection | None, path: Path) -> bool:
    """Copies what is committed. False if it cannot be read."""
    try:
        if disk:
            disk.rollback()
            disk.backup(memory)
        elif os.path.exists(f"{path}-wal"):
            return False
        else:
            # Not even an empty log could be made, as when the disk has no inodes left.
            with closing(_read_only(path, "immutable=1")) as frozen:
                frozen.backup(memory)
    except sqlite3.Error:
        return False
    return True


def size_of(connection: sqlite3.Connection) -> int:
    return _bytes(connection, "page_count")


def has_room(path: Path, needed: int) -> bool:
    return shutil.disk_usage(path.parent).free > needed + 2**20


def reserve(connection: sqlite3.Connection, path: Path) -> None:
    """Writes a blob and drops it, which leaves its pages free and the log as long as it was."""
    log_size = Path(f"{path}-wal").stat().st_size
    spare = min(_bytes(connection, "freelist_count"), log_size)
    size = min(RESERVE_BYTES, shutil.disk_usage(path.parent).free // 8)
    # The log starts over at half its length, long before it would have to grow.
    half = min(RESERVE_BYTES, max(log_size, size)) // 2
    connection.execute(f"PRAGMA wal_autocheckpoint={max(16, half // PAGE_BYTES)}")
    if spare >= size * 0.75:
        return
    try:
        connection.executescript(
            "PRAGMA secure_delete=FAST; BEGIN; CREATE TABLE reserve (space BLOB);"
            f" INSERT INTO reserve VALUES (zeroblob({size})); DROP TABLE reserve; COMMIT;"
            " PRAGMA wal_checkpoint"
        )
    finally:
        connection.rollback()


def close_keeping_log(connection: sqlite3.Connection, path: Path) -> None:
    """The last connection to close deletes the log, half the reserve, unless it is read-only."""
    with (
        suppress(sqlite3.Error),
        closing(_read_only(path)) as last,
    ):
        last.execute("PRAGMA schema_version")
        connection.execute("PRAGMA wal_checkpoint")
        connection.close()
    connection.close()


def set_aside(path: Path) -> Path | None:
    """Renames the file and its log. None if there is nothing in it to keep."""
    if not path.exists() or not path.stat().st_size:
        return None
    stamp = time.strftime("%Y%m%d-%H%M%S")
    kept = path.with_name(f"{path.stem}.damaged-{stamp}-{len(damaged_copies(path)) + 1}.db")
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.rename(f"{path}{suffix}", f"{kept}{suffix}")
    return kept


def damaged_copies(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{glob.escape(path.stem)}.damaged-*.db"))


def _connect(target: Path | str, pragmas: str) -> sqlite3.Connection:
    connection = sqlite3.connect(target, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    try:
        # Sorting must not need the disk either.
        connection.executescript(f"PRAGMA temp_store=MEMORY; {pragmas}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _read_only(path: Path, options: str = "") -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&{options}", timeout=0, uri=True)


def _bytes(connection: sqlite3.Connection, pages: str) -> int:
    [(count,)] = connection.execute(f"PRAGMA {pages}")
    return int(count) * PAGE_BYTES


def _code(error: Exception) -> int:
    """Without the extended part."""
    return (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF
