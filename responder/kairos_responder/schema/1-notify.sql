-- What the human has been told of each episode, and what comes next.
CREATE TABLE attention (
    episode INTEGER PRIMARY KEY,
    -- The last decision, in words.
    reason TEXT NOT NULL DEFAULT '',
    -- When to decide again, though nothing has changed.
    due_at REAL,
    -- 1 while there is something about it that the next summary should say.
    waiting INTEGER NOT NULL DEFAULT 0,
    told_at REAL,
    told_rank INTEGER NOT NULL DEFAULT -1,
    -- A JSON list of the channels that are owed word of its end.
    told_on TEXT NOT NULL DEFAULT '[]',
    -- The end that has been dealt with: lapsed or resolved.
    ending TEXT,
    acknowledged_rank INTEGER
);
CREATE INDEX attention_due ON attention (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX attention_waiting ON attention (episode) WHERE waiting;
CREATE TRIGGER forget_attention AFTER DELETE ON episodes
    BEGIN DELETE FROM attention WHERE episode = old.id; END;

-- A row is deleted only after it went.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    -- JSON for a channel that is not the one in the settings, or '' for that one.
    definition TEXT NOT NULL DEFAULT '',
    kind TEXT NOT NULL,
    rank INTEGER NOT NULL,
    queued_at REAL NOT NULL,
    -- Word of an episode is put together as it is sent. All else is a finished message, as JSON.
    episode INTEGER,
    message TEXT
);
CREATE INDEX outbox_by_channel ON outbox (channel, definition, rank);

CREATE TABLE mutes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    alert TEXT,
    -- In place of a name, when one alert was picked by its id.
    key TEXT,
    session TEXT,
    project TEXT,
    rule TEXT,
    starts_at REAL NOT NULL,
    ends_at REAL NOT NULL
);

-- Kept after they went, so that a key is never told twice.
CREATE TABLE notices (
    key TEXT PRIMARY KEY,
    at REAL NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    rank INTEGER NOT NULL,
    page TEXT NOT NULL,
    -- 1 until the summary has said it.
    waiting INTEGER NOT NULL
);
CREATE INDEX notices_by_time ON notices (at);

CREATE TABLE notify_progress (
    -- The last revision of the episodes that has been decided on.
    revision INTEGER NOT NULL,
    -- Quiet hours that end after this are owed a summary.
    summary_checked_at REAL,
    -- The local date of the last one.
    summary_day TEXT
);
INSERT INTO notify_progress (revision) VALUES (0);
