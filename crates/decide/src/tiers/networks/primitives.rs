//! One request's calls to the networks, on the slots and through the caches.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use weirgate_document::passages;
use weirgate_slots::Turns;

use crate::DecideError;
use crate::languages::{GlossedFinders, Glosser, Interpreter, Reading};
use crate::models::{
    Claim, Encoder, HYPOTHESIS_TOKENS, Lexicon, Networks, SpanFinders, mean_of_next,
};
use crate::profile::Profile;
use crate::scores::Observation;
use crate::tiers::Means;
use crate::work::{FAST_TOKENS_PER_COST, estimated_tokens};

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

#[derive(Default)]
pub struct Caches {
    english: NetworksCaches,
    multilingual: NetworksCaches,
}

struct NetworksCaches {
    /// The odds of claims that are only about a caller's types.
    type_odds: Cache<(u64, Arc<str>, Arc<str>), f32>,
    label_vectors: Cache<LabelKey, Vector, EntryBytes>,
}

impl Default for NetworksCaches {
    fn default() -> Self {
        let entries = (LABEL_CACHE_BYTES / TYPICAL_ENTRY_BYTES) as usize;
        Self {
            type_odds: Cache::new(CACHED_TYPE_CLAIMS),
            label_vectors: Cache::with_weighter(entries, LABEL_CACHE_BYTES, EntryBytes),
        }
    }
}

/// What a capability is handed: the networks and the profile for its texts' language.
#[derive(Clone)]
pub struct Primitives<'a> {
    pub turns: &'a Turns<'a>,
    pub profile: &'a Profile,
    pub networks: Arc<dyn Networks>,
    /// Set if the texts are not English.
    glosser: Option<Arc<Glosser>>,
    means: Means<'a>,
    caches: &'a Caches,
}

/// A claim, with its premise's length.
pub type SizedClaim = (Claim, usize);

impl<'a> Primitives<'a> {
    /// For English.
    pub fn new(means: Means<'a>, caches: &'a Caches) -> Result<Self, DecideError> {
        let Means { turns, models, profile, .. } = means;
        let networks = models.networks.now().ok_or(DecideError::ModelUnavailable)?;
        Ok(Self { turns, profile, networks, glosser: None, means, caches })
    }

    /// For any other language, if its models can be had.
    pub async fn multilingual(&self, lexicon: Arc<Lexicon>) -> Option<Self> {
        let loader = &self.means.models.multilingual;
        if loader.now().is_none() {
            self.turns.release_kept_slot();
        }
        let (models, profile) =
            (loader.get_or_do_without().await?, self.means.multilingual_profile);
        let glosser = Arc::new(Glosser::new(models, lexicon, Arc::clone(&profile.languages)));
        let english = Arc::clone(&self.networks);
        let networks = Arc::new(Interpreter { glosser: Arc::clone(&glosser), english });
        Some(Self { profile, networks, glosser: Some(glosser), ..*self })
    }

    pub fn english(&self) -> Result<Self, DecideError> {
        Self::new(self.means, self.caches)
    }

    pub fn is_english(&self) -> bool {
        self.glosser.is_none()
    }

    fn caches(&self) -> &NetworksCaches {
        if self.is_english() { &self.caches.english } else { &self.caches.multilingual }
    }

    /// Records a choice, if a profile is being fitted. A fit is of the English models.
    pub fn observe(&self, observation: impl FnOnce() -> Option<Observation>) {
        if let Some(observations) = self.means.observations.filter(|_| self.is_english()) {
            observations.lock().extend(observation());
        }
    }

    /// Phrases that may be in the texts' language, word by word in English.
    pub async fn in_english(&self, phrases: Vec<String>) -> Result<Vec<String>, DecideError> {
        let Some(glosser) = self.glosser.clone() else { return Ok(phrases) };
        let gloss = move |phrases: &[String]| {
            phrases.iter().map(|it| Ok(glosser.rewrite(it, Reading::Glossed)?.text)).collect()
        };
        Ok(self.turns.run_all(phrases, |phrase| estimated_tokens(phrase), gloss).await?)
    }

    pub async fn span_finders(&self) -> Result<Arc<dyn SpanFinders>, DecideError> {
        self.span_finders_for(Reading::Glossed).await
    }

    /// They are English, and are shown another language in this reading.
    pub async fn span_finders_for(
        &self,
        reading: Reading,
    ) -> Result<Arc<dyn SpanFinders>, DecideError> {
        let finders = &self.means.models.span_finders;
        if finders.now().is_none() {
            self.turns.release_kept_slot();
        }
        let english =
            finders.get(self.turns.longest_wait()).await.ok_or(DecideError::ModelUnavailable)?;
        Ok(match self.glosser.clone() {
            Some(glosser) => Arc::new(GlossedFinders { glosser, english, reading }),
            None => english,
        })
    }

    pub async fn entail_cached(&self, claims: Vec<Claim>) -> Result<Vec<f32>, DecideError> {
        let cache = &self.caches().type_odds;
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

    pub async fn embed(
        &self,
        encoder: Encoder,
        texts: Vec<Arc<str>>,
    ) -> Result<Vec<Vector>, DecideError> {
        let tokens_per_cost = if encoder == Encoder::Fast { FAST_TOKENS_PER_COST } else { 1 };
        let networks = Arc::clone(&self.networks);
        let cost = |text: &Arc<str>| estimated_tokens(text).div_ceil(tokens_per_cost);
        let vectors = self.turns.run_all(texts, cost, move |texts| networks.embed(encoder, texts));
        Ok(vectors.await?.into_iter().map(Vector::from).collect())
    }

    /// Embeds labels or statements, which callers send again and again.
    pub async fn embed_cached(
        &self,
        encoder: Encoder,
        phrases: &[Arc<str>],
    ) -> Result<Vec<Vector>, DecideError> {
        let cache = &self.caches().label_vectors;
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

    pub async fn entail(&self, claims: Vec<SizedClaim>) -> Result<Vec<f32>, DecideError> {
        let networks = Arc::clone(&self.networks);
        let capacity = self.networks.capacity_tokens();
        let cost = |(claim, premise_tokens): &SizedClaim| {
            // Rare words have two bytes to the token. If those do not fit, there are more passes.
            let most_tokens = claim.hypothesis.len() / 2;
            let room = capacity.saturating_sub(*premise_tokens).max(HYPOTHESIS_TOKENS);
            premise_tokens * most_tokens.div_ceil(room).max(1) + estimated_tokens(&claim.hypothesis)
        };
        let call = move |claims: &[SizedClaim]| {
            networks.entail(&claims.iter().map(|(claim, _)| claim.clone()).collect::<Vec<_>>())
        };
        let mut pieces = Vec::new();
        let mut counts = Vec::new();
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
pub fn similarity(left: &[f32], right: &[f32]) -> f32 {
    weirgate_nn::dot(left, right)
}
