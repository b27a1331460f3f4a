CREATE TABLE episodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    revision INTEGER NOT NULL,
    key TEXT NOT NULL,
    -- Copied from the labels, so that the few alerts that can draw an ask are quick to find.
    resource TEXT,
    labels TEXT NOT NULL,
    annotations TEXT NOT NULL,
    url TEXT NOT NULL,
    starts_at REAL NOT NULL,
    lease_ends_at REAL,
    ended_at REAL,
    recovered INTEGER NOT NULL DEFAULT 0,
    level TEXT,
    level_reason TEXT NOT NULL DEFAULT '',
    notes TEXT NOT NULL DEFAULT '{}'
);
CREATE UNIQUE INDEX firing_episodes ON episodes (key) WHERE ended_at IS NULL;
CREATE INDEX episodes_by_revision ON episodes (revision);
CREATE INDEX firing_about_resources ON episodes (resource)
    WHERE ended_at IS NULL AND resource IS NOT NULL;
