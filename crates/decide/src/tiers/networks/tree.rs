//! Which leaf of a tree fits a text?
//!
//! All leaves compete at once, since a vague branch name often hides the one leaf that fits.

use std::collections::HashMap;
use std::sync::Arc;

use weirgate_document::english::is_catch_all;
use weirgate_document::words_of_name;

use super::classify::{Contest, compete};
use super::primitives::Primitives;
use crate::{DecideError, Distribution, Node};

/// For each text, the probability of each leaf, depth first.
pub async fn leaves(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    tree: &[Node],
) -> Result<Vec<Distribution>, DecideError> {
    let mut name_counts = HashMap::new();
    count_leaf_names(tree, &mut name_counts);
    let mut contest = Contest::new(primitives.profile);
    gather(tree, &mut Vec::new(), &name_counts, &mut contest);
    compete(primitives, texts, &contest).await
}

fn count_leaf_names<'tree>(nodes: &'tree [Node], counts: &mut HashMap<&'tree str, usize>) {
    for node in nodes {
        if node.children.is_empty() {
            *counts.entry(&node.label.name).or_default() += 1;
        }
        count_leaf_names(&node.children, counts);
    }
}

/// Adds the leaves below `nodes` to the contest, depth first.
fn gather<'tree>(
    nodes: &'tree [Node],
    path: &mut Vec<(usize, &'tree str)>,
    name_counts: &HashMap<&str, usize>,
    contest: &mut Contest<'tree>,
) {
    for Node { label, children } in nodes {
        if children.is_empty() {
            // "other" or a name that several branches share means nothing without its branch.
            let needs_path =
                name_counts[label.name.as_str()] > 1 || is_catch_all(&label.name, nodes.len());
            let names = path.iter().filter(|_| needs_path).map(|(_, name)| words_of_name(name));
            let phrase = names.chain([label.phrase()]).collect::<Vec<_>>().join(", ");
            let ancestors = path.iter().map(|(index, _)| *index).collect();
            contest.enter(label, phrase, ancestors, name_counts.len());
        } else {
            path.push((contest.branches.len(), &label.name));
            contest.branches.push(label.phrase().into());
            gather(children, path, name_counts, contest);
            path.pop();
        }
    }
}
