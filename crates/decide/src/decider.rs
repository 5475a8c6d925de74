//! The models, the slots and the label cache, and one request's use of them.

use std::sync::{Arc, OnceLock};

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::SetOnce;
use weirgate_nn::{Describer, Whisper};

use crate::networks::{HYPOTHESIS_TOKENS, mean_of_next};
use crate::on_demand::OnDemand;
use crate::passages;
use crate::slots::Turns;
use crate::work::{FAST_TOKENS_PER_COST, estimated_tokens};
use crate::{Advisor, Claim, DecideError, Encoder, ModelNames, Networks, Readers, Slots};

const LABEL_CACHE_BYTES: u64 = 32 << 20;
const CACHED_TYPE_CLAIMS: usize = 16_384;
/// The cache counts its entries, so it takes only short ones.
const CACHED_CLAIM_BYTES: usize = 256;
/// A longer hypothesis fits no pass, and is judged in several calls.
const HYPOTHESIS_BYTES: usize = 2_400;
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
    pub(crate) whisper: OnDemand<Whisper>,
    pub(crate) describer: OnDemand<Describer>,
    pub(crate) advisor: Option<Advisor>,
    pub(crate) slots: Slots,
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
            whisper: OnDemand::new(None, Whisper::load),
            describer: OnDemand::new(None, Describer::load),
            advisor: None,
            type_odds: Cache::new(CACHED_TYPE_CLAIMS),
            slots,
            label_vectors,
        }
    }

    /// Names the models for audio and photographs, which load on first use.
    pub fn with_media_models(self, names: &ModelNames) -> Self {
        let whisper = OnDemand::new(Some(&names.transcribe), Whisper::load);
        Self { whisper, describer: OnDemand::new(Some(&names.see), Describer::load), ..self }
    }

    pub fn with_advisor(self, advisor: Option<Advisor>) -> Self {
        Self { advisor, ..self }
    }

    /// Not if an engine takes every decision.
    pub fn needs_networks(&self) -> bool {
        self.advisor.as_ref().is_none_or(|advisor| advisor.escalate_below.is_some())
    }

    pub fn provide(&self, networks: Arc<dyn Networks>) {
        self.networks.get_or_init(|| networks);
    }

    pub fn provide_readers(&self, readers: Arc<dyn Readers>) {
        let _ = self.readers.set(readers);
    }

    /// For work that needs no model, such as parsing a request.
    pub fn turns(&self, organization: u64) -> Turns<'_> {
        self.slots.enter(organization)
    }

    pub fn busy_slots(&self) -> usize {
        self.slots.busy()
    }

    /// Whether it can classify. The readers may still be loading.
    pub fn is_ready(&self) -> bool {
        self.networks.get().is_some() || !self.needs_networks()
    }

    /// The built-in models alone. Dropping the session withdraws whatever work it still has queued.
    pub fn session(&self, organization: u64) -> Result<Session<'_>, DecideError> {
        self.session_on(self.slots.enter(organization).into())
    }

    pub(crate) fn session_on<'a>(
        &'a self,
        turns: Arc<Turns<'a>>,
    ) -> Result<Session<'a>, DecideError> {
        let networks = self.networks.get().ok_or(DecideError::ModelUnavailable)?;
        Ok(Session { decider: self, networks, turns })
    }
}

/// One request. The capabilities are its methods.
pub struct Session<'decider> {
    decider: &'decider Decider,
    pub(crate) networks: &'decider Arc<dyn Networks>,
    pub(crate) turns: Arc<Turns<'decider>>,
}

/// A claim, with its premise's length.
pub(crate) type SizedClaim = (Claim, usize);

impl Session<'_> {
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
        let short =
            claims.iter().zip(&odds).filter(|(it, _)| it.premise.len() <= CACHED_CLAIM_BYTES);
        short.for_each(|(claim, odds)| cache.insert(key(claim), *odds));
        Ok(odds)
    }

    pub(crate) async fn embed(
        &self,
        encoder: Encoder,
        texts: Vec<Arc<str>>,
    ) -> Result<Vec<Vector>, DecideError> {
        let tokens_per_cost = if encoder == Encoder::Fast { FAST_TOKENS_PER_COST } else { 1 };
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
        let (networks, capacity) = (Arc::clone(self.networks), self.networks.capacity_tokens());
        let cost = |(claim, premise_tokens): &SizedClaim| {
            // Rare words have two bytes to the token. If those do not fit, there are more passes.
            let most_tokens = claim.hypothesis.len() / 2;
            let room = capacity.saturating_sub(*premise_tokens).max(HYPOTHESIS_TOKENS);
            premise_tokens * most_tokens.div_ceil(room).max(1) + estimated_tokens(&claim.hypothesis)
        };
        let call = move |claims: &[SizedClaim]| {
            networks.entail(&claims.iter().map(|(claim, _)| claim.clone()).collect::<Vec<_>>())
        };
        let (mut pieces, mut counts) = (Vec::new(), Vec::new());
        for (Claim { premise, hypothesis }, tokens) in claims {
            let own = passages::pieces(&hypothesis, HYPOTHESIS_BYTES);
            counts.push(own.len());
            let claim = |hypothesis| (Claim { premise: Arc::clone(&premise), hypothesis }, tokens);
            pieces.extend(own.into_iter().map(claim));
        }
        let mut odds = self.turns.run_all(pieces, cost, call).await?.into_iter();
        Ok(counts.into_iter().map(|count| mean_of_next(&mut odds, count)).collect())
    }
}

/// The cosine of two unit vectors.
pub(crate) fn similarity(left: &[f32], right: &[f32]) -> f32 {
    weirgate_nn::dot(left, right)
}
