import shutil
import sqlite3
import stat
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.database import Database
from kairos_core.database_upkeep import DatabaseUpkeep
from kairos_core.errors import KairosError
from tests.support.full_disk import kept_full, small_disk

SCHEMA = ["CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL)"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "notes.db"


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path, 96):
        yield tmp_path


def add(database, count=1, size=300):
    for _ in range(count):
        with database.transaction() as connection:
            connection.execute("INSERT INTO notes (text) VALUES (?)", ["x" * size])


def count(database):
    return database.query("SELECT count(*) FROM notes")[0][0]


def test_an_error_undoes_the_whole_transaction_and_reaches_the_caller(path):
    database = Database(path, SCHEMA)

    def add_a_good_and_a_bad_row():
        with database.transaction(durable=True) as connection:
            add(database)
            connection.execute("INSERT INTO notes (text) VALUES (NULL)")

    with pytest.raises(sqlite3.IntegrityError):
        add_a_good_and_a_bad_row()
    assert (count(database), database.failure) == (0, None)


def test_the_file_is_private_and_migrated_and_a_newer_one_is_left_alone(path):
    add(Database(path, SCHEMA))
    later = Database(path, [*SCHEMA, "ALTER TABLE notes ADD COLUMN seen DEFAULT 7"])
    assert later.query("SELECT seen FROM notes")[0][0] == 7
    assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()} == {0o600}
    with pytest.raises(KairosError, match="newer Kairos"):
        Database(path, SCHEMA)


@given(st.lists(st.lists(st.integers(1, 9000), max_size=4), max_size=6), st.integers(2, 8))
def test_wherever_space_runs_out_each_statement_counts_once(tmp_path_factory, batches, pages):
    path = tmp_path_factory.mktemp("full") / "notes.db"
    database = Database(path, SCHEMA)
    # SQLite then fails just as it does on a full disk.
    database.query(f"PRAGMA max_page_count={pages}")
    for sizes in batches:
        with database.transaction() as connection:
            for size in sizes:
                connection.executemany("INSERT INTO notes (text) VALUES (?)", iter([["x" * size]]))
    stored = [row[0] for row in database.query("SELECT length(text) FROM notes ORDER BY id")]
    assert stored == [size for sizes in batches for size in sizes]
    database.close()


def test_the_reserve_takes_writes_on_a_full_disk_across_a_clean_restart(disk, path):
    database = Database(path, SCHEMA)
    database.maintain()
    with kept_full(disk):
        add(database, 3000)
        database.close()
        database = Database(path, SCHEMA)
        add(database, 3000)
        assert database.failure is None
        database.close()
    assert count(Database(path, SCHEMA)) == 6000


def test_a_small_disk_gets_a_small_reserve_that_works(tmp_path, path):
    with small_disk(tmp_path, 8):
        database = Database(path, SCHEMA)
        database.maintain()
        assert shutil.disk_usage(tmp_path).free > 5 * 2**20
        with kept_full(tmp_path):
            add(database, 1000)
            assert database.failure is None


def test_past_the_reserve_it_carries_on_in_memory_says_so_and_writes_back(disk, path, caplog):
    database = Database(path, SCHEMA)
    upkeep = DatabaseUpkeep([database])
    upkeep.tick()
    with kept_full(disk):
        add(database, 200, size=100_000)
        upkeep.tick()
        assert count(database) == 200
        assert [check.status for check in upkeep.checks()] == ["problem"]
        assert [sample.value for m in upkeep.collect() for sample in m.samples] == [1]
        assert "degraded" in caplog.text
    upkeep.tick()
    add(database)
    assert [check.status for check in upkeep.checks()] == ["ok"]
    assert count(Database(path, SCHEMA)) == 201


@pytest.mark.parametrize("earlier", [0, 5])
def test_it_starts_on_a_full_disk_with_no_reserve(disk, path, earlier):
    if earlier:
        database = Database(path, SCHEMA)
        add(database, earlier)
        database.close()
        # Another program has looked at it, and taken the log away as it closed.
        other = sqlite3.connect(path)
        other.execute("SELECT * FROM notes").fetchall()
        other.close()
    with kept_full(disk):
        database = Database(path, SCHEMA)
        add(database)
        assert database.failure
        assert count(database) == earlier + 1
    database.maintain()
    assert count(Database(path, SCHEMA)) == earlier + 1
    assert database.set_aside is None


def test_with_no_inode_left_for_its_log_it_starts_with_its_data(tmp_path, path):
    with small_disk(tmp_path, 32, inodes=10):
        with closing(sqlite3.connect(path)) as earlier:
            earlier.executescript(f"PRAGMA journal_mode=WAL; {SCHEMA[0]}; PRAGMA user_version=1")
            earlier.executescript("INSERT INTO notes VALUES (1, 'kept')")
        with suppress(OSError):
            for number in range(10):
                (tmp_path / str(number)).touch()
        database = Database(path, SCHEMA)
        add(database)
        assert database.failure
        for file in tmp_path.glob("?"):
            file.unlink()
        database.maintain()
        assert (count(Database(path, SCHEMA)), database.set_aside) == (2, None)


@pytest.mark.parametrize("offset", [0, 4096, 5 * 4096])
def test_a_damaged_file_is_set_aside_unchanged_and_reported(path, offset):
    database = Database(path, SCHEMA)
    add(database, 200)
    database.query("PRAGMA wal_checkpoint(TRUNCATE)")
    database.close()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"not a page" * 400)
    damaged = path.read_bytes()

    database = Database(path, SCHEMA)
    add(database)
    assert database.set_aside.read_bytes() == damaged
    again = Database(path, SCHEMA)
    assert count(again) == 1
    [_, warning] = DatabaseUpkeep([again]).checks()
    assert str(database.set_aside) in warning.mend


def test_damage_found_while_running_does_not_reach_the_caller(path):
    database = Database(path, SCHEMA)
    add(database, 200)
    database.query("PRAGMA wal_checkpoint(TRUNCATE)")
    database.query("PRAGMA shrink_memory")
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(b"not a page" * 4000)
    add(database)
    assert database.set_aside.exists()
    assert (count(database), database.failure) == (1, None)
