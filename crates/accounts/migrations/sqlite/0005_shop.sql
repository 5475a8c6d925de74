ALTER TABLE organizations ADD COLUMN sail_until_ms INTEGER;
ALTER TABLE organizations ADD COLUMN self_made INTEGER NOT NULL DEFAULT 0;

-- The plan that a payment bought, for how long, and the worth of the time that refunds took back.
ALTER TABLE payments ADD COLUMN plan TEXT;
ALTER TABLE payments ADD COLUMN plan_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE payments ADD COLUMN plan_taken INTEGER NOT NULL DEFAULT 0;

CREATE TABLE members (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    organization_id INTEGER NOT NULL REFERENCES organizations (id),
    address TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    UNIQUE (organization_id, address)
) STRICT;
CREATE INDEX members_by_address ON members (address);

-- The hash of each mailbox that has made an organization. It outlasts the membership.
CREATE TABLE founders (
    hash BLOB PRIMARY KEY,
    organization_id INTEGER NOT NULL REFERENCES organizations (id)
) STRICT;

-- Whose link or session it is. A link that makes an organization has is_link = 2, and an address.
ALTER TABLE console_passes ADD COLUMN member_id INTEGER;
ALTER TABLE console_passes ADD COLUMN address TEXT;

-- What an organization last bought of an API plan, and of Sail. Its end is the organization's.
CREATE TABLE subscriptions (
    organization_id INTEGER NOT NULL REFERENCES organizations (id),
    is_sail INTEGER NOT NULL,
    plan TEXT NOT NULL,
    price INTEGER NOT NULL CHECK (price > 0),
    renews INTEGER NOT NULL DEFAULT 0,
    -- Why renewal stopped by itself.
    problem TEXT,
    PRIMARY KEY (organization_id, is_sail)
) STRICT;

-- All that the card processor took in. With no problem, payments has a row of this reference.
CREATE TABLE card_payments (
    id INTEGER PRIMARY KEY,
    reference TEXT NOT NULL UNIQUE,
    -- The organization that the payer named, as it came.
    meant_for TEXT,
    plan TEXT,
    currency TEXT NOT NULL,
    gross_cents INTEGER NOT NULL CHECK (gross_cents > 0),
    tax_cents INTEGER NOT NULL,
    -- What refunds and disputes have taken back of gross_cents.
    taken_cents INTEGER NOT NULL DEFAULT 0,
    problem TEXT,
    paid_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX card_payments_unplaced ON card_payments (id) WHERE problem IS NOT NULL;

-- Refunds and disputes, which may be heard of before their payment. A higher rank replaces a lower.
CREATE TABLE card_claims (
    name TEXT PRIMARY KEY,
    payment TEXT NOT NULL,
    kind TEXT NOT NULL,
    cents INTEGER NOT NULL,
    is_void INTEGER NOT NULL,
    rank INTEGER NOT NULL
) STRICT;
CREATE INDEX card_claims_by_payment ON card_claims (payment);

CREATE TABLE wallets (
    organization_id INTEGER PRIMARY KEY REFERENCES organizations (id),
    -- The processor's names for the organization and for its saved card.
    customer TEXT NOT NULL,
    card TEXT,
    card_title TEXT,
    -- The checkout that last saved a card, and when the processor opened it.
    card_checkout TEXT NOT NULL DEFAULT '',
    card_checkout_ms INTEGER NOT NULL DEFAULT 0,
    tops_up INTEGER NOT NULL DEFAULT 0,
    threshold INTEGER,
    amount INTEGER,
    monthly_most INTEGER,
    -- The organization's spent must reach this before the next top-up.
    next_at_spent INTEGER NOT NULL DEFAULT 0,
    -- Why topping up stopped by itself.
    problem TEXT
) STRICT;

-- A charge of a saved card stands here before the processor hears of it.
CREATE TABLE card_charges (
    id INTEGER PRIMARY KEY,
    idempotency_key TEXT NOT NULL UNIQUE,
    organization_id INTEGER NOT NULL REFERENCES organizations (id),
    -- The plan that it renews and that plan's end, or NULL for a top-up.
    plan TEXT,
    plan_until_ms INTEGER,
    amount INTEGER NOT NULL,
    customer TEXT NOT NULL,
    card TEXT NOT NULL,
    intent TEXT,
    -- open, paid, failed or dropped.
    state TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    due_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX card_charges_by_organization ON card_charges (organization_id, created_ms);
CREATE INDEX card_charges_open ON card_charges (due_ms) WHERE state = 'open';

-- One for each kind and occasion. The organization is 0 where it concerns only the operator.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    organization_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    occasion TEXT NOT NULL,
    message TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    is_posted INTEGER NOT NULL DEFAULT 0,
    UNIQUE (organization_id, kind, occasion)
) STRICT;
CREATE INDEX notices_unposted ON notices (id) WHERE is_posted = 0;

-- Mails and webhooks. A link is made as its mail is sent, so none is stored here.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    idempotency_key TEXT NOT NULL,
    kind TEXT NOT NULL,
    organization_id INTEGER,
    notice_id INTEGER,
    recipient TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    -- NULL once it is sent or given up.
    due_ms INTEGER
) STRICT;
CREATE INDEX outbox_by_recipient ON outbox (recipient, created_ms);
CREATE INDEX outbox_due ON outbox (due_ms) WHERE due_ms IS NOT NULL;

-- Periodic work that one node does for all.
CREATE TABLE chores (name TEXT PRIMARY KEY, due_ms INTEGER NOT NULL, done_until_ms INTEGER NOT NULL) STRICT;
