CREATE TABLE boards (
  name    TEXT PRIMARY KEY,
  current INTEGER NOT NULL DEFAULT 0
);
INSERT INTO boards VALUES ('default', 1);

CREATE TABLE tasks (
  id       TEXT PRIMARY KEY,
  doc      TEXT NOT NULL,
  board    TEXT AS (doc ->> 'board') STORED REFERENCES boards,
  status   TEXT AS (doc ->> 'status') STORED,
  priority INTEGER AS (doc ->> 'priority') STORED,
  key      TEXT AS (doc ->> 'idempotency_key') STORED
);
CREATE INDEX tasks_by_status ON tasks (status, board);
CREATE INDEX tasks_by_key ON tasks (key) WHERE key IS NOT NULL;

CREATE TABLE links (
  parent TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
  child  TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
  PRIMARY KEY (parent, child)
) WITHOUT ROWID;
CREATE INDEX links_by_child ON links (child);

CREATE TABLE events (
  seq  INTEGER PRIMARY KEY AUTOINCREMENT,
  task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
  doc  TEXT NOT NULL
);
CREATE INDEX events_by_task ON events (task);

CREATE TABLE notes (
  board TEXT NOT NULL REFERENCES boards,
  name  TEXT NOT NULL,
  doc   TEXT NOT NULL,
  PRIMARY KEY (board, name)
);

-- What an import has brought, kept here so that a deleted task does not come back.
CREATE TABLE adopted (
  origin TEXT PRIMARY KEY,
  doc    TEXT NOT NULL
) WITHOUT ROWID;
