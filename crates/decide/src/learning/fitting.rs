//! Fits the heads, and calibrates them by leaving examples out.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use weirgate_nn::Solution;
use weirgate_slots::{SlotError, Turns};

use super::assessment::{Assessment, Judged};
use super::bench::{Bench, DAMAGED, PART_ROWS, Row};
use super::embedding::{Embedding, Kernel, Sight};
use super::honesty::Honesty;
use super::learnt::{Head, Learnt};
use super::weighing::{Prior, Trial, likeliest_weights};
use super::{Example, text_key};
use crate::Distribution;
use crate::profile::sections::Learning;

/// All examples shape a head, but a text is compared with at most this many.
const MAX_LANDMARKS: usize = 1_536;
/// Added to a label's count, since the counts of a few examples say nothing of real texts.
const ASSUMED_EXAMPLES: f32 = 10.0;

pub struct Lesson<'a> {
    /// Each label's own words count as one more example of it.
    pub names: Vec<Embedding>,
    pub examples: &'a [Example],
    pub embeddings: &'a [Embedding],
    pub catch_all: Option<usize>,
    /// What a score is worth in log-odds, before any example has shown it.
    pub expected_scale: f32,
}

pub struct Fit {
    pub learnt: Learnt,
    pub assessment: Assessment,
    /// The examples of each label.
    pub counts: Vec<usize>,
    /// Examples' indexes, each label in turn.
    pub spread: Vec<usize>,
    /// The better head's logits for some of the examples, each left out.
    pub left_out: HashMap<usize, Vec<f32>>,
}

/// One row for each distinct text, with its last label. Their order is as good as random, and owes
/// nothing to the caller's.
async fn distinct_rows(turns: &Turns<'_>, lesson: &Lesson<'_>) -> Vec<Row> {
    let mut rows = Vec::with_capacity(lesson.examples.len());
    for (at, (example, embedding)) in lesson.examples.iter().zip(lesson.embeddings).enumerate() {
        let (key, embedding) = (text_key(&example.text), embedding.clone());
        rows.push(Row { example: Some(at), key, label: example.label, embedding });
        turns.pause().await;
    }
    rows.sort_by_key(|row| (row.key, std::cmp::Reverse(row.example)));
    rows.dedup_by_key(|row| row.key);
    rows
}

/// Each label's first example, the names, each label's second example, and so on.
fn in_turns(examples: &[Row], names: &[Embedding]) -> Vec<Row> {
    let mut seen = vec![0; names.len()];
    let mut rounds: Vec<(usize, Row)> = Vec::new();
    for row in examples {
        rounds.push((2 * seen[row.label], row.clone()));
        seen[row.label] += 1;
    }
    for (label, name) in names.iter().enumerate() {
        rounds.push((1, Row { example: None, key: 0, label, embedding: name.clone() }));
    }
    rounds.sort_by_key(|(round, _)| *round);
    rounds.into_iter().map(|(_, row)| row).collect()
}

/// Examples that lie close together make a text strange sooner than those that are far apart.
fn familiar_nearness(landmarks: &[Sight], rows: &[Row], profile: &Learning) -> [f32; 2] {
    let nearness =
        |at: usize| landmarks[at].nearness(landmarks[..at].iter().chain(&landmarks[at + 1..]));
    let examples = (0..landmarks.len()).into_par_iter().filter(|at| rows[*at].example.is_some());
    let mut all: Vec<f32> = examples.map(nearness).collect();
    all.sort_by(f32::total_cmp);
    let [least, most] = profile.usual_nearness;
    let low = all.get(all.len() / 10).map_or(least, |low| low.clamp(least, most));
    profile.strange_shares_of_nearness.map(|share| share * low)
}

/// Calibrates a solution on the scores of `tested`, each left out.
async fn head(
    bench: &Bench<'_>,
    solution: &Arc<Solution>,
    (tested, scores): (&[Row], &[Vec<f32>]),
    (lesson, counts): (&Lesson<'_>, &[usize]),
    profile: Learning,
) -> Result<Head, SlotError> {
    let usual = counts.iter().sum::<usize>() as f32 / counts.len() as f32;
    let commonness = |count: &usize| match count {
        0 => 0.0,
        _ => ((*count as f32 + ASSUMED_EXAMPLES) / (usual + ASSUMED_EXAMPLES)).ln(),
    };
    let commonness: Vec<f32> = counts.iter().map(commonness).collect();
    let trial = |(row, scores): (&Row, &Vec<f32>)| Trial {
        evidence: vec![scores.clone(), commonness.clone()],
        label: row.label,
    };
    let trials: Vec<Trial> = tested.iter().zip(scores).map(trial).collect();
    let priors = [
        Prior::positive(
            lesson.expected_scale,
            profile.scale_deviation_share * lesson.expected_scale,
        ),
        Prior::positive(0.0, profile.bias_deviation),
    ];
    let solution = Arc::clone(solution);
    let weigh = move || Ok((likeliest_weights(&trials, &priors), solution.discriminant()));
    let (weights, discriminant) = bench.run(tested.len(), weigh).await?;

    // With too few tests to tell, the examples still count for something.
    let scale = weights[0].max(profile.least_scale);
    let offset = |label: usize| match counts[label] {
        0 if lesson.catch_all != Some(label) => scale * profile.untaught_score,
        _ => weights[1] * commonness[label],
    };
    let offsets = (0..counts.len()).map(offset).collect();
    Ok(Head { kernel: bench.kernel, discriminant, scale, offsets })
}

pub async fn fit(
    turns: &Turns<'_>,
    lesson: &Lesson<'_>,
    profile: Learning,
) -> Result<Fit, SlotError> {
    let examples = distinct_rows(turns, lesson).await;
    let mut counts = vec![0; lesson.names.len()];
    examples.iter().for_each(|row| counts[row.label] += 1);
    let rows = in_turns(&examples, &lesson.names);
    let first = rows[..rows.len().min(MAX_LANDMARKS)].to_vec();
    let choose = move || {
        let sights: Option<Arc<[Sight]>> = first.iter().map(|row| row.embedding.sight()).collect();
        let sights = sights.ok_or(DAMAGED)?;
        Ok((familiar_nearness(&sights, &first, &profile), sights))
    };
    let (familiar_nearness, landmarks) = turns.run(1, choose).await?;

    // A label's only example would be tested against its name alone, and its rivals against more.
    let tested: Vec<Row> = examples.iter().filter(|row| counts[row.label] > 1).cloned().collect();
    let sample = &tested[..tested.len().min(PART_ROWS)];
    let fit_head = async |kernel: Kernel| {
        let bench = Bench { turns, landmarks: Arc::clone(&landmarks), kernel };
        let solution = bench.solve(&rows, counts.len(), profile.shrinkage).await?;
        let scores = bench.left_out(&solution, sample).await?;
        let head = head(&bench, &solution, (sample, &scores), (lesson, &counts), profile).await?;
        Ok::<_, SlotError>(Fitted { bench, solution, head, scores })
    };
    let [fast, both] = Kernel::both(&profile);
    let (fast, both) = (fit_head(fast).await?, fit_head(both).await?);

    let (assessment, honesty) = assess(&tested, &fast, &both, &profile).await?;
    let logits = both.scores.iter().map(|scores| both.head.logits(scores));
    let left_out = sample.iter().filter_map(|row| row.example).zip(logits).collect();
    let learnt = Learnt {
        landmarks: landmarks.to_vec(),
        are_examples: rows[..landmarks.len()].iter().map(|row| row.example.is_some()).collect(),
        heads: [fast.head, both.head],
        familiar_nearness,
        honesty,
        catch_all: lesson.catch_all,
        known: examples.iter().map(|row| (row.key, row.label)).collect(),
        blend: None,
    };
    let spread = rows.iter().filter_map(|row| row.example).collect();
    Ok(Fit { learnt, assessment, counts, spread, left_out })
}

struct Fitted<'a> {
    bench: Bench<'a>,
    solution: Arc<Solution>,
    head: Head,
    /// Of the first part of the tested examples.
    scores: Vec<Vec<f32>>,
}

impl Fitted<'_> {
    async fn left_out(&self, part: usize, rows: &[Row]) -> Result<Vec<Distribution>, SlotError> {
        let scores = match part {
            0 => &self.scores,
            _ => &self.bench.left_out(&self.solution, rows).await?,
        };
        Ok(scores.iter().map(|it| Distribution::from_logits(&self.head.logits(it))).collect())
    }
}

/// Each example goes the way of a text: to the second head only if the first is unsure.
async fn assess(
    tested: &[Row],
    fast: &Fitted<'_>,
    both: &Fitted<'_>,
    profile: &Learning,
) -> Result<(Assessment, Honesty), SlotError> {
    let mut all = Vec::with_capacity(tested.len());
    let mut honesty = Honesty::fit([].into_iter(), profile.honesty_deviation);
    for (part, rows) in tested.chunks(PART_ROWS).enumerate() {
        let better = |(fast, both): (Distribution, Distribution)| {
            if fast.winning_probability() >= profile.sure_probability { fast } else { both }
        };
        let answers = fast.left_out(part, rows).await?.into_iter();
        let answers: Vec<_> = answers.zip(both.left_out(part, rows).await?).map(better).collect();
        if part == 0 {
            let stated = |(row, answer): (&Row, &Distribution)| {
                (answer.winning_probability(), answer.winner() == row.label)
            };
            honesty =
                Honesty::fit(rows.iter().zip(&answers).map(stated), profile.honesty_deviation);
        }
        for (row, answer) in rows.iter().zip(answers) {
            let (label, answer) = (row.label, honesty.corrected(&answer));
            let (taken_for, probability) = (answer.winner(), answer.winning_probability());
            all.extend(row.example.map(|example| Judged {
                example,
                label,
                taken_for,
                probability,
            }));
        }
    }
    Ok((Assessment::of(&all), honesty))
}
