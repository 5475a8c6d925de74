//! How like a text each of some labels is, by the precise encoder.

use std::sync::Arc;

use super::primitives::{Primitives, similarity};
use crate::languages::matter;
use crate::{DecideError, Encoder};

/// A description with more is prose, and no list of what its label covers.
const MAX_PARTS: usize = 10;
const PART_ENDS: [char; 6] = [':', ',', ';', '：', '，', '、'];

/// A label's name, and each thing that its description lists.
fn parts(phrase: &Arc<str>) -> Vec<Arc<str>> {
    let listed = phrase.split(PART_ENDS).flat_map(|it| it.split(" or "));
    let listed = listed.flat_map(|it| it.split(" and ")).map(str::trim);
    let parts: Vec<Arc<str>> = listed.filter(|it| !it.is_empty()).map(Arc::from).collect();
    if (1..=MAX_PARTS).contains(&parts.len()) { parts } else { vec![Arc::clone(phrase)] }
}

/// The multilingual encoder knows paraphrases, and no topics. So it is shown a record without its
/// keys, and a label also in parts, of which the closest counts.
pub async fn similarities(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    phrases: &[Arc<str>],
) -> Result<Vec<f32>, DecideError> {
    let vectors = primitives.embed_cached(Encoder::Precise, phrases).await?;
    let read =
        if primitives.is_english() { Arc::clone(text) } else { matter(text).join("\n").into() };
    let text = primitives.embed(Encoder::Precise, vec![read]).await?.remove(0);
    let wholes: Vec<f32> = vectors.iter().map(|vector| similarity(vector, &text)).collect();
    if primitives.is_english() {
        return Ok(wholes);
    }
    let parts: Vec<_> = phrases.iter().map(parts).collect();
    let mut vectors = primitives.embed_cached(Encoder::Precise, &parts.concat()).await?.into_iter();
    let share = primitives.profile.languages.closest_part_share;
    let with_closest = |(whole, parts): (f32, &Vec<Arc<str>>)| {
        let each = vectors.by_ref().take(parts.len()).map(|vector| similarity(&vector, &text));
        whole + share * (each.fold(-1.0, f32::max) - whole)
    };
    Ok(wholes.into_iter().zip(&parts).map(with_closest).collect())
}
