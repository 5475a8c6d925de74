-- Ids are never used again, since nodes tell a classifier from its namesake by them.
CREATE TABLE classifiers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    organization_id INTEGER NOT NULL REFERENCES organizations (id),
    name TEXT NOT NULL,
    -- Counts its owner's changes.
    version INTEGER NOT NULL,
    -- Also counts the refits after a change of encoder.
    revision INTEGER NOT NULL,
    is_production INTEGER NOT NULL,
    -- The encoders and the method that its embeddings and its fit come from.
    learning_identity TEXT NOT NULL,
    example_count INTEGER NOT NULL,
    label_count INTEGER NOT NULL,
    accuracy_thousandths INTEGER,
    size_bytes INTEGER NOT NULL,
    created_ms INTEGER NOT NULL,
    updated_ms INTEGER NOT NULL,
    UNIQUE (organization_id, name)
) STRICT;

-- A file never changes. It belongs to no classifier while it is written, and once it is replaced.
CREATE TABLE classifier_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    classifier_id INTEGER REFERENCES classifiers (id),
    kind TEXT NOT NULL,
    size_bytes INTEGER NOT NULL,
    -- When it may be erased, if it belongs to no classifier. At 0 none can take it any more.
    expires_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX classifier_files_by_classifier ON classifier_files (classifier_id, kind, id);

CREATE TABLE classifier_chunks (
    file_id INTEGER NOT NULL REFERENCES classifier_files (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (file_id, position)
) STRICT;
