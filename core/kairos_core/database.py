"""A SQLite file with one owner and a schema version, which outlasts a full disk and damage.

Callers never see either. When the disk refuses a write, the data moves into memory, the open
transaction is replayed there, and `maintain` writes it all back once there is room.
"""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from kairos_core import database_file as file
from kairos_core.errors import KairosError

log = logging.getLogger(__name__)

T = TypeVar("T")
Step = Callable[[sqlite3.Connection], T]


class Database:
    """One connection, which the owner's threads take turns on.

    `migrations[n]` is the SQL that takes the file from format n to n + 1.
    """

    def __init__(self, path: Path | None, migrations: Sequence[str]) -> None:
        self.path = path
        # Why the data is in memory only, for as long as it is.
        self.failure: str | None = None
        # Where the file was put, if it was found damaged since the start.
        self.set_aside: Path | None = None
        # Called when either happens. Must return at once.
        self.on_trouble: Callable[[], None] = lambda: None
        self._migrations = migrations
        self._lock = threading.RLock()
        # What the open transaction has done so far.
        self._steps: list[Step[Any]] | None = None
        self._disk: sqlite3.Connection | None = None
        # Memory does not hold what the file does, so writing back must not overwrite the file.
        self._unread = False
        self._connection = file.in_memory()
        if path is None:
            self._migrate(self._connection)
        else:
            self._open(path)

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Everything inside commits together. An inner transaction joins the outer one.

        A commit survives a crash; a `durable` one, a power cut too. Of the connection, only
        `execute` and `executemany` can be used.
        """
        with self._lock:
            connection = cast(sqlite3.Connection, _Transaction(self._record))
            if self._steps is not None:
                yield connection
                return
            self._steps = []
            try:
                if durable:
                    self._connection.execute("PRAGMA synchronous=FULL")
                connection.execute("BEGIN IMMEDIATE")
                yield connection
                self._run(sqlite3.Connection.commit)
            except BaseException:
                self._connection.rollback()
                raise
            finally:
                self._steps = None
                if durable:
                    self._connection.execute("PRAGMA synchronous=NORMAL")

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        with self._lock:
            return self._record(lambda connection: connection.execute(sql, parameters).fetchall())

    def maintain(self) -> None:
        """When the disk has room: writes memory back, and tops up the space reserved inside."""
        with self._lock, suppress(sqlite3.Error, OSError):
            if self.path is None:
                return
            if self.failure and file.has_room(self.path, 2 * file.size_of(self._connection)):
                self._write_back(self.path)
            if self.failure:
                return
            if file.is_exclusive(self._connection) and file.has_room(self.path, file.RESERVE_BYTES):
                self._connection.close()
                self._disk = None
                self._open(self.path)
            file.reserve(self._connection, self.path)

    def close(self) -> None:
        with self._lock:
            if self.path and self.failure:
                try:
                    self._write_back(self.path)
                except (sqlite3.Error, OSError) as error:
                    log.warning("recent changes to %s could not be saved: %s", self.path, error)
            if self.path and self._disk:
                file.close_keeping_log(self._disk, self.path)
            self._disk = None
            self._connection.close()

    def _open(self, path: Path) -> None:
        try:
            self._connection = self._disk = file.connect(path)
            file.check(self._disk)
            self._migrate(self._disk)
        except (sqlite3.Error, OSError) as error:
            self._survive(error)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(self._migrations):
            raise KairosError(f"{self.path} was written by a newer Kairos; upgrade to open it")
        for number, script in enumerate(self._migrations[version:], version + 1):
            connection.executescript(f"BEGIN; {script}; PRAGMA user_version={number}; COMMIT")

    def _record(self, step: Step[T]) -> T:
        result = self._run(step)
        if self._steps is not None:
            self._steps.append(step)
        return result

    def _run(self, step: Step[T]) -> T:
        try:
            return step(self._connection)
        except sqlite3.Error as error:
            if self.failure:
                raise
            self._survive(error)
        for earlier in self._steps or ():
            earlier(self._connection)
        return step(self._connection)

    def _survive(self, error: sqlite3.Error | OSError) -> None:
        """Carries on in memory, or raises the error if it is not the file's fault."""
        damaged = file.is_damage(error)
        if self.path is None or not (damaged or file.is_refusal(error)):
            raise error
        memory = file.in_memory()
        self._unread = damaged or not file.copy_into(memory, self._disk, self.path)
        self._migrate(memory)
        self._connection, self.failure = memory, getattr(error, "strerror", None) or str(error)
        if damaged:
            with suppress(sqlite3.Error, OSError):
                self._write_back(self.path)
        if self.failure:
            log.warning(
                "degraded: cannot write %s (%s); carrying on from memory", self.path, self.failure
            )
        self.on_trouble()

    def _write_back(self, path: Path) -> None:
        if self._unread:
            if self._disk:
                file.close_keeping_log(self._disk, path)
            self._disk = None
            if kept := file.set_aside(path):
                self.set_aside = kept
                log.warning(
                    "%s was damaged; it is kept as %s, and a new one begun", path, kept.name
                )
            self._unread = False
        self._disk = self._disk or file.connect(path)
        self._connection.backup(self._disk)
        self._connection, self.failure = self._disk, None
        log.info("%s is on disk again", path)


class _Transaction:
    """Stands in for the connection, which may be replaced between two statements."""

    def __init__(self, record: Callable[[Step[sqlite3.Cursor]], sqlite3.Cursor]) -> None:
        self._record = record

    def execute(self, sql: str, parameters: Any = ()) -> sqlite3.Cursor:
        return self._record(lambda connection: connection.execute(sql, parameters))

    def executemany(self, sql: str, parameters: Iterable[Any]) -> sqlite3.Cursor:
        rows = list(parameters)
        return self._record(lambda connection: connection.executemany(sql, rows))
