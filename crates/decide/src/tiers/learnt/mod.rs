//! The tier of tasks that bring examples.
//!
//! A head on the fast encoder answers if it is sure, and else one on both encoders. Where the
//! labels' own words have something to add, the zero-shot score is weighed with that.

mod memory;
mod options;
mod seeing;

use std::sync::Arc;

use weirgate_document::english::intents::without_disclaimers;

use self::memory::Memory;
use self::options::Options;
use self::seeing::{Eyes, Seen};
use super::networks::{Judged, NetworksTier, Readings};
use super::{Means, Tier};
use crate::learning::{
    Assessment, Blend, Coverage, Embedding, Example, Fit, Learnt, Lesson, Teaching, Trial, fit,
};
use crate::models::Networks;
use crate::tasks::{Task, Verdict};
use crate::work::estimated_tokens;
use crate::{DecideError, Distribution};

/// The zero-shot score is tried on at most this many examples, and on fewer if they are long.
const TRIED_EXAMPLES: usize = 32;
const LEAST_TRIED_EXAMPLES: usize = 8;
const TRIED_TOKENS: usize = 1_200;
const UNSUITED: DecideError = DecideError::EngineFailed("the examples do not suit their task");

#[derive(Default)]
pub struct LearntTier {
    zero_shot: NetworksTier,
    memory: Memory,
}

async fn networks(means: Means<'_>) -> Result<Arc<dyn Networks>, DecideError> {
    let loader = &means.models.networks;
    match loader.get_or_load().await {
        Some(networks) => Ok(networks),
        None if loader.is_switched_off() => Err(DecideError::CannotLearn),
        None => Err(DecideError::ModelUnavailable),
    }
}

impl LearntTier {
    pub const NAME: &str = "learnt";

    pub(crate) async fn embed(
        &self,
        means: Means<'_>,
        texts: &[Arc<str>],
    ) -> Result<Vec<Embedding>, DecideError> {
        let eyes = Eyes { turns: means.turns, networks: &networks(means).await? };
        Ok(eyes.embed(texts.to_vec()).await?)
    }

    pub(crate) async fn learn(
        &self,
        means: Means<'_>,
        task: Task<'_>,
        examples: &[Example],
        embeddings: &[Embedding],
    ) -> Result<(Learnt, Assessment), DecideError> {
        let options = Options::of(task).ok_or(UNSUITED)?;
        let eyes = Eyes { turns: means.turns, networks: &networks(means).await? };
        let names = self.memory.embed(eyes, &options.phrases()).await?;
        if names.is_empty() || examples.iter().any(|example| example.label >= names.len()) {
            return Err(UNSUITED);
        }
        let profile = means.profile.learning;
        let expected_scale = options.expected_scale(names.len(), &profile);
        let lesson =
            Lesson { names, examples, embeddings, catch_all: options.catch_all(), expected_scale };
        let mut fit = fit(means.turns, &lesson, profile).await?;
        fit.learnt.blend = self.blend(means, options, examples, &fit).await?;
        Ok((fit.learnt, fit.assessment))
    }

    /// Tries the zero-shot score on some examples, to see what it is worth beside the heads.
    async fn blend(
        &self,
        means: Means<'_>,
        options: Options<'_>,
        examples: &[Example],
        Fit { counts, spread, left_out, .. }: &Fit,
    ) -> Result<Option<Blend>, DecideError> {
        let profile = &means.profile.learning;
        let mut sorted = counts.clone();
        sorted.sort_unstable();
        let usual_count = sorted[(sorted.len() - 1) / 2] as f32;
        // Among many labels the zero-shot score is slow, and adds little to several examples.
        let is_crowd = counts.len() > means.profile.classify.crowd_labels;
        if is_crowd && usual_count >= profile.enough_examples {
            return Ok(None);
        }
        let mut tokens = 0;
        let fits = |(place, at): &(usize, &usize)| {
            tokens += estimated_tokens(&examples[**at].text);
            *place < LEAST_TRIED_EXAMPLES || tokens <= TRIED_TOKENS
        };
        // A head says nothing of an example that was not left out, so those that were come first.
        let mut tried: Vec<&usize> = spread.iter().collect();
        tried.sort_by_key(|at| !left_out.contains_key(at));
        let tried = tried.into_iter().take(TRIED_EXAMPLES).enumerate().take_while(fits);
        let tried: Vec<usize> = tried.map(|(_, at)| *at).collect();
        let texts: Vec<Arc<str>> = tried.iter().map(|at| Arc::clone(&examples[*at].text)).collect();
        let zero_shot = self.zero_shot.options(means, options.task.about(&texts)).await?;
        let trial = |(at, zero_shot): (&usize, &Distribution)| Trial {
            evidence: Blend::evidence(left_out.get(at).map(Vec::as_slice), zero_shot),
            label: examples[*at].label,
        };
        let trials: Vec<Trial> = tried.iter().zip(&zero_shot).map(trial).collect();

        let first_share = if is_crowd { profile.crowded_zero_shot_share } else { 1.0 };
        // The encoders overlook a negation, so no number of examples displaces a sound statement.
        let more_examples = if options.is_of_labels() { (usual_count - 1.0).max(0.0) } else { 0.0 };
        let catch_all = options.catch_all();
        let is_taught = |label: &usize| counts[*label] > 0 || catch_all == Some(*label);
        let coverage = Coverage {
            zero_shot_share: first_share / (1.0 + more_examples / profile.halving_examples),
            taught_share: (0..counts.len()).filter(is_taught).count() as f32 / counts.len() as f32,
            tested_examples: if options.is_of_labels() { left_out.len() } else { 0 },
        };
        Ok(Blend::fit(&trials, &coverage, profile))
    }

    async fn learnt(
        &self,
        eyes: Eyes<'_>,
        means: Means<'_>,
        options: Options<'_>,
        teaching: &Teaching,
    ) -> Result<Arc<Learnt>, DecideError> {
        let examples = match teaching {
            Teaching::Learnt(learnt) => return Ok(Arc::clone(learnt)),
            Teaching::Examples(examples) => examples,
        };
        let learn = Box::pin(async {
            let texts: Vec<Arc<str>> = examples.iter().map(|it| Arc::clone(&it.text)).collect();
            let embeddings = self.memory.embed(eyes, &texts).await?;
            let (learnt, _) =
                self.learn(means, options.task.about(&[]), examples, &embeddings).await?;
            Ok(Arc::new(learnt))
        });
        self.memory.learnt_or(means.turns.organization(), options, examples, learn).await
    }
}

async fn look(
    eyes: Eyes<'_>,
    means: Means<'_>,
    learnt: &Arc<Learnt>,
    texts: &[Arc<str>],
) -> Result<Vec<Judged<Seen>>, DecideError> {
    let profile = &means.profile.learning;
    let readings = Readings::of_each(means.turns, texts).await;
    let mut seen = eyes.glance(learnt, Readings::to_judge(&readings)).await?;
    let least = learnt.blend.as_ref().map_or(profile.sure_probability, |it| it.sure_from(profile));
    let is_unsure = |it: &&mut Seen| !it.guess.reaches(least);
    eyes.look_again(learnt, seen.iter_mut().filter(is_unsure).collect()).await?;
    Ok(Readings::paired(&readings, seen))
}

#[async_trait::async_trait]
impl Tier for LearntTier {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn takes(&self, task: Task<'_>) -> bool {
        task.teaching().is_some()
    }

    async fn decide(&self, means: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
        let (options, teaching) = Options::of(task).zip(task.teaching()).ok_or(UNSUITED)?;
        let eyes = Eyes { turns: means.turns, networks: &networks(means).await? };
        let learnt = self.learnt(eyes, means, options, teaching).await?;
        let profile = &means.profile.learning;
        let looks = look(eyes, means, &learnt, options.texts).await?;
        let alone = |Judged { newest, whole }: &Judged<Seen>| {
            let newest = newest.guess.alone(profile);
            let Some(whole) = whole else { return newest };
            let share = means.profile.mail.set_aside_probability;
            newest.doubted_by(&whole.guess.alone(profile), share)
        };
        let mut answers: Vec<Distribution> = looks.iter().map(alone).collect();

        if let Some(blend) = &learnt.blend {
            let is_unsure = |at: &usize| {
                answers[*at].winning_probability() < blend.sure_from(profile)
                    || without_disclaimers(&options.texts[*at]).is_some()
            };
            let unsure: Vec<usize> = (0..answers.len()).filter(is_unsure).collect();
            let texts: Vec<_> = unsure.iter().map(|at| Arc::clone(&options.texts[*at])).collect();
            let zero_shot = self.zero_shot.options(means, options.task.about(&texts)).await?;
            for (at, zero_shot) in unsure.into_iter().zip(zero_shot) {
                let guess = &looks[at].newest.guess;
                answers[at] = blend.weigh(guess, &zero_shot, options.is_of_labels(), profile);
            }
        }
        let verdict = |(text, answer): (&Arc<str>, Distribution)| {
            let known = learnt.label_of(text);
            let answer =
                known.map(|it| answer.leaning_to(it, profile.known_probability)).unwrap_or(answer);
            options.outcome(answer).into()
        };
        Ok(options.texts.iter().zip(answers).map(verdict).collect())
    }
}
