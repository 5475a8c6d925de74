//! What yes-no, classify, classify-tree and rate are asked with.

use std::sync::Arc;

use weirgate_document::{one_line, words_of_name};

use crate::Distribution;
use crate::learning::Teaching;

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    /// May be empty.
    pub description: String,
}

impl Label {
    /// What the models read: `name: description`, or one of them if the other adds nothing.
    pub fn phrase(&self) -> String {
        let name = words_of_name(&self.name);
        let description = one_line(&self.description);
        let description = description.trim_end_matches('.');
        // A name such as "A" or "17" is only an identifier.
        let is_meaningless = name.chars().filter(|c| c.is_alphabetic()).count() < 2;
        if description.is_empty() {
            name
        } else if is_meaningless || description.eq_ignore_ascii_case(&name) {
            description.to_owned()
        } else {
            format!("{name}: {description}")
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub label: Label,
    /// Empty for a leaf.
    pub children: Vec<Node>,
}

impl Node {
    /// The labels from the top down to each leaf, depth first.
    pub fn paths(nodes: &[Self]) -> Vec<Vec<&Label>> {
        let mut paths = Vec::new();
        for Self { label, children } in nodes {
            let below = if children.is_empty() { vec![Vec::new()] } else { Self::paths(children) };
            paths.extend(below.into_iter().map(|below| [vec![label], below].concat()));
        }
        paths
    }

    /// A vague branch is told by what is under it.
    pub(crate) fn label_with_children(&self) -> Label {
        /// The names are read whole on their own level.
        const PREVIEW_CHARACTERS: usize = 1_000;
        let names: Vec<&str> = self.children.iter().map(|it| it.label.name.as_str()).collect();
        let under = (!names.is_empty())
            .then(|| format!(" ({:.PREVIEW_CHARACTERS$})", one_line(&names.join(", "))));
        Label {
            name: self.label.name.clone(),
            description: self.label.description.clone() + &under.unwrap_or_default(),
        }
    }

    fn leaf_count(&self) -> usize {
        self.children.iter().map(Self::leaf_count).sum::<usize>().max(1)
    }

    /// From the leaves' probabilities, depth first. A branch's probability is the sum over its
    /// leaves, and the walk takes the likeliest at each level.
    pub(crate) fn walk(mut nodes: &[Self], leaves: &Distribution) -> Vec<Distribution> {
        let mut leaves = leaves.probabilities();
        let mut levels = Vec::new();
        while !nodes.is_empty() {
            let shares: Vec<&[f64]> =
                nodes.iter().filter_map(|node| leaves.split_off(..node.leaf_count())).collect();
            let distribution =
                Distribution::from_weights(shares.iter().map(|share| share.iter().sum()).collect());
            let winner = distribution.winner();
            levels.push(distribution);
            (nodes, leaves) = (&nodes[winner].children, shares[winner]);
        }
        levels
    }
}

/// One step of the walk: the siblings, and their probabilities given the steps before.
#[derive(Clone, Debug)]
pub struct Level<'tree> {
    pub nodes: &'tree [Node],
    pub distribution: Distribution,
}

impl<'tree> Level<'tree> {
    /// `walk` has a distribution for each level, from the top down its winners.
    pub(crate) fn along(mut nodes: &'tree [Node], walk: Vec<Distribution>) -> Vec<Self> {
        let level = |distribution: Distribution| {
            let below = &nodes.get(distribution.winner())?.children;
            Some(Self { nodes: std::mem::replace(&mut nodes, below), distribution })
        };
        walk.into_iter().map_while(level).collect()
    }
}

/// A field of a structured state, or one side of a transcript.
#[derive(Clone, Debug)]
pub struct StatePart {
    /// In lower-case words.
    pub name: String,
    /// Without the name. A list has an item a line.
    pub text: String,
    /// As it stands in the whole state. `None` for a side of a transcript.
    pub lines: Option<String>,
}

/// What counts as yes and as no. They refine the statement, which is always judged too.
#[derive(Clone, Default)]
pub struct Hints {
    pub when_true: Option<String>,
    pub when_false: Option<String>,
    /// Of the text, if it is a structured state.
    pub parts: Arc<[StatePart]>,
    /// Only for a single statement.
    pub teaching: Option<Teaching>,
}

/// What is known about a choice or a score beside its options.
#[derive(Clone, Default)]
pub struct Framing {
    pub instructions: Option<String>,
    /// Of the text, if it is a structured state.
    pub parts: Arc<[StatePart]>,
    /// Set if the text is a transcript.
    pub last_turn: Option<Arc<str>>,
    pub teaching: Option<Teaching>,
}

impl Framing {
    pub(crate) fn is_of_a_question(&self) -> bool {
        self.instructions.is_some() || !self.parts.is_empty() || self.last_turn.is_some()
    }
}
