-- `doc` is the plan as JSON. The other columns repeat what queries need of it.
CREATE TABLE plans (
    id         TEXT NOT NULL UNIQUE,
    session    TEXT NOT NULL,
    title      TEXT NOT NULL,
    -- 0: needs a person, 1: runs, 2: open but idle, 3: ended
    urgency    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    -- Grows with every save of any plan, so that a reader can ask what is new.
    version    INTEGER NOT NULL,
    doc        TEXT NOT NULL
) STRICT;
CREATE INDEX plans_by_session ON plans (session, created_at);
CREATE INDEX open_plans ON plans (session) WHERE urgency < 3;
CREATE INDEX plans_by_urgency ON plans (urgency, updated_at DESC);
CREATE INDEX plans_by_version ON plans (version);

CREATE TABLE history (
    seq  INTEGER PRIMARY KEY,
    plan TEXT NOT NULL REFERENCES plans (id) ON DELETE CASCADE,
    at   INTEGER NOT NULL,
    fact TEXT NOT NULL
) STRICT;
CREATE INDEX history_by_plan ON history (plan);

-- One row: how long ended plans are kept. Zero is for ever.
CREATE TABLE retention (days INTEGER NOT NULL) STRICT;
INSERT INTO retention VALUES (90);

-- What observed subagents said and did, as JSON. Rows are in the order of `position`.
CREATE TABLE outputs (
    position  INTEGER PRIMARY KEY,
    plan      TEXT NOT NULL REFERENCES plans (id) ON DELETE CASCADE,
    execution TEXT NOT NULL,
    key       TEXT,
    -- Grows with every change to the execution's rows, so that a reader can ask what is new.
    version   INTEGER NOT NULL,
    doc       TEXT NOT NULL
) STRICT;
CREATE INDEX outputs_by_version ON outputs (plan, execution, version);
CREATE UNIQUE INDEX outputs_by_key ON outputs (plan, execution, key) WHERE key IS NOT NULL;

-- What the steering rules remember of an agent session, as JSON.
CREATE TABLE sessions (
    key        TEXT PRIMARY KEY,
    -- It has work under way, so it is loaded at start.
    busy       INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    doc        TEXT NOT NULL
) STRICT;
CREATE INDEX busy_sessions ON sessions (key) WHERE busy;

-- Each promise that an agent made, and what became of it, as JSON.
CREATE TABLE promises (
    id  TEXT PRIMARY KEY,
    at  INTEGER NOT NULL,
    doc TEXT NOT NULL
) STRICT;
CREATE INDEX promises_by_time ON promises (at);

-- Button presses from another process, for the one that owns the plan's session.
CREATE TABLE inbox (
    seq   INTEGER PRIMARY KEY,
    plan  TEXT NOT NULL REFERENCES plans (id) ON DELETE CASCADE,
    press TEXT NOT NULL,
    at    INTEGER NOT NULL
) STRICT;

-- The outbox. A card is due while `changes` is ahead of `sent`.
CREATE TABLE cards (
    plan    TEXT PRIMARY KEY REFERENCES plans (id) ON DELETE CASCADE,
    changes INTEGER NOT NULL DEFAULT 1,
    sent    INTEGER NOT NULL DEFAULT 0,
    -- Counts the person's requests to bring the card back to the bottom of the chat.
    reposts INTEGER NOT NULL DEFAULT 0,
    -- The courier's own record of the message, as JSON.
    doc     TEXT
) STRICT;
CREATE INDEX due_cards ON cards (plan) WHERE changes > sent;

-- Short messages that wait to be sent. Unlike an edit, they make a sound.
CREATE TABLE notices (
    seq   INTEGER PRIMARY KEY AUTOINCREMENT,
    route TEXT NOT NULL,
    text  TEXT NOT NULL,
    at    INTEGER NOT NULL
) STRICT;

-- What the courier remembers of a chat account, as JSON: waits, moved chats, the tick budget and the last failure.
CREATE TABLE chat_ledgers (
    channel TEXT NOT NULL,
    account TEXT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (channel, account)
) STRICT;
