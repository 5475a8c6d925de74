//! A text made ready for the models, and the judging of hypotheses against it.
//!
//! A text that fits the entailment model is read whole. A longer one is cut into passages, all of
//! which are embedded. A hypothesis is then judged on two views: the passage closest to it, and a
//! digest of the closest passages. The number of views is fixed, so length cannot raise a score.

use std::sync::Arc;

use crate::decider::{SizedClaim, Vector, similarity};
use crate::networks::{HYPOTHESIS_TOKENS, direction_of_sum};
use crate::work::estimated_tokens;
use crate::{Claim, DecideError, Encoder, ModelFault, Networks, Session, passages};

const DIGEST_TOKENS: usize = 256;
/// The share that the more convincing of two views has in the verdict.
const STRONGER_VIEW_WEIGHT: f32 = 0.75;
/// How much a passage is marked down for saying what the rest of the text says too.
const COMMONPLACE_PENALTY: f32 = 0.2;
/// Tokenizing is this many times cheaper than the entailment model.
const MEASURED_TOKENS_PER_COST: usize = 64;

#[derive(Clone)]
pub struct Passage {
    pub text: Arc<str>,
    tokens: usize,
}

pub struct Reading {
    /// Just one if the text is read whole.
    passages: Vec<Passage>,
    /// The passages' fast embeddings. A whole text has one only if it was asked for.
    vectors: Vec<Vector>,
    /// The direction of their sum.
    gist: Vec<f32>,
    /// From 1 for English down to 0.1 for text that the models cannot read. Scores are multiplied
    /// by it, which lowers the confidence and keeps the winner.
    pub legibility: f32,
}

/// A hypothesis, and the phrase by which its passages are picked in a long text.
#[derive(Clone)]
pub struct Probe {
    pub hypothesis: Arc<str>,
    pub topic: Arc<str>,
}

impl Reading {
    fn new(networks: &dyn Networks, text: &str) -> Result<Self, ModelFault> {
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
        let legibility = legibility(&text, whole.familiar_letters);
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
    fn views(&self, topic: &[f32]) -> [Passage; 2] {
        let relevance = |vector: &Vector| {
            similarity(vector, topic) - COMMONPLACE_PENALTY * similarity(vector, &self.gist)
        };
        let mut ranked: Vec<(usize, f32)> =
            self.vectors.iter().map(relevance).enumerate().collect();
        ranked.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        let closest = ranked[0].0;
        // A message tends to make its point at the start or at the end.
        let candidates =
            [closest, 0, self.passages.len() - 1].into_iter().chain(ranked.iter().map(|r| r.0));
        let (mut chosen, mut tokens) = (Vec::new(), 0);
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

/// Short texts get the benefit of the doubt, since one rare word is no sign of another language.
fn legibility(text: &str, familiar_letters: usize) -> f32 {
    const ASSUMED_FAMILIAR_LETTERS: f32 = 12.0;
    const FOREIGN_SHARE: f32 = 0.3;
    const ENGLISH_SHARE: f32 = 0.6;
    // Counting bytes makes a letter of another script weigh two or three times as much.
    let letters: usize = text.chars().filter(|c| c.is_alphabetic()).map(char::len_utf8).sum();
    let share = (familiar_letters as f32 + ASSUMED_FAMILIAR_LETTERS)
        / (letters as f32 + ASSUMED_FAMILIAR_LETTERS);
    ((share - FOREIGN_SHARE) / (ENGLISH_SHARE - FOREIGN_SHARE)).clamp(0.1, 1.0)
}

impl Session<'_> {
    /// `embed_whole` asks for [`Reading::similarity`] on short texts too.
    pub(crate) async fn read(
        &self,
        texts: &[Arc<str>],
        embed_whole: bool,
    ) -> Result<Vec<Reading>, DecideError> {
        let networks = Arc::clone(self.networks);
        let cost = |text: &Arc<str>| estimated_tokens(text).div_ceil(MEASURED_TOKENS_PER_COST);
        let call = move |texts: &[Arc<str>]| {
            texts.iter().map(|text| Reading::new(&*networks, text)).collect()
        };
        let mut readings: Vec<Reading> = self.turns.run_all(texts.to_vec(), cost, call).await?;

        let mut embedded: Vec<&mut Reading> = readings
            .iter_mut()
            .filter(|reading| embed_whole || reading.whole().is_none())
            .collect();
        let passages = embedded.iter().flat_map(|reading| &reading.passages);
        let texts = passages.map(|passage| Arc::clone(&passage.text)).collect();
        let mut vectors = self.embed(Encoder::Fast, texts).await?.into_iter();
        for reading in &mut embedded {
            reading.vectors = vectors.by_ref().take(reading.passages.len()).collect();
            reading.gist = direction_of_sum(&reading.vectors);
        }
        Ok(readings)
    }

    /// The log-odds that each text supports its hypothesis.
    pub(crate) async fn judge(
        &self,
        cases: &[(&Reading, &Probe)],
    ) -> Result<Vec<f32>, DecideError> {
        let long_cases = cases.iter().filter(|(reading, _)| reading.whole().is_none());
        let topics: Vec<Arc<str>> = long_cases.map(|(_, probe)| Arc::clone(&probe.topic)).collect();
        let mut topics = self.embed_cached(Encoder::Fast, &topics).await?.into_iter();

        let mut claims: Vec<SizedClaim> = Vec::new();
        for (reading, probe) in cases {
            let mut claim = |Passage { text, tokens }| {
                claims.push((
                    Claim { premise: text, hypothesis: Arc::clone(&probe.hypothesis) },
                    tokens,
                ));
            };
            match reading.whole() {
                Some(whole) => claim(whole.clone()),
                None => topics.next().iter().flat_map(|topic| reading.views(topic)).for_each(claim),
            }
            self.turns.pause().await;
        }
        let mut odds = self.entail(claims).await?.into_iter();
        let verdict = |(reading, _): &(&Reading, &Probe)| {
            let first = odds.next()?;
            let second = if reading.whole().is_some() { first } else { odds.next()? };
            let (weaker, stronger) = (first.min(second), first.max(second));
            Some(weaker + STRONGER_VIEW_WEIGHT * (stronger - weaker))
        };
        Ok(cases.iter().filter_map(verdict).collect())
    }
}
