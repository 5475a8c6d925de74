//! Which networks read which of a task's texts.

use std::slice::from_ref;
use std::sync::Arc;

use super::primitives::Primitives;
use crate::languages::is_english;
use crate::tasks::Task;

/// The texts whose language chooses the networks. A document's fields are matched by the English
/// ones in any language, after its keys have been put into English.
pub fn texts_of(task: Task<'_>) -> &[Arc<str>] {
    match task {
        Task::YesNo { texts, .. }
        | Task::Classify { texts, .. }
        | Task::ClassifyTree { texts, .. }
        | Task::Rate { texts, .. } => texts,
        Task::Answer { text, .. } | Task::Entities { text, .. } => from_ref(text),
        Task::Extract { .. } | Task::Verify { .. } => &[],
    }
}

/// The task in parts, in order, each with the primitives for its texts. Without the multilingual
/// models the English ones read everything, and are unsure of what they cannot read.
pub async fn by_language<'a, 'task>(
    english: Primitives<'a>,
    task: Task<'task>,
) -> Vec<(Primitives<'a>, Task<'task>)> {
    let Some(lexicon) = english.networks.lexicon() else { return vec![(english, task)] };
    let mut texts = texts_of(task);
    let mut are_english = Vec::new();
    for text in texts {
        are_english.push(is_english(text, &lexicon, &english.profile.languages.detection));
        english.turns.pause().await;
    }
    let multilingual =
        if are_english.contains(&false) { english.multilingual(lexicon).await } else { None };
    let Some(multilingual) = multilingual else { return vec![(english, task)] };
    let part = |run: &[bool]| {
        let primitives = if run[0] { &english } else { &multilingual };
        Some((primitives.clone(), task.about(texts.split_off(..run.len())?)))
    };
    are_english.chunk_by(PartialEq::eq).filter_map(part).collect()
}
