//! What was lately learnt from requests' own examples. Each key has the organization in it, so that
//! timing tells nobody about another's.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sha2::{Digest, Sha256};
use weirgate_slots::SlotError;

use super::options::Options;
use super::seeing::Eyes;
use crate::DecideError;
use crate::learning::{Embedding, Example, Learnt};

const LEARNT_BYTES: u64 = 128 << 20;
/// A cache is cut into shards by its count of entries, and an entry must fit one shard.
const USUAL_LEARNT_COUNT: usize = 32;
const EMBEDDING_BYTES: u64 = 32 << 20;
const USUAL_EMBEDDING_COUNT: usize = 12_000;

type Key = [u8; 32];

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Arc<Learnt>> for Bytes {
    fn weight(&self, _: &Key, learnt: &Arc<Learnt>) -> u64 {
        learnt.size_bytes() as u64
    }
}

impl Weighter<Key, Embedding> for Bytes {
    fn weight(&self, _: &Key, embedding: &Embedding) -> u64 {
        embedding.as_bytes().len() as u64
    }
}

pub struct Memory {
    learnt: Cache<Key, Arc<Learnt>, Bytes>,
    /// So that one more example does not cost all the others again.
    embeddings: Cache<Key, Embedding, Bytes>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            learnt: Cache::with_weighter(USUAL_LEARNT_COUNT, LEARNT_BYTES, Bytes),
            embeddings: Cache::with_weighter(USUAL_EMBEDDING_COUNT, EMBEDDING_BYTES, Bytes),
        }
    }
}

/// Of texts, each with a number.
fn key<'a>(organization: u64, parts: impl IntoIterator<Item = (&'a str, usize)>) -> Key {
    let mut hash = Sha256::new_with_prefix(organization.to_le_bytes());
    for (text, number) in parts {
        hash.update([text.len().to_le_bytes(), number.to_le_bytes()].as_flattened());
        hash.update(text);
    }
    hash.finalize().into()
}

impl Memory {
    /// Requests that bring the same examples at once wait for one of them to learn.
    pub async fn learnt_or(
        &self,
        organization: u64,
        options: Options<'_>,
        examples: &[Example],
        learn: impl Future<Output = Result<Arc<Learnt>, DecideError>>,
    ) -> Result<Arc<Learnt>, DecideError> {
        let wording = options.wording().into_iter().map(|words| (words, usize::MAX));
        let examples = examples.iter().map(|example| (&*example.text, example.label));
        let key = key(organization, wording.chain(examples));
        self.learnt.get_or_insert_async(&key, learn).await
    }

    pub async fn embed(
        &self,
        eyes: Eyes<'_>,
        texts: &[Arc<str>],
    ) -> Result<Vec<Embedding>, SlotError> {
        let keys: Vec<Key> =
            texts.iter().map(|text| key(eyes.turns.organization(), [(&**text, 0)])).collect();
        let mut all: Vec<_> = keys.iter().map(|key| self.embeddings.get(key)).collect();
        let missing: Vec<usize> = (0..texts.len()).filter(|at| all[*at].is_none()).collect();
        let fresh = eyes.embed(missing.iter().map(|at| Arc::clone(&texts[*at])).collect()).await?;
        for (at, embedding) in missing.into_iter().zip(fresh) {
            self.embeddings.insert(keys[at], embedding.clone());
            all[at] = Some(embedding);
        }
        Ok(all.into_iter().flatten().collect())
    }
}
