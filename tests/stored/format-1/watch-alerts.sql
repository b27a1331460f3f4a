BEGIN TRANSACTION;
CREATE TABLE leases (key TEXT, starts_at REAL, alert TEXT NOT NULL, PRIMARY KEY (key, starts_at));
INSERT INTO "leases" VALUES('9e08aeebc59f7e0e',1799150520.03,'{"labels": {"source": "kairos", "host": "laptop", "alertname": "WatcherFailed", "type": "watcher_failed", "watch": "notes", "path": "/nonexistent/notes.md", "severity": "high"}, "starts_at": 1799150520.03, "annotations": {"summary": "Watch notes cannot run", "description": "/nonexistent/notes.md does not exist; correct the watch''s `path`", "error": "/nonexistent/notes.md does not exist; correct the watch''s `path`"}, "ends_at": null, "resolved": false, "url": ""}');
COMMIT;
PRAGMA user_version=1;
