-- How far each receiver of this host's alerts has been told.
CREATE TABLE forwarded (
    receiver TEXT PRIMARY KEY,
    revision INTEGER NOT NULL
);
