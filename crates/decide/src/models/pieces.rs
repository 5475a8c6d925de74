//! Cutting a model's input to its capacity, and its work into passes.

const PASS_TOKENS: usize = 1_024;

/// All of `ids`, in pieces of about one length and at most `room`. There is one at least.
pub(crate) fn even_pieces(ids: &[u32], room: usize) -> impl ExactSizeIterator<Item = &[u32]> {
    let count = ids.len().div_ceil(room.max(1)).max(1);
    (0..count).map(move |index| &ids[ids.len() * index / count..ids.len() * (index + 1) / count])
}

/// A pass takes memory for each of its tokens, so many pieces take several.
pub(crate) fn passes<Item>(
    items: &[Item],
    tokens_of: impl Fn(&Item) -> usize,
) -> impl Iterator<Item = &[Item]> {
    let mut tokens = 0;
    items.chunk_by(move |last, _| {
        tokens = if tokens < PASS_TOKENS { tokens + tokens_of(last) } else { tokens_of(last) };
        tokens < PASS_TOKENS
    })
}

pub(crate) fn mean_of_next(values: &mut impl Iterator<Item = f32>, count: usize) -> f32 {
    values.take(count).sum::<f32>() / count as f32
}
