CREATE TABLE asks (
    code TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at REAL NOT NULL,
    closed_at REAL,
    -- The whole ask, as JSON. The other columns are copies to search by.
    ask TEXT NOT NULL
);
CREATE INDEX asks_by_session ON asks (session, created_at);
CREATE INDEX asks_by_closing ON asks (closed_at);

-- Sessions that have called `kairos inbox`, and so can be asked through it.
CREATE TABLE inbox_readers (
    session TEXT PRIMARY KEY,
    read_at REAL NOT NULL
);
