//! A text made ready for the models, and the judging of hypotheses against it.
//!
//! A text that fits the entailment model is read whole. A longer one is cut into passages, all of
//! which are embedded. A hypothesis is then judged on two views: the passage closest to it, and a
//! digest of the closest passages. The number of views is fixed, so length cannot raise a score.

use std::sync::Arc;

use weirgate_document::passages;
use weirgate_slots::ModelFault;

use super::primitives::{Primitives, SizedClaim, Vector, similarity};
use crate::DecideError;
use crate::models::{Claim, Encoder, HYPOTHESIS_TOKENS, Networks, direction_of_sum};
use crate::profile::sections::Passages;
use crate::work::estimated_tokens;

const DIGEST_TOKENS: usize = 256;
/// Tokenizing is this many times cheaper than the entailment model.
const MEASURED_TOKENS_PER_COST: usize = 64;

#[derive(Clone)]
pub struct Passage {
    pub text: Arc<str>,
    tokens: usize,
}

pub struct PreparedText {
    /// Just one if the text is read whole.
    passages: Vec<Passage>,
    /// The passages' fast embeddings. A whole text has one only if it was asked for.
    vectors: Vec<Vector>,
    /// The direction of their sum.
    gist: Vec<f32>,
    /// 1 for English, and near 0 for text that the models cannot read. Scores are multiplied by
    /// it, which lowers the confidence and keeps the winner.
    pub legibility: f32,
}

/// A hypothesis, and the phrase by which its passages are picked in a long text.
#[derive(Clone, PartialEq)]
pub struct Probe {
    pub hypothesis: Arc<str>,
    pub topic: Arc<str>,
}

impl PreparedText {
    fn new(networks: &dyn Networks, text: &str, profile: &Passages) -> Result<Self, ModelFault> {
        let text = passages::tidy(text);
        let whole = networks.measure(&text)?;
        let fits = whole.tokens + HYPOTHESIS_TOKENS <= networks.capacity_tokens();
        let passages = if fits {
            vec![Passage { text: text.as_str().into(), tokens: whole.tokens }]
        } else {
            let measured = |text: &str| {
                Ok(Passage { text: text.into(), tokens: networks.measure(text)?.tokens })
            };
            passages::split(&text).into_iter().map(measured).collect::<Result<_, ModelFault>>()?
        };
        let legibility = legibility(&text, whole.familiar_letters, profile);
        Ok(Self { passages, vectors: Vec::new(), gist: Vec::new(), legibility })
    }

    pub fn whole(&self) -> Option<&Passage> {
        if let [passage] = &self.passages[..] { Some(passage) } else { None }
    }

    /// How close the text is to a topic. A long text is close if its gist or one passage is.
    pub fn similarity(&self, topic: &[f32]) -> f32 {
        let closest =
            self.vectors.iter().map(|vector| similarity(vector, topic)).fold(-1.0, f32::max);
        (closest + similarity(&self.gist, topic)) / 2.0
    }

    /// The closest passage, and the digest: as many of the closest as fit, in their own order.
    fn views(&self, topic: &[f32], profile: &Passages) -> [Passage; 2] {
        let relevance = |vector: &Vector| {
            similarity(vector, topic) - profile.commonplace_penalty * similarity(vector, &self.gist)
        };
        let mut ranked: Vec<(usize, f32)> =
            self.vectors.iter().map(relevance).enumerate().collect();
        ranked.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        let closest = ranked[0].0;
        // A message tends to make its point at the start or at the end.
        let candidates =
            [closest, 0, self.passages.len() - 1].into_iter().chain(ranked.iter().map(|r| r.0));
        let mut chosen = Vec::new();
        let mut tokens = 0;
        for index in candidates {
            let with_it = tokens + self.passages[index].tokens;
            if !chosen.contains(&index) && (chosen.is_empty() || with_it <= DIGEST_TOKENS) {
                chosen.push(index);
                tokens = with_it;
            }
        }
        chosen.sort_unstable();
        let texts: Vec<&str> = chosen.iter().map(|&index| &*self.passages[index].text).collect();
        [self.passages[closest].clone(), Passage { text: texts.join(" ").into(), tokens }]
    }
}

fn legibility(text: &str, familiar_letters: usize, profile: &Passages) -> f32 {
    let [foreign, native] = profile.familiar_share;
    let assumed = profile.assumed_familiar_letters;
    // Counting bytes makes a letter of another script weigh two or three times as much.
    let letters: usize = text.chars().filter(|c| c.is_alphabetic()).map(char::len_utf8).sum();
    let share = (familiar_letters as f32 + assumed) / (letters as f32 + assumed);
    ((share - foreign) / (native - foreign)).clamp(profile.least_legibility, 1.0)
}

/// `embed_whole` asks for [`PreparedText::similarity`] on short texts too.
pub async fn prepare(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    embed_whole: bool,
) -> Result<Vec<PreparedText>, DecideError> {
    let networks = Arc::clone(&primitives.networks);
    let profile = primitives.profile.passages;
    let cost = |text: &Arc<str>| estimated_tokens(text).div_ceil(MEASURED_TOKENS_PER_COST);
    let call = move |texts: &[Arc<str>]| {
        texts.iter().map(|text| PreparedText::new(&*networks, text, &profile)).collect()
    };
    let mut all_prepared: Vec<PreparedText> =
        primitives.turns.run_all(texts.to_vec(), cost, call).await?;

    let mut embedded: Vec<&mut PreparedText> = all_prepared
        .iter_mut()
        .filter(|prepared| embed_whole || prepared.whole().is_none())
        .collect();
    let passages = embedded.iter().flat_map(|prepared| &prepared.passages);
    let texts = passages.map(|passage| Arc::clone(&passage.text)).collect();
    let mut vectors = primitives.embed(Encoder::Fast, texts).await?.into_iter();
    for prepared in &mut embedded {
        prepared.vectors = vectors.by_ref().take(prepared.passages.len()).collect();
        prepared.gist = direction_of_sum(&prepared.vectors);
    }
    Ok(all_prepared)
}

/// The log-odds that each text supports its hypothesis.
pub async fn entailment_odds(
    primitives: &Primitives<'_>,
    cases: &[(&PreparedText, &Probe)],
) -> Result<Vec<f32>, DecideError> {
    let alone =
        cases.iter().map(|&(text, probe)| Rivals { text, lead: probe, probes: vec![probe] });
    odds_of_rivals(primitives, &alone.collect::<Vec<_>>()).await
}

/// The log-odds of each hypothesis about one text.
pub async fn odds_of(
    primitives: &Primitives<'_>,
    premise: &str,
    hypotheses: &[impl AsRef<str> + Sync],
) -> Result<Vec<f32>, DecideError> {
    let prepared = prepare(primitives, &[premise.into()], false).await?;
    let probe = |words: &str| Probe { hypothesis: words.into(), topic: words.into() };
    let probes: Vec<Probe> = hypotheses.iter().map(|it| probe(it.as_ref())).collect();
    let cases: Vec<_> = probes.iter().map(|probe| (&prepared[0], probe)).collect();
    entailment_odds(primitives, &cases).await
}

/// Hypotheses that differ in a word or two. Their text is read once, beside the lead.
pub struct Rivals<'a> {
    pub text: &'a PreparedText,
    pub lead: &'a Probe,
    pub probes: Vec<&'a Probe>,
}

impl Rivals<'_> {
    fn lead_and_others(&self) -> impl Iterator<Item = &Probe> {
        let others = self.probes.iter().copied().filter(|probe| *probe != self.lead);
        [self.lead].into_iter().chain(others)
    }
}

/// The log-odds of each of their probes, in order.
pub async fn odds_of_rivals(
    primitives: &Primitives<'_>,
    cases: &[Rivals<'_>],
) -> Result<Vec<f32>, DecideError> {
    let profile = &primitives.profile.passages;
    let long_cases = cases.iter().filter(|case| case.text.whole().is_none());
    let probes = long_cases.flat_map(Rivals::lead_and_others);
    let topics: Vec<Arc<str>> = probes.map(|probe| Arc::clone(&probe.topic)).collect();
    let mut topics = primitives.embed_cached(Encoder::Fast, &topics).await?.into_iter();

    let mut claims: Vec<SizedClaim> = Vec::new();
    for Rivals { text, lead, probes } in cases {
        let mut next_views = || match text.whole() {
            Some(whole) => vec![whole.clone()],
            None => topics.next().iter().flat_map(|topic| text.views(topic, profile)).collect(),
        };
        let lead_views = next_views();
        let views_of = |probe| {
            let mut views = if probe == lead { lead_views.clone() } else { next_views() };
            // The lead's digest is read anyway, and serves a rival whose closest passage it holds.
            if let ([closest, digest], [_, shared]) = (&mut views[..], &lead_views[..])
                && shared.text.contains(&*closest.text)
            {
                digest.clone_from(shared);
            }
            views
        };
        let views: Vec<Vec<Passage>> = probes.iter().map(views_of).collect();
        for (at, lead_view) in lead_views.iter().enumerate() {
            for (probe, views) in probes.iter().zip(&views) {
                let Passage { text: premise, tokens } = views[at].clone();
                let lead =
                    Arc::clone(&if premise == lead_view.text { lead } else { probe }.hypothesis);
                claims.push((
                    Claim { premise, hypothesis: Arc::clone(&probe.hypothesis), lead },
                    tokens,
                ));
            }
        }
        primitives.turns.pause().await;
    }
    let mut odds = primitives.entail(claims).await?.into_iter();
    let mut verdicts = Vec::new();
    for Rivals { text, probes, .. } in cases {
        let firsts: Vec<f32> = odds.by_ref().take(probes.len()).collect();
        for first in firsts {
            let second = if text.whole().is_some() { first } else { odds.next().unwrap_or(first) };
            let (weaker, stronger) = (first.min(second), first.max(second));
            verdicts.push(weaker + profile.stronger_view_weight * (stronger - weaker));
        }
    }
    Ok(verdicts)
}
