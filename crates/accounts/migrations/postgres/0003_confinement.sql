ALTER TABLE organizations ADD COLUMN requests_per_minute BIGINT;
ALTER TABLE organizations ADD COLUMN tokens_per_minute BIGINT;
ALTER TABLE organizations ADD COLUMN models TEXT;

ALTER TABLE api_keys ADD COLUMN created_by TEXT NOT NULL DEFAULT 'operator';
ALTER TABLE api_keys ADD COLUMN revoked_by_customer BIGINT NOT NULL DEFAULT 0;
ALTER TABLE api_keys ADD COLUMN source_id BIGINT REFERENCES api_keys (id);
CREATE INDEX api_keys_by_source ON api_keys (source_id);

UPDATE api_keys SET created_by = 'customer' WHERE id IN (
    SELECT key_id FROM audit
    WHERE action = 'key.create' AND actor = 'customer of org_' || organization_id
);
UPDATE api_keys SET revoked_by_customer = 1 WHERE id IN (
    SELECT key_id FROM audit
    WHERE action = 'key.revoke' AND actor = 'customer of org_' || organization_id
);

CREATE TABLE sent_forms (
    hash BYTEA PRIMARY KEY,
    sender BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL
);
CREATE INDEX sent_forms_by_sender ON sent_forms (sender);
CREATE INDEX sent_forms_by_expiry ON sent_forms (expires_ms);

CREATE TABLE store_secrets (name TEXT PRIMARY KEY, secret BYTEA NOT NULL);
