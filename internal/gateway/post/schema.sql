CREATE TABLE inbox (
	seq      INTEGER PRIMARY KEY AUTOINCREMENT,
	platform TEXT NOT NULL,
	chat     TEXT NOT NULL,
	id       TEXT NOT NULL,
	received INTEGER NOT NULL,
	begun    INTEGER NOT NULL DEFAULT 0,
	sealed   BLOB, -- the event, until it has been dealt with
	UNIQUE (platform, chat, id)
);
CREATE INDEX inbox_open ON inbox (seq) WHERE sealed IS NOT NULL;
CREATE INDEX inbox_by_age ON inbox (received);

CREATE TABLE outbox (
	seq      INTEGER PRIMARY KEY AUTOINCREMENT,
	key      TEXT NOT NULL UNIQUE,
	batch    TEXT NOT NULL,
	platform TEXT NOT NULL,
	chat     TEXT NOT NULL,
	letter   TEXT NOT NULL,
	data     BLOB,
	state    TEXT NOT NULL,
	error    TEXT NOT NULL DEFAULT '',
	parts    INTEGER NOT NULL DEFAULT 0, -- how many have been sent
	untold   INTEGER NOT NULL,           -- the chat's conversation has not heard of it
	created  INTEGER NOT NULL,
	updated  INTEGER NOT NULL
);
CREATE INDEX outbox_by_state ON outbox (state, platform, chat, seq) WHERE state IN ('waiting', 'held');
CREATE INDEX outbox_by_chat ON outbox (platform, chat, seq);
CREATE INDEX outbox_untold ON outbox (platform, chat) WHERE untold;
CREATE INDEX outbox_by_batch ON outbox (batch) WHERE batch != '';
CREATE INDEX outbox_by_age ON outbox (updated);

CREATE TABLE sent (
	letter   INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
	part     INTEGER NOT NULL,
	platform TEXT NOT NULL,
	chat     TEXT NOT NULL,
	id       TEXT NOT NULL,
	PRIMARY KEY (letter, part)
) WITHOUT ROWID;
CREATE INDEX sent_by_id ON sent (platform, chat, id);

CREATE TABLE slots (
	name  TEXT PRIMARY KEY,
	value TEXT NOT NULL
) WITHOUT ROWID;
