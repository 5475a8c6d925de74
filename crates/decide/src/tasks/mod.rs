//! What can be asked and what is answered, whichever tier decides.

mod choices;
pub mod schema;
mod spans;
pub mod verification;
mod wording;

use std::slice::from_ref;
use std::sync::Arc;

pub use self::choices::{Framing, Hints, Label, Level, Node, StatePart};
pub use self::schema::{Evidence, Extraction, Field, Shape, number_value, words_of_member};
pub use self::spans::{Answer, Entity};
pub use self::verification::Verification;
pub use self::wording::{Wording, with_distinct_keys};
use crate::Distribution;
use crate::learning::Teaching;

/// One or several questions of one capability.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    /// Each statement of the first text, then each of the second.
    YesNo {
        texts: &'a [Arc<str>],
        statements: &'a [String],
        hints: &'a Hints,
    },
    Classify {
        texts: &'a [Arc<str>],
        labels: &'a [Label],
        framing: &'a Framing,
    },
    ClassifyTree {
        texts: &'a [Arc<str>],
        tree: &'a [Node],
        framing: &'a Framing,
    },
    Rate {
        texts: &'a [Arc<str>],
        scale: &'a [String],
        framing: &'a Framing,
    },
    Answer {
        text: &'a Arc<str>,
        questions: &'a [String],
    },
    Entities {
        text: &'a Arc<str>,
        types: &'a [Label],
    },
    Extract {
        text: &'a Arc<str>,
        fields: &'a [Field],
    },
    Verify {
        text: &'a Arc<str>,
        field: &'a Label,
        value: &'a str,
    },
}

impl<'a> Task<'a> {
    pub fn teaching(self) -> Option<&'a Teaching> {
        match self {
            Self::YesNo { hints, .. } => hints.teaching.as_ref(),
            Self::Classify { framing, .. }
            | Self::ClassifyTree { framing, .. }
            | Self::Rate { framing, .. } => framing.teaching.as_ref(),
            _ => None,
        }
    }

    /// The first text, if it is a task that weighs options.
    pub fn judged_text(self) -> Option<&'a Arc<str>> {
        match self {
            Self::YesNo { texts, .. }
            | Self::Classify { texts, .. }
            | Self::ClassifyTree { texts, .. }
            | Self::Rate { texts, .. } => texts.first(),
            _ => None,
        }
    }

    /// The same question about other texts, if it is one that takes several.
    pub(crate) fn about(mut self, some: &'a [Arc<str>]) -> Self {
        if let Self::YesNo { texts, .. }
        | Self::Classify { texts, .. }
        | Self::ClassifyTree { texts, .. }
        | Self::Rate { texts, .. } = &mut self
        {
            *texts = some;
        }
        self
    }

    pub fn question_count(self) -> usize {
        match self {
            Self::YesNo { texts, statements, .. } => texts.len() * statements.len(),
            Self::Classify { texts, .. }
            | Self::ClassifyTree { texts, .. }
            | Self::Rate { texts, .. } => texts.len(),
            Self::Answer { questions, .. } => questions.len(),
            Self::Entities { .. } | Self::Extract { .. } | Self::Verify { .. } => 1,
        }
    }

    /// The task of just one of its questions.
    pub fn only(mut self, index: usize) -> Self {
        match &mut self {
            Self::YesNo { texts, statements, .. } => {
                *texts = from_ref(&texts[index / statements.len()]);
                *statements = from_ref(&statements[index % statements.len()]);
            }
            Self::Classify { texts, .. }
            | Self::ClassifyTree { texts, .. }
            | Self::Rate { texts, .. } => *texts = from_ref(&texts[index]),
            Self::Answer { questions, .. } => *questions = from_ref(&questions[index]),
            Self::Entities { .. } | Self::Extract { .. } | Self::Verify { .. } => {}
        }
        self
    }
}

/// A task, with its caller's own words if it is one question of a questionnaire.
#[derive(Clone, Copy)]
pub struct Posed<'a> {
    pub task: Task<'a>,
    pub wording: Option<&'a Wording>,
}

impl<'a> From<Task<'a>> for Posed<'a> {
    fn from(task: Task<'a>) -> Self {
        Self { task, wording: None }
    }
}

/// The answer to one question.
#[derive(Debug)]
pub enum Outcome {
    /// The probability of yes.
    YesNo(f64),
    /// Over labels, or over a scale's levels.
    Choice(Distribution),
    /// Over the siblings at each level of a tree, from the top down the winners.
    Walk(Vec<Distribution>),
    /// `None` if the text does not say.
    Answer(Option<Answer>),
    Entities(Vec<Entity>),
    Extraction(Extraction),
    Verification(Verification),
}

#[derive(Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    /// From 0 to 1.
    pub confidence: f64,
}

/// With the confidence that the outcome's own probabilities give.
impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        let of_yes = |yes: f64| Distribution::of_yes(yes).confidence();
        let confidence = match &outcome {
            Outcome::YesNo(yes) => of_yes(*yes),
            Outcome::Choice(options) => options.confidence(),
            Outcome::Walk(levels) => levels.iter().map(Distribution::confidence).product(),
            Outcome::Answer(answer) => answer.as_ref().map_or(0.0, |answer| answer.probability),
            Outcome::Entities(found) => found.iter().map(|it| it.probability).fold(1.0, f64::min),
            Outcome::Extraction(filled) => {
                filled.evidence.iter().map(|field| field.probability).fold(1.0, f64::min)
            }
            Outcome::Verification(read) if read.found.is_empty() => 0.0,
            Outcome::Verification(read) => of_yes(read.probability),
        };
        Self { outcome, confidence }
    }
}
