CREATE TABLE console_passes (
    hash BYTEA PRIMARY KEY,
    is_link BIGINT NOT NULL,
    organization_id BIGINT REFERENCES organizations (id),
    admin_token_id BIGINT REFERENCES admin_tokens (id),
    expires_ms BIGINT NOT NULL
);
CREATE INDEX console_passes_by_expiry ON console_passes (expires_ms);

ALTER TABLE organizations ADD COLUMN test_returned BIGINT NOT NULL DEFAULT 0;
