"""The responder's database. Format 1 is every `1-*.sql` file here, and so on."""

from pathlib import Path

from kairos_core.database import Database

FORMAT = 1


def open_state(path: Path | None) -> Database:
    folder = Path(__file__).parent
    migrations = [
        "\n".join(file.read_text() for file in sorted(folder.glob(f"{number}-*.sql")))
        for number in range(1, FORMAT + 1)
    ]
    return Database(path, migrations)
