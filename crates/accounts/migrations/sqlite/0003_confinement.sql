-- What binds every key of an organization, in the form of the same columns of api_keys.
ALTER TABLE organizations ADD COLUMN requests_per_minute INTEGER;
ALTER TABLE organizations ADD COLUMN tokens_per_minute INTEGER;
ALTER TABLE organizations ADD COLUMN models TEXT;

ALTER TABLE api_keys ADD COLUMN created_by TEXT NOT NULL DEFAULT 'operator';
ALTER TABLE api_keys ADD COLUMN revoked_by_customer INTEGER NOT NULL DEFAULT 0;
-- The operator's key whose bounds a customer's key follows, and whose buckets it shares.
ALTER TABLE api_keys ADD COLUMN source_id INTEGER REFERENCES api_keys (id);
CREATE INDEX api_keys_by_source ON api_keys (source_id);

-- Of the keys that exist, only the audit record says what a customer did.
UPDATE api_keys SET created_by = 'customer' WHERE id IN (
    SELECT key_id FROM audit
    WHERE action = 'key.create' AND actor = 'customer of org_' || organization_id
);
UPDATE api_keys SET revoked_by_customer = 1 WHERE id IN (
    SELECT key_id FROM audit
    WHERE action = 'key.revoke' AND actor = 'customer of org_' || organization_id
);

-- The console forms that have been sent, kept for as long as they could be sent again.
CREATE TABLE sent_forms (
    hash BLOB PRIMARY KEY,
    -- A customer's organization, or 0 for the operator.
    sender INTEGER NOT NULL,
    expires_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX sent_forms_by_sender ON sent_forms (sender);
CREATE INDEX sent_forms_by_expiry ON sent_forms (expires_ms);

-- Random bytes that every node shares. Each is made when it is first needed.
CREATE TABLE store_secrets (name TEXT PRIMARY KEY, secret BLOB NOT NULL) STRICT;
