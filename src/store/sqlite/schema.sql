-- Times are microseconds since the Unix epoch.

CREATE TABLE records (
    collection TEXT NOT NULL,
    id TEXT NOT NULL,
    saved INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (collection, id)
) STRICT;
CREATE INDEX records_by_save ON records (collection, saved);
CREATE INDEX records_by_expiry ON records (expires);

CREATE TABLE counters (name TEXT PRIMARY KEY, total INTEGER NOT NULL, expires INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE seen (id TEXT PRIMARY KEY, expires INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX seen_by_expiry ON seen (expires);

CREATE TABLE jobs (
    position INTEGER PRIMARY KEY,
    thread TEXT NOT NULL,
    -- Whether it is its thread's oldest job, the only one that can be claimed.
    head INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    token TEXT,
    leased_until INTEGER NOT NULL DEFAULT 0,
    stop INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_thread ON jobs (thread, position);
CREATE INDEX jobs_to_claim ON jobs (priority, position) WHERE head;
