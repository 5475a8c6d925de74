//! The models' view of parts of a state.

use super::super::primitives::{Primitives, similarity};
use super::state::Part;
use crate::{DecideError, Encoder};

/// A longer claim is judged in this many runs of sentences.
const MAX_CLAIMS: usize = 24;

pub async fn likeness(
    primitives: &Primitives<'_>,
    left: &str,
    right: &str,
) -> Result<f32, DecideError> {
    let both = primitives.embed(Encoder::Precise, vec![left.into(), right.into()]).await?;
    Ok(similarity(&both[0], &both[1]))
}

pub fn joined<'a>(parts: impl IntoIterator<Item = &'a Part>) -> String {
    parts.into_iter().map(|part| &*part.text).collect::<Vec<_>>().join("\n")
}

pub fn in_runs(items: Vec<String>) -> Vec<String> {
    items.chunks(items.len().div_ceil(MAX_CLAIMS).max(1)).map(|run| run.join(" ")).collect()
}
