-- Who is signed in to the console, and the links that have not been used yet.
CREATE TABLE console_passes (
    hash BLOB PRIMARY KEY,
    is_link INTEGER NOT NULL,
    -- NULL for the operator.
    organization_id INTEGER REFERENCES organizations (id),
    -- NULL for a customer, and for the admin token of the environment.
    admin_token_id INTEGER REFERENCES admin_tokens (id),
    expires_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX console_passes_by_expiry ON console_passes (expires_ms);

-- The part of test_spent that reversals gave back.
ALTER TABLE organizations ADD COLUMN test_returned INTEGER NOT NULL DEFAULT 0;
