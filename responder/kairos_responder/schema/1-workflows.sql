CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workflow TEXT NOT NULL,
    trigger TEXT NOT NULL,
    episode INTEGER,
    state TEXT NOT NULL,
    reason TEXT NOT NULL DEFAULT '',
    created_at REAL NOT NULL,
    started_at REAL,
    ended_at REAL,
    -- When it next needs a thread. Only a run whose turn it is has one.
    wake_at REAL,
    -- Rises with each cancel, so that a thread still busy with the run can save nothing more.
    epoch INTEGER NOT NULL DEFAULT 0,
    alert TEXT NOT NULL,
    definition TEXT NOT NULL
);
CREATE UNIQUE INDEX one_run_per_episode ON runs (episode, workflow) WHERE episode IS NOT NULL;
CREATE UNIQUE INDEX one_run_at_a_time ON runs (workflow) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_by_wake_time ON runs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_by_workflow ON runs (workflow, state);

CREATE TABLE run_steps (
    run INTEGER NOT NULL,
    path TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    save_as TEXT,
    state TEXT NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL,
    attempts INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    waited REAL,
    failure TEXT NOT NULL,
    exit_status INTEGER,
    cost REAL,
    truncated INTEGER NOT NULL,
    output TEXT NOT NULL,
    errors TEXT NOT NULL,
    UNIQUE (run, path)
);

-- The commands now running, for whoever must end them after a cancel or a crash.
CREATE TABLE run_processes (
    owner TEXT NOT NULL,
    pid INTEGER NOT NULL,
    start INTEGER NOT NULL,
    recorded_at REAL NOT NULL
);

-- The last day's, for the daily caps.
CREATE TABLE agent_tasks (
    purpose TEXT NOT NULL,
    started_at REAL NOT NULL
);

CREATE TABLE workflow_totals (
    metric TEXT NOT NULL,
    labels TEXT NOT NULL,
    total REAL NOT NULL,
    changed_at REAL NOT NULL,
    PRIMARY KEY (metric, labels)
) WITHOUT ROWID;

-- The episodes that triage has been shown, each with the severity that it had then.
CREATE TABLE triaged (
    episode INTEGER PRIMARY KEY,
    severity TEXT NOT NULL
);
