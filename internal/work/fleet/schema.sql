CREATE TABLE assay.parcels (
    id       text PRIMARY KEY,          -- random; only the home that sent it keeps it
    job      bigint NOT NULL,           -- the one River job that may work on it
    model    text NOT NULL,             -- that the worker must have, or ''
    payload  bytea,
    sent     timestamptz NOT NULL DEFAULT now(),

    worker   text NOT NULL DEFAULT '',
    tries    int NOT NULL DEFAULT 0,
    renewed  timestamptz,
    tokens   bigint NOT NULL DEFAULT 0, -- what all its tries have spent
    usd      float8 NOT NULL DEFAULT 0,

    finished timestamptz,
    result   bytea,
    refusal  text NOT NULL DEFAULT ''
);

-- Both are compressed already.
ALTER TABLE assay.parcels ALTER payload SET STORAGE EXTERNAL, ALTER result SET STORAGE EXTERNAL;

CREATE TABLE assay.workers (
    id    text PRIMARY KEY,
    name  text NOT NULL,
    model text NOT NULL,
    slots int NOT NULL,
    seen  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE assay.format (version int NOT NULL);
INSERT INTO assay.format VALUES (1);
