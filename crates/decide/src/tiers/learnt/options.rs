//! The four tasks that take examples, each as a choice between options in a row.

use std::sync::Arc;

use weirgate_document::english::{as_statement, is_all_clear, is_catch_all, negated};
use weirgate_document::words_of_name;

use crate::Distribution;
use crate::profile::sections::Learning;
use crate::tasks::{Label, Node, Outcome, Task};

/// A task that takes examples, and the texts that it is about.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub task: Task<'a>,
    pub texts: &'a [Arc<str>],
}

impl<'a> Options<'a> {
    pub fn of(task: Task<'a>) -> Option<Self> {
        match task {
            Task::YesNo { texts, statements: [_], .. }
            | Task::Classify { texts, .. }
            | Task::ClassifyTree { texts, .. }
            | Task::Rate { texts, .. } => Some(Self { task, texts }),
            _ => None,
        }
    }

    fn labels(self) -> Vec<&'a Label> {
        match self.task {
            Task::Classify { labels, .. } => labels.iter().collect(),
            Task::ClassifyTree { tree, .. } => {
                Node::paths(tree).into_iter().filter_map(|mut path| path.pop()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Each option's own words.
    pub fn phrases(self) -> Vec<Arc<str>> {
        match self.task {
            Task::YesNo { statements, hints, .. } => {
                let yes = as_statement(&statements.concat());
                let sides = [(negated(&yes), &hints.when_false), (yes, &hints.when_true)];
                let phrase = |(side, hint): (String, &Option<String>)| {
                    format!("{side} {}", hint.as_deref().unwrap_or_default()).into()
                };
                sides.map(phrase).into()
            }
            Task::Rate { scale, .. } => scale.iter().map(|it| words_of_name(it).into()).collect(),
            _ => self.labels().into_iter().map(|label| label.phrase().into()).collect(),
        }
    }

    /// All that the caller said of the options.
    pub fn wording(self) -> Vec<&'a str> {
        let words = |label: &'a Label| [label.name.as_str(), &label.description];
        match self.task {
            Task::YesNo { statements, hints, .. } => {
                let hints = [&hints.when_true, &hints.when_false];
                let hints = hints.map(|hint| hint.as_deref().unwrap_or_default());
                statements.iter().map(String::as_str).chain(hints).chain(["yes-no"]).collect()
            }
            Task::Rate { scale, .. } => scale.iter().map(String::as_str).chain(["rate"]).collect(),
            Task::ClassifyTree { tree, .. } => {
                let path = |path: Vec<&'a Label>| path.into_iter().flat_map(words).chain([""]);
                Node::paths(tree).into_iter().flat_map(path).chain(["tree"]).collect()
            }
            _ => self.labels().into_iter().flat_map(words).chain(["classify"]).collect(),
        }
    }

    pub fn catch_all(self) -> Option<usize> {
        let labels = self.labels();
        // A text that is merely strange must not be called safe.
        let catches = |name| is_catch_all(name, labels.len()) && !is_all_clear(name);
        let mut found = (0..labels.len()).filter(|at| catches(&labels[*at].name));
        // A catch-all in each branch of a tree catches only that branch's texts.
        found.next().filter(|_| found.next().is_none())
    }

    /// Labels tend to be topics, which the encoders see well. Statements and levels do not.
    pub fn is_of_labels(self) -> bool {
        matches!(self.task, Task::Classify { .. } | Task::ClassifyTree { .. })
    }

    pub fn expected_scale(self, option_count: usize, profile: &Learning) -> f32 {
        let of_labels = profile.scale_per_log_label * (option_count as f32).ln();
        if self.is_of_labels() {
            of_labels.max(profile.quality_scale)
        } else {
            profile.quality_scale
        }
    }

    pub fn outcome(self, options: Distribution) -> Outcome {
        match self.task {
            Task::YesNo { .. } => Outcome::YesNo(options.probabilities()[1]),
            Task::ClassifyTree { tree, .. } => Outcome::Walk(Node::walk(tree, &options)),
            _ => Outcome::Choice(options),
        }
    }
}
