//! How the examples fared when each was left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

const MAX_CONFUSIONS: usize = 20;
const MAX_SUSPECTS: usize = 50;
const SUSPECT_PROBABILITY: f64 = 0.8;

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// `None` if no label has two examples.
    pub accuracy: Option<f64>,
    /// The commonest first.
    pub confusions: Vec<Confusion>,
    /// The examples that look mislabelled, the surest first.
    pub suspects: Vec<Suspect>,
    pub threshold: Option<Threshold>,
}

#[derive(Clone, Debug)]
pub struct Confusion {
    pub label: usize,
    pub taken_for: usize,
    pub count: usize,
}

#[derive(Clone, Debug)]
pub struct Suspect {
    pub example: usize,
    pub suggested: usize,
    pub probability: f64,
}

/// The lowest probability from which answers are right often enough, and the share that reach it.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    pub probability: f64,
    pub coverage: f64,
}

/// What an example was taken for, without itself.
pub struct Judged {
    pub example: usize,
    pub label: usize,
    pub taken_for: usize,
    pub probability: f64,
}

impl Threshold {
    pub const PRECISION: f64 = 0.95;

    /// From each answer's probability, and whether it was right.
    pub fn for_precision(precision: f64, mut answers: Vec<(f64, bool)>) -> Option<Self> {
        answers.sort_by(|left, right| right.0.total_cmp(&left.0));
        let (mut count, mut right, mut lowest) = (0, 0, None);
        for equals in answers.chunk_by(|left, right| left.0 == right.0) {
            count += equals.len();
            right += equals.iter().filter(|(_, is_right)| *is_right).count();
            if right as f64 >= precision * count as f64 {
                let coverage = count as f64 / answers.len() as f64;
                lowest = Some(Self { probability: equals[0].0, coverage });
            }
        }
        lowest
    }
}

impl Assessment {
    pub(super) fn of(all: &[Judged]) -> Self {
        let wrong: Vec<&Judged> = all.iter().filter(|it| it.taken_for != it.label).collect();
        let mut counts = BTreeMap::new();
        wrong.iter().for_each(|it| *counts.entry((it.label, it.taken_for)).or_default() += 1);
        let confusion = |((label, taken_for), count)| Confusion { label, taken_for, count };
        let mut confusions: Vec<Confusion> = counts.into_iter().map(confusion).collect();
        confusions.sort_by_key(|confusion| Reverse(confusion.count));
        confusions.truncate(MAX_CONFUSIONS);

        let suspect = |&&Judged { example, taken_for, probability, .. }: &&Judged| {
            let suspect = Suspect { example, suggested: taken_for, probability };
            (probability >= SUSPECT_PROBABILITY).then_some(suspect)
        };
        let mut suspects: Vec<Suspect> = wrong.iter().filter_map(suspect).collect();
        suspects.sort_by(|left, right| right.probability.total_cmp(&left.probability));
        suspects.truncate(MAX_SUSPECTS);

        let answers = all.iter().map(|it| (it.probability, it.taken_for == it.label)).collect();
        Self {
            accuracy: (!all.is_empty()).then(|| 1.0 - wrong.len() as f64 / all.len() as f64),
            confusions,
            suspects,
            threshold: Threshold::for_precision(Threshold::PRECISION, answers),
        }
    }
}
