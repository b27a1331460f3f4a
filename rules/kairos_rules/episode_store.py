"""The open episodes, and when each subject last recovered, kept across a restart."""

import json
from collections.abc import Iterable

from kairos_core.database import Database
from kairos_core.wire import from_json, to_json
from kairos_rules.episodes import Episode, Episodes, Subject


def save_episodes(database: Database, episodes: Iterable[Episode]) -> None:
    rows = [
        (json.dumps(each.subject), json.dumps(to_json(each)), None)
        if each.ended_at is None
        else (json.dumps(each.subject), None, None if each.unrecovered else each.ended_at)
        for each in episodes
    ]
    with database.transaction() as connection:
        connection.executemany(
            "INSERT INTO episodes VALUES (?1, ?2, ?3) ON CONFLICT (subject) DO"
            " UPDATE SET episode = ?2, recovered_at = coalesce(?3, recovered_at)",
            rows,
        )


def load_episodes(database: Database, episodes: Episodes) -> None:
    for row in database.query("SELECT * FROM episodes"):
        subject = from_json(Subject, json.loads(row["subject"]))
        if row["episode"]:
            episodes.open[subject] = from_json(Episode, json.loads(row["episode"]))
        if row["recovered_at"]:
            episodes.recovered_at[subject] = row["recovered_at"]
