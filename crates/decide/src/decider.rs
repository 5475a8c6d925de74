//! The models, the slots and the label cache, and one request's use of them.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::SetOnce;

use crate::networks::MAX_HYPOTHESIS_TOKENS;
use crate::slots::Turns;
use crate::{Claim, DecideError, Encoder, Networks, Readers, Slots};

const LABEL_CACHE_BYTES: u64 = 32 << 20;
const CACHED_TYPE_CLAIMS: usize = 16_384;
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
    readers: SetOnce<Arc<dyn Readers>>,
    slots: Slots,
    /// The odds of claims that are only about a caller's types.
    type_odds: Cache<(u64, Arc<str>, Arc<str>), f32>,
    label_vectors: Cache<LabelKey, Vector, EntryBytes>,
}

impl Decider {
    /// It answers [`DecideError::ModelUnavailable`] until it is given its networks.
    pub fn new(slots: Slots) -> Self {
        let entries = (LABEL_CACHE_BYTES / TYPICAL_ENTRY_BYTES) as usize;
        let label_vectors = Cache::with_weighter(entries, LABEL_CACHE_BYTES, EntryBytes);
        Self {
            networks: OnceLock::new(),
            readers: SetOnce::new(),
            type_odds: Cache::new(CACHED_TYPE_CLAIMS),
            slots,
            label_vectors,
        }
    }

    pub fn provide(&self, networks: Arc<dyn Networks>) {
        self.networks.get_or_init(|| networks);
    }

    pub fn provide_readers(&self, readers: Arc<dyn Readers>) {
        let _ = self.readers.set(readers);
    }

    /// Whether it can classify. The readers may still be loading.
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

    /// They load after the server is ready, so a call waits for them as long as for a slot.
    pub(crate) async fn readers(&self) -> Result<Arc<dyn Readers>, DecideError> {
        let Decider { readers, slots, .. } = self.decider;
        if !readers.initialized() {
            self.turns.release_kept_slot();
        }
        tokio::time::timeout(slots.wait(), readers.wait())
            .await
            .cloned()
            .map_err(|_| DecideError::ModelUnavailable)
    }

    pub(crate) async fn entail_cached(&self, claims: Vec<Claim>) -> Result<Vec<f32>, DecideError> {
        let cache = &self.decider.type_odds;
        let key = |claim: &Claim| {
            (self.turns.organization(), claim.premise.clone(), claim.hypothesis.clone())
        };
        if let Some(odds) = claims.iter().map(|claim| cache.get(&key(claim))).collect() {
            return Ok(odds);
        }
        let odds = self
            .entail(
                claims
                    .iter()
                    .map(|claim| (claim.clone(), estimated_tokens(&claim.premise)))
                    .collect(),
            )
            .await?;
        claims.iter().zip(&odds).for_each(|(claim, odds)| cache.insert(key(claim), *odds));
        Ok(odds)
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
