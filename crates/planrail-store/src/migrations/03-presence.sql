-- Who works on a session, or last did. It belongs to the session, so that a new plan has it from the start.
CREATE TABLE presences (
    session TEXT PRIMARY KEY,
    -- The row of `owners`, until that process leaves or dies.
    owner   TEXT,
    -- What `plans.project` is for the session's plans.
    project TEXT,
    -- It waits for a permission or an answer.
    asks    INTEGER NOT NULL,
    -- Its last change or, with no owner, its last sign of life.
    seen_at INTEGER NOT NULL,
    doc     TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX presences_by_owner ON presences (owner) WHERE owner IS NOT NULL;
CREATE INDEX asking_presences ON presences (seen_at) WHERE asks;

ALTER TABLE plans DROP COLUMN owner;
-- The time of the last save, live metrics included, which is a sign of life.
ALTER TABLE plans ADD COLUMN saved_at INTEGER NOT NULL DEFAULT 0;
DROP INDEX plans_by_project;
CREATE INDEX plans_by_project ON plans (project, urgency, updated_order DESC) WHERE project IS NOT NULL;
