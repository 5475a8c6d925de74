-- In the order in which a running node takes them, so that the two cannot deadlock.
LOCK TABLE calls, usage_days, organizations, ledger, api_keys;

ALTER TABLE organizations ADD COLUMN budget BIGINT;
ALTER TABLE organizations ADD COLUMN budget_period TEXT NOT NULL DEFAULT 'month';
ALTER TABLE organizations ADD COLUMN erased_ms BIGINT;
ALTER TABLE api_keys ADD COLUMN budget BIGINT;
ALTER TABLE api_keys ADD COLUMN budget_period TEXT NOT NULL DEFAULT 'month';
ALTER TABLE api_keys ADD COLUMN own_budget BIGINT;
ALTER TABLE api_keys ADD COLUMN own_budget_period TEXT NOT NULL DEFAULT 'month';
ALTER TABLE api_keys ADD COLUMN budget_source_id BIGINT;
ALTER TABLE api_keys ADD COLUMN shared_budget BIGINT;
ALTER TABLE api_keys ADD COLUMN shared_budget_period TEXT NOT NULL DEFAULT 'month';
UPDATE api_keys SET budget_source_id = source_id WHERE source_id IS NOT NULL;
CREATE INDEX api_keys_by_budget_source ON api_keys (budget_source_id);

ALTER TABLE usage_days ADD COLUMN uncharged BIGINT NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN uncharged BIGINT NOT NULL DEFAULT 0;

CREATE TABLE spending (
    organization_id BIGINT NOT NULL,
    spender BIGINT NOT NULL,
    day BIGINT NOT NULL,
    week BIGINT NOT NULL,
    month BIGINT NOT NULL,
    in_day BIGINT NOT NULL,
    in_week BIGINT NOT NULL,
    in_month BIGINT NOT NULL,
    in_total BIGINT NOT NULL,
    PRIMARY KEY (organization_id, spender)
);

WITH days AS (
    SELECT organization_id, key_id, day, day - (day + 3) % 7 AS week, cost,
        day + 1 - CAST(EXTRACT(DAY FROM DATE '1970-01-01' + CAST(day AS INTEGER)) AS BIGINT) AS month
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

ALTER TABLE calls ADD COLUMN request_id TEXT;
ALTER TABLE calls ADD COLUMN status BIGINT;
ALTER TABLE calls ADD COLUMN error_code TEXT;
ALTER TABLE calls ADD COLUMN queued_ms BIGINT;
ALTER TABLE calls ADD COLUMN first_token_ms BIGINT;
ALTER TABLE calls ADD COLUMN duration_ms BIGINT;
ALTER TABLE calls ADD COLUMN decided_by TEXT;
ALTER TABLE calls ADD COLUMN replica TEXT;
ALTER TABLE calls ADD COLUMN engine_error TEXT;

CREATE TABLE refusals (
    id BIGINT PRIMARY KEY,
    organization_id BIGINT NOT NULL,
    key_id BIGINT NOT NULL,
    model TEXT,
    request_id TEXT NOT NULL,
    status BIGINT NOT NULL,
    error_code TEXT NOT NULL,
    cause TEXT NOT NULL,
    duration_ms BIGINT NOT NULL
);
CREATE INDEX refusals_by_organization ON refusals (organization_id, id);
CREATE INDEX refusals_by_key ON refusals (key_id, id);

DROP TRIGGER ledger_is_never_updated ON ledger;
CREATE TRIGGER ledger_is_never_updated
BEFORE UPDATE OF id, organization_id, at_ms, kind, amount ON ledger
FOR EACH ROW EXECUTE FUNCTION refuse_ledger_change();
