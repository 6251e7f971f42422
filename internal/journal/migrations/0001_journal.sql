CREATE TABLE conversations (
    id      TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,      -- 'chat', or the role that Assay started it for
    parent  TEXT NOT NULL,      -- the conversation that it serves, or ''
    folder  TEXT NOT NULL,
    title   TEXT NOT NULL,
    started INTEGER NOT NULL    -- Unix milliseconds
) STRICT;
CREATE INDEX conversations_by_folder ON conversations (folder, purpose);

-- AUTOINCREMENT, so that a number cited elsewhere is never reused after an erasure.
CREATE TABLE entries (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL, -- '' for what belongs to the whole home
    time         INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    topic        TEXT,          -- groups entries across conversations
    body         TEXT NOT NULL  -- JSON, by kind
) STRICT;
CREATE INDEX entries_by_conversation ON entries (conversation, seq);
CREATE INDEX entries_by_topic ON entries (topic, seq) WHERE topic IS NOT NULL;

-- Turns that still wait for reflection.
CREATE TABLE reflections_due (
    turn_end INTEGER PRIMARY KEY,
    failures INTEGER NOT NULL DEFAULT 0
) STRICT;
