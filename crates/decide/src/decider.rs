//! The models, the slots and the label cache, and one request's use of them.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::networks::MAX_HYPOTHESIS_TOKENS;
use crate::slots::Turns;
use crate::{Claim, DecideError, Encoder, Networks, Slots};

const LABEL_CACHE_BYTES: u64 = 32 << 20;
const TYPICAL_ENTRY_BYTES: u64 = 2 << 10;

pub type Vector = Arc<[f32]>;

/// The organization is part of the key, so that timing tells nobody about another's labels.
type LabelKey = (u64, Encoder, Arc<str>);

#[derive(Clone)]
struct EntryBytes;

impl Weighter<LabelKey, Vector> for EntryBytes {
    fn weight(&self, (_, _, phrase): &LabelKey, vector: &Vector) -> u64 {
        (phrase.len() + size_of_val(&**vector)) as u64
    }
}

pub struct Decider {
    networks: OnceLock<Arc<dyn Networks>>,
    slots: Slots,
    label_vectors: Cache<LabelKey, Vector, EntryBytes>,
}

impl Decider {
    /// It answers [`DecideError::ModelUnavailable`] until it is given its networks.
    pub fn new(slots: Slots) -> Self {
        let entries = (LABEL_CACHE_BYTES / TYPICAL_ENTRY_BYTES) as usize;
        let label_vectors = Cache::with_weighter(entries, LABEL_CACHE_BYTES, EntryBytes);
        Self { networks: OnceLock::new(), slots, label_vectors }
    }

    pub fn provide(&self, networks: Arc<dyn Networks>) {
        self.networks.get_or_init(|| networks);
    }

    pub fn is_ready(&self) -> bool {
        self.networks.get().is_some()
    }

    /// Starts one request. Dropping the session withdraws whatever work it still has queued.
    pub fn session(&self, organization: u64) -> Result<Session<'_>, DecideError> {
        let networks = self.networks.get().ok_or(DecideError::ModelUnavailable)?;
        Ok(Session { decider: self, networks, turns: self.slots.enter(organization) })
    }
}

/// One request. The capabilities are its methods.
pub struct Session<'decider> {
    decider: &'decider Decider,
    pub(crate) networks: &'decider Arc<dyn Networks>,
    pub(crate) turns: Turns<'decider>,
}

/// A claim, with its premise's length.
pub(crate) type SizedClaim = (Claim, usize);

/// A text's tokens before it is tokenized. English has about four bytes to the token.
pub(crate) fn estimated_tokens(text: &str) -> usize {
    text.len() / 4 + 3
}

impl Session<'_> {
    /// The time that the request's model calls have taken, summed.
    pub fn inference_time(&self) -> Duration {
        self.turns.inference_time()
    }

    pub(crate) async fn embed(
        &self,
        encoder: Encoder,
        texts: Vec<Arc<str>>,
    ) -> Result<Vec<Vector>, DecideError> {
        let tokens_per_cost = if encoder == Encoder::Fast { 4 } else { 1 };
        let networks = Arc::clone(self.networks);
        let cost = |text: &Arc<str>| estimated_tokens(text).div_ceil(tokens_per_cost);
        let vectors = self.turns.run_all(texts, cost, move |texts| networks.embed(encoder, texts));
        Ok(vectors.await?.into_iter().map(Vector::from).collect())
    }

    /// Embeds labels or statements, which callers send again and again.
    pub(crate) async fn embed_cached(
        &self,
        encoder: Encoder,
        phrases: &[Arc<str>],
    ) -> Result<Vec<Vector>, DecideError> {
        let cache = &self.decider.label_vectors;
        let key = |phrase: &Arc<str>| (self.turns.organization(), encoder, Arc::clone(phrase));
        let mut vectors: Vec<_> = phrases.iter().map(|phrase| cache.get(&key(phrase))).collect();
        let missing: Vec<usize> = (0..phrases.len()).filter(|&at| vectors[at].is_none()).collect();
        let fresh = self.embed(encoder, missing.iter().map(|&at| phrases[at].clone()).collect());
        for (&at, vector) in missing.iter().zip(fresh.await?) {
            cache.insert(key(&phrases[at]), Arc::clone(&vector));
            vectors[at] = Some(vector);
        }
        Ok(vectors.into_iter().flatten().collect())
    }

    pub(crate) async fn entail(&self, claims: Vec<SizedClaim>) -> Result<Vec<f32>, DecideError> {
        let networks = Arc::clone(self.networks);
        let cost = |(claim, premise_tokens): &SizedClaim| {
            premise_tokens + estimated_tokens(&claim.hypothesis).min(MAX_HYPOTHESIS_TOKENS)
        };
        let call = move |claims: &[SizedClaim]| {
            networks.entail(&claims.iter().map(|(claim, _)| claim.clone()).collect::<Vec<_>>())
        };
        self.turns.run_all(claims, cost, call).await
    }
}

/// The cosine of two unit vectors.
pub(crate) fn similarity(left: &[f32], right: &[f32]) -> f32 {
    weirgate_nn::dot(left, right)
}
