-- Raise indexVersion when this file, or what is put in these tables, changes.

CREATE TABLE state (digest INTEGER);
INSERT INTO state VALUES (NULL);

CREATE TABLE skills (
    id          INTEGER PRIMARY KEY, -- also its rowid in heads and bodies
    file        TEXT NOT NULL UNIQUE,
    stamp       INTEGER NOT NULL,
    folder      TEXT NOT NULL,
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    platforms   TEXT NOT NULL,
    body_bytes  INTEGER NOT NULL,
    problem     TEXT NOT NULL        -- '' for a usable skill
);
CREATE INDEX skills_by_name ON skills (name);
CREATE INDEX skills_by_folder ON skills (folder);

-- Two tables, so that a long body does not dilute a match in the description.
CREATE VIRTUAL TABLE heads USING fts5 (name, description, tokenize = '{tokenizer}');
CREATE VIRTUAL TABLE bodies USING fts5 (body, tokenize = '{tokenizer}');
