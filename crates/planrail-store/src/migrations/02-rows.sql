-- A subagent's session, and the session whose plan it works for.
CREATE TABLE children (
    child TEXT PRIMARY KEY,
    root  TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX children_by_root ON children (root);
INSERT OR REPLACE INTO children
SELECT execution.value ->> 'id', session
FROM plans, json_each(iif(json_valid(doc), doc, '{}'), '$.executions') AS execution
WHERE json_valid(doc) AND doc ->> 'mode' = 'steered' AND execution.type = 'object' AND execution.value ->> 'id' NOT NULL
ORDER BY version;
CREATE TRIGGER forget_children AFTER DELETE ON sessions BEGIN DELETE FROM children WHERE root = old.key; END;
