-- Whose memory a conversation is: '' is the home's owner.
ALTER TABLE conversations ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN in_group INTEGER NOT NULL DEFAULT 0;

CREATE INDEX imported_by_id ON entries (conversation, body ->> 'id') WHERE kind = 'imported';

DROP TABLE IF EXISTS history_index;
