//! One request's calls to the networks, on the slots and through the caches.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use weirgate_document::passages;
use weirgate_slots::Turns;

use crate::DecideError;
use crate::languages::{GlossedFinders, Glosser, Interpreter, Reading};
use crate::models::{
    Claim, Encoder, HYPOTHESIS_TOKENS, Lexicon, Networks, Question, Span, SpanFinders, mean_of_next,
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
/// The hypotheses that share one reading of their premise in a turn.
const SHARING_TOKENS: usize = 240;
/// A hypothesis shares a reading only if it is no longer than its premise, within these bounds.
/// Past the premise's length it would save little, and past the second it might not fit the pass.
const SHARING_BYTES: [usize; 2] = [48, 2 * HYPOTHESIS_TOKENS];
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

/// For the best span alone, the model may drop unpromising words on the way.
#[derive(Clone, Copy)]
pub enum Needed {
    BestSpan,
    FaintSpansToo,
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

    /// The likeliest answers to each question.
    pub async fn ask(
        &self,
        questions: Vec<Question>,
        reading: Reading,
        needed: Needed,
    ) -> Result<Vec<Vec<Span>>, DecideError> {
        let finders = self.span_finders(reading).await?;
        let kept_shares = match needed {
            Needed::BestSpan => Arc::clone(&self.profile.answer.kept_shares),
            Needed::FaintSpansToo => Arc::default(),
        };
        let cost = |it: &Question| estimated_tokens(&it.question) + estimated_tokens(&it.context);
        let call = move |questions: &[Question]| finders.find_spans(questions, &kept_shares);
        Ok(self.turns.run_all(questions, cost, call).await?)
    }

    /// They are English, and are shown another language in this reading.
    pub async fn span_finders(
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
        let cost = |sharing: &Vec<SizedClaim>| {
            let (first, premise_tokens) = &sharing[0];
            // Rare words have two bytes to the token. If those do not fit, there are more passes.
            let room = capacity.saturating_sub(*premise_tokens).max(HYPOTHESIS_TOKENS);
            let passes = (first.hypothesis.len() / 2).div_ceil(room).max(1);
            let own = sharing.iter().map(|(claim, _)| estimated_tokens(&claim.hypothesis));
            premise_tokens * passes + own.sum::<usize>()
        };
        let call = move |groups: &[Vec<SizedClaim>]| {
            let claims = groups.iter().flatten().map(|(claim, _)| claim.clone());
            networks.entail(&claims.collect::<Vec<_>>())
        };
        let mut groups: Vec<Vec<SizedClaim>> = Vec::new();
        let (mut counts, mut group_tokens) = (Vec::new(), 0);
        for (claim, tokens) in claims {
            let pieces = passages::pieces(&claim.hypothesis, HYPOTHESIS_BYTES);
            counts.push(pieces.len());
            for hypothesis in pieces {
                let most_bytes = claim.premise.len().clamp(SHARING_BYTES[0], SHARING_BYTES[1]);
                let is_short = hypothesis.len().max(claim.lead.len()) <= most_bytes;
                group_tokens += estimated_tokens(&hypothesis);
                let lead = Arc::clone(if is_short { &claim.lead } else { &hypothesis });
                let piece = Claim { premise: Arc::clone(&claim.premise), hypothesis, lead };
                let has_room = is_short && group_tokens <= SHARING_TOKENS;
                match groups.last_mut().filter(|it| has_room && it[0].0.shares_reading_with(&piece))
                {
                    Some(group) => group.push((piece, tokens)),
                    None => {
                        group_tokens = estimated_tokens(&piece.hypothesis);
                        groups.push(vec![(piece, tokens)]);
                    }
                }
            }
        }
        let mut odds = self.turns.run_all(groups, cost, call).await?.into_iter();
        Ok(counts.into_iter().map(|count| mean_of_next(&mut odds, count)).collect())
    }
}

/// The cosine of two unit vectors.
pub fn similarity(left: &[f32], right: &[f32]) -> f32 {
    weirgate_nn::dot(left, right)
}
