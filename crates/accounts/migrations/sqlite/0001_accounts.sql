-- Times are milliseconds since 1970 (UTC), and amounts are billionths of a dollar.

CREATE TABLE organizations (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    plan TEXT NOT NULL,
    plan_until_ms INTEGER,
    sail INTEGER NOT NULL,
    tier_override INTEGER,
    unmetered INTEGER NOT NULL,
    suspended INTEGER NOT NULL,
    created_ms INTEGER NOT NULL,
    -- The two sides of the ledger, summed. The balance is their difference.
    funded INTEGER NOT NULL DEFAULT 0,
    spent INTEGER NOT NULL DEFAULT 0,
    -- Test tokens spent in a month, which is counted as year * 12 + month - 1.
    test_month INTEGER NOT NULL DEFAULT 0,
    test_spent INTEGER NOT NULL DEFAULT 0,
    -- The billing status, as the last synchronization saved it.
    earned_tier INTEGER,
    paid INTEGER NOT NULL DEFAULT 0,
    first_paid_ms INTEGER,
    synchronized_ms INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX organizations_by_synchronization ON organizations (synchronized_ms);

CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY,
    organization_id INTEGER NOT NULL REFERENCES organizations (id),
    hash BLOB NOT NULL UNIQUE,
    last_four TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    requests_per_minute INTEGER,
    tokens_per_minute INTEGER,
    expires_ms INTEGER,
    -- A JSON array of names, or NULL for every model.
    models TEXT,
    created_ms INTEGER NOT NULL,
    revoked_ms INTEGER,
    last_used_ms INTEGER
) STRICT;
CREATE INDEX api_keys_by_organization ON api_keys (organization_id, id);

CREATE TABLE admin_tokens (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    last_four TEXT NOT NULL,
    name TEXT NOT NULL,
    scope TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    revoked_ms INTEGER
) STRICT;
CREATE UNIQUE INDEX admin_tokens_by_name ON admin_tokens (name) WHERE revoked_ms IS NULL;

CREATE TABLE payments (
    id INTEGER PRIMARY KEY,
    reference TEXT NOT NULL UNIQUE,
    organization_id INTEGER NOT NULL REFERENCES organizations (id),
    kind TEXT NOT NULL,
    amount INTEGER NOT NULL CHECK (amount > 0),
    refunded INTEGER NOT NULL DEFAULT 0 CHECK (refunded BETWEEN 0 AND amount),
    paid_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX payments_by_organization ON payments (organization_id, id);

CREATE TABLE refunds (
    id INTEGER PRIMARY KEY,
    reference TEXT UNIQUE,
    payment_id INTEGER NOT NULL REFERENCES payments (id),
    amount INTEGER NOT NULL CHECK (amount > 0),
    at_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    organization_id INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    -- credit, grant, refund, usage, or usage_day for a day's usage entries folded into one.
    kind TEXT NOT NULL,
    amount INTEGER NOT NULL,
    reference TEXT
) STRICT;
CREATE INDEX ledger_by_organization ON ledger (organization_id, id);
CREATE INDEX ledger_unfolded ON ledger (id) WHERE kind = 'usage';
CREATE INDEX ledger_folded ON ledger (organization_id, at_ms) WHERE kind = 'usage_day';
CREATE TRIGGER ledger_is_never_updated BEFORE UPDATE ON ledger
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_keeps_payments BEFORE DELETE ON ledger WHEN OLD.kind NOT LIKE 'usage%'
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;

-- The id starts with the time of admission, so calls expire by a range of ids.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    organization_id INTEGER NOT NULL,
    key_id INTEGER NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    estimated INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost INTEGER NOT NULL,
    test_tokens INTEGER NOT NULL
) STRICT;
CREATE INDEX calls_by_organization ON calls (organization_id, id);

-- The day is counted from 1970-01-01 (UTC).
CREATE TABLE usage_days (
    organization_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    key_id INTEGER NOT NULL,
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    estimated_calls INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost INTEGER NOT NULL,
    test_tokens INTEGER NOT NULL,
    PRIMARY KEY (organization_id, day, key_id, model)
) STRICT, WITHOUT ROWID;

-- Running servers also read it, to learn what to drop from their caches.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    organization_id INTEGER,
    key_id INTEGER,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_organization ON audit (organization_id, id);
