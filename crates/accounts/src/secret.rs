//! Keys, admin tokens, links and sessions. They are random enough that a plain hash is safe to store.

mod of_store;

use std::fmt;

use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};

const RANDOM_CHARACTERS: usize = 40;

pub type SecretHash = [u8; 32];

/// A new secret. It has no `Display`, and its `Debug` hides it.
pub struct Secret(String);

impl Secret {
    pub(crate) fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", Alphanumeric.sample_string(&mut rand::rng(), RANDOM_CHARACTERS)))
    }

    /// For what must be unique, and need not be hidden.
    pub fn random_name(prefix: &str) -> String {
        Self::generate(prefix).0
    }

    /// Whether `text` could be a secret with this prefix, which spares the store most nonsense.
    pub(crate) fn has_shape(text: &str, prefix: &str) -> bool {
        text.strip_prefix(prefix).is_some_and(|rest| rest.len() == RANDOM_CHARACTERS)
    }

    pub fn hash(text: &str) -> SecretHash {
        Self::hash_bytes(text.as_bytes())
    }

    pub fn hash_bytes(bytes: &[u8]) -> SecretHash {
        Sha256::digest(bytes).into()
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub(crate) fn last_four(&self) -> &str {
        &self.0[self.0.len() - 4..]
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Secret(…{})", self.last_four())
    }
}
