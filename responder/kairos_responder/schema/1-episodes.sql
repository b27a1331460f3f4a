CREATE TABLE episodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    revision INTEGER NOT NULL,
    key TEXT NOT NULL,
    -- Copied from the labels, so that the few alerts that can draw an ask are quick to find.
    resource TEXT,
    -- The session that an outside alert names, case-folded; '' for one of Kairos's own.
    named TEXT,
    labels TEXT NOT NULL,
    annotations TEXT NOT NULL,
    url TEXT NOT NULL,
    -- Of the sender's severity: 0 is low, 3 critical.
    sender_rank INTEGER NOT NULL,
    starts_at REAL NOT NULL,
    -- A sender that restarts gives a later start, which is then the one that its repeats carry.
    latest_start REAL NOT NULL,
    received_at REAL NOT NULL,
    -- 1 if the same alert has had an episode before.
    came_back INTEGER NOT NULL,
    -- The last report that it fires. NULL if it was first seen already resolved.
    reported_at REAL,
    lease_ends_at REAL,
    -- Earlier label sets of one of Kairos's own alerts, which Alertmanager has yet to resolve.
    superseded TEXT NOT NULL DEFAULT '[]',
    -- A resolution that may yet turn out to be only a change of labels.
    ending_at REAL,
    ended_at REAL,
    recovered INTEGER NOT NULL DEFAULT 0,
    level TEXT,
    level_reason TEXT NOT NULL DEFAULT '',
    notes TEXT NOT NULL DEFAULT '{}',
    -- Of the severity in force.
    rank INTEGER GENERATED ALWAYS AS (
        CASE WHEN sender_rank = 3 OR level IS NULL THEN sender_rank
        ELSE CASE level WHEN 'low' THEN 0 WHEN 'medium' THEN 1 WHEN 'high' THEN 2 ELSE 3 END END
    )
);
CREATE INDEX episodes_by_key ON episodes (key);
CREATE INDEX episodes_by_revision ON episodes (revision);
CREATE INDEX firing_by_rank ON episodes (rank) WHERE ended_at IS NULL;
CREATE INDEX firing_about_resources ON episodes (resource)
    WHERE ended_at IS NULL AND resource IS NOT NULL;
CREATE INDEX firing_about_sessions ON episodes (named)
    WHERE ended_at IS NULL AND resource IS NOT NULL;
CREATE INDEX episodes_by_end ON episodes (ended_at) WHERE ended_at IS NOT NULL;
