-- A plan becomes a head, in `plans`, and a row for each item and each execution. Every `doc` is JSON that may gain fields.

-- Times that only grow, whatever the clock does.
ALTER TABLE plans RENAME COLUMN created_at TO created_order;
ALTER TABLE plans RENAME COLUMN updated_at TO updated_order;
-- Pruning leaves it alone.
ALTER TABLE plans ADD COLUMN kept INTEGER NOT NULL DEFAULT 0;
-- The folder that the work is in, and the row of `owners` that does it.
ALTER TABLE plans ADD COLUMN project TEXT;
ALTER TABLE plans ADD COLUMN owner TEXT;
CREATE INDEX plans_by_project ON plans (project) WHERE project IS NOT NULL;

CREATE TABLE items (
    plan    TEXT NOT NULL REFERENCES plans (id) ON DELETE CASCADE,
    id      TEXT NOT NULL,
    -- The item before it in the list. Unlike a position, this stays when another item is added further up.
    follows TEXT,
    doc     TEXT NOT NULL,
    UNIQUE (plan, id)
) STRICT;

CREATE TABLE executions (
    plan    TEXT NOT NULL REFERENCES plans (id) ON DELETE CASCADE,
    place   INTEGER NOT NULL,
    id      TEXT NOT NULL,
    running INTEGER NOT NULL,
    doc     TEXT NOT NULL,
    UNIQUE (plan, place)
) STRICT;
CREATE INDEX executions_by_id ON executions (plan, id, place);
CREATE INDEX running_executions ON executions (plan) WHERE running;

-- A subagent's session, and the session whose plan it works for.
CREATE TABLE children (
    child TEXT PRIMARY KEY,
    root  TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX children_by_root ON children (root);
CREATE TRIGGER forget_children AFTER DELETE ON sessions BEGIN DELETE FROM children WHERE root = old.key; END;

-- A plan that cannot be split must not keep the others from opening. Its text is set aside, where it reads as damaged.
UPDATE plans SET doc = json_object('unreadable', doc)
WHERE CASE
    WHEN NOT json_valid(doc) THEN 1
    WHEN json_type(doc, '$.items') IS NOT 'array' OR json_type(doc, '$.executions') IS NOT 'array' THEN 1
    ELSE json_array_length(doc, '$.items') != (
             SELECT count(DISTINCT iif(type = 'object', CAST(value ->> 'id' AS TEXT), NULL))
             FROM json_each(doc, '$.items'))
         OR json_array_length(doc, '$.executions') != (
             SELECT count(iif(type = 'object', value ->> 'id', NULL)) FROM json_each(doc, '$.executions'))
END;

INSERT INTO items (plan, id, follows, doc)
SELECT plans.id, item.value ->> 'id', lag(item.value ->> 'id') OVER (PARTITION BY plans.rowid ORDER BY item.key),
       json_remove(item.value, '$.id')
FROM plans, json_each(plans.doc, '$.items') AS item;

INSERT INTO executions (plan, place, id, running, doc)
SELECT plans.id, run.key, run.value ->> 'id', run.value ->> 'status' IS 'running', json_remove(run.value, '$.id')
FROM plans, json_each(plans.doc, '$.executions') AS run;

INSERT OR REPLACE INTO children
SELECT executions.id, session FROM plans JOIN executions ON plan = plans.id
WHERE plans.doc ->> 'mode' = 'steered' ORDER BY version;

UPDATE plans SET doc = json_remove(doc, '$.id', '$.session', '$.title', '$.items', '$.executions');

-- The ledger is in the order of `seq`.
ALTER TABLE promises RENAME TO promises_by_clock;
DROP INDEX promises_by_time;
CREATE TABLE promises (
    seq INTEGER PRIMARY KEY,
    id  TEXT NOT NULL UNIQUE,
    at  INTEGER NOT NULL,
    doc TEXT NOT NULL
) STRICT;
INSERT INTO promises (id, at, doc) SELECT id, at, doc FROM promises_by_clock ORDER BY at, rowid;
DROP TABLE promises_by_clock;
CREATE INDEX promises_by_time ON promises (at);

-- Output of subagents that have no plan yet. It moves to `outputs` when they get one.
CREATE TABLE waiting_outputs (
    seq       INTEGER PRIMARY KEY,
    session   TEXT NOT NULL,
    execution TEXT NOT NULL,
    at        INTEGER NOT NULL,
    doc       TEXT NOT NULL
) STRICT;
CREATE INDEX waiting_outputs_by_execution ON waiting_outputs (session, execution);

-- What a command carries besides its button, such as the person's words.
ALTER TABLE inbox ADD COLUMN doc TEXT;

-- A process that works on plans, and how to tell whether it still lives.
CREATE TABLE owners (
    id      TEXT PRIMARY KEY,
    seen_at INTEGER NOT NULL,
    doc     TEXT NOT NULL
) STRICT;

-- Small things that belong to no plan or session.
CREATE TABLE registry (
    key TEXT PRIMARY KEY,
    doc TEXT NOT NULL
) STRICT;
INSERT INTO registry
SELECT 'clock', json_object('believed', updated_order) FROM plans ORDER BY updated_order DESC LIMIT 1;
