-- The operator's budget on an organization or a key, and the one that a customer sets on a key.
ALTER TABLE organizations ADD COLUMN budget INTEGER;
ALTER TABLE organizations ADD COLUMN budget_period TEXT NOT NULL DEFAULT 'month';
ALTER TABLE organizations ADD COLUMN erased_ms INTEGER;
ALTER TABLE api_keys ADD COLUMN budget INTEGER;
ALTER TABLE api_keys ADD COLUMN budget_period TEXT NOT NULL DEFAULT 'month';
ALTER TABLE api_keys ADD COLUMN own_budget INTEGER;
ALTER TABLE api_keys ADD COLUMN own_budget_period TEXT NOT NULL DEFAULT 'month';
-- The key that a customer's key was made from, with a copy of its budget. Unlike source_id, it stays.
ALTER TABLE api_keys ADD COLUMN budget_source_id INTEGER;
ALTER TABLE api_keys ADD COLUMN shared_budget INTEGER;
ALTER TABLE api_keys ADD COLUMN shared_budget_period TEXT NOT NULL DEFAULT 'month';
UPDATE api_keys SET budget_source_id = source_id WHERE source_id IS NOT NULL;
CREATE INDEX api_keys_by_budget_source ON api_keys (budget_source_id);

-- The list cost is cost + uncharged.
ALTER TABLE usage_days ADD COLUMN uncharged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN uncharged INTEGER NOT NULL DEFAULT 0;

-- List cost in the latest day, week and month with a call, each named by its first day. The
-- spender is 0 for the organization, a key's id for that key alone, and the id's negative for the
-- key with those that follow it.
CREATE TABLE spending (
    organization_id INTEGER NOT NULL,
    spender INTEGER NOT NULL,
    day INTEGER NOT NULL,
    week INTEGER NOT NULL,
    month INTEGER NOT NULL,
    in_day INTEGER NOT NULL,
    in_week INTEGER NOT NULL,
    in_month INTEGER NOT NULL,
    in_total INTEGER NOT NULL,
    PRIMARY KEY (organization_id, spender)
) STRICT, WITHOUT ROWID;

WITH days AS (
    SELECT organization_id, key_id, day, day - (day + 3) % 7 AS week, cost,
        unixepoch(day * 86400, 'unixepoch', 'start of month') / 86400 AS month
    FROM usage_days WHERE cost > 0
), shares AS (
    SELECT 0 AS spender, days.* FROM days
    UNION ALL SELECT key_id, days.* FROM days
    UNION ALL SELECT -key_id, days.* FROM days
    UNION ALL SELECT -source_id, days.* FROM days JOIN api_keys ON id = key_id
    WHERE source_id IS NOT NULL
), latest AS (
    SELECT organization_id, spender, MAX(day) AS day, MAX(week) AS week, MAX(month) AS month
    FROM shares GROUP BY organization_id, spender
)
INSERT INTO spending
SELECT l.organization_id, l.spender, l.day, l.week, l.month,
    SUM(CASE WHEN s.day = l.day THEN cost ELSE 0 END),
    SUM(CASE WHEN s.week = l.week THEN cost ELSE 0 END),
    SUM(CASE WHEN s.month = l.month THEN cost ELSE 0 END),
    SUM(cost)
FROM latest l JOIN shares s ON s.organization_id = l.organization_id AND s.spender = l.spender
GROUP BY l.organization_id, l.spender, l.day, l.week, l.month;

-- How a call's request went. A request's id starts with its time, so it needs no index.
ALTER TABLE calls ADD COLUMN request_id TEXT;
ALTER TABLE calls ADD COLUMN status INTEGER;
ALTER TABLE calls ADD COLUMN error_code TEXT;
ALTER TABLE calls ADD COLUMN queued_ms INTEGER;
ALTER TABLE calls ADD COLUMN first_token_ms INTEGER;
ALTER TABLE calls ADD COLUMN duration_ms INTEGER;
ALTER TABLE calls ADD COLUMN decided_by TEXT;
ALTER TABLE calls ADD COLUMN replica TEXT;
ALTER TABLE calls ADD COLUMN engine_error TEXT;

-- The newest requests of each key that never became calls. The id is made like a call's.
CREATE TABLE refusals (
    id INTEGER PRIMARY KEY,
    organization_id INTEGER NOT NULL,
    key_id INTEGER NOT NULL,
    model TEXT,
    request_id TEXT NOT NULL,
    status INTEGER NOT NULL,
    error_code TEXT NOT NULL,
    cause TEXT NOT NULL,
    duration_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX refusals_by_organization ON refusals (organization_id, id);
CREATE INDEX refusals_by_key ON refusals (key_id, id);

-- An erasure may replace a reference, and nothing else.
DROP TRIGGER ledger_is_never_updated;
CREATE TRIGGER ledger_is_never_updated
BEFORE UPDATE OF id, organization_id, at_ms, kind, amount ON ledger
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
