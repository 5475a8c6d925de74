//! How each candidate stands among the others: how often, how early, how large, and inside which.

use std::collections::HashMap;
use std::ops::Range;

use super::candidate::Candidate;

/// A marked value of a few words is one thing, of which a part is seldom wanted.
const MAX_UNIT_BYTES: usize = 30;
/// So many of the spans that start before a candidate are asked whether they hold it.
const HOLDERS_TRIED: usize = 8;

/// Whether one of `holders`, which are in order, is longer than `range` and holds it.
fn is_held(holders: &[Range<usize>], range: &Range<usize>) -> bool {
    let started = &holders[..holders.partition_point(|holder| holder.start <= range.start)];
    started.iter().rev().take(HOLDERS_TRIED).any(|it| it.end >= range.end && it != range)
}

/// `candidates` are in order, and have their numbers.
pub fn count_repeats(candidates: &mut [Candidate], text: &str) {
    let (mut counts, mut ordinals) = (HashMap::<String, usize>::new(), HashMap::new());
    let value = |candidate: &Candidate| {
        let written = || text[candidate.range.clone()].to_owned();
        candidate.number.map_or_else(written, |number| number.to_string())
    };
    let slot = |candidate: &Candidate| candidate.kind.map(|kind| kind as usize);
    for candidate in candidates.iter_mut() {
        *counts.entry(value(candidate)).or_default() += 1;
        let ordinal = ordinals.entry(slot(candidate)).or_insert(0);
        (candidate.ordinal, *ordinal) = (*ordinal, *ordinal + 1);
    }
    let largest = (candidates.iter())
        .filter_map(|candidate| Some((counts[&value(candidate)] > 1, candidate.amount(text)?)))
        .max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
        .map(|(_, amount)| amount);
    let ranges = |is_so: &dyn Fn(&Candidate) -> bool| -> Vec<Range<usize>> {
        candidates.iter().filter(|it| is_so(it)).map(|it| it.range.clone()).collect()
    };
    let units = ranges(&|it| {
        it.kind.is_some() || (!it.explicit_keys.is_empty() && it.range.len() < MAX_UNIT_BYTES)
    });
    let is_one_line = |it: &Candidate| !text[it.range.clone()].contains('\n');
    let names = ranges(&|it| (it.heading.is_some() || it.has_legal_form) && is_one_line(it));
    for candidate in candidates {
        candidate.is_part = is_held(&units, &candidate.range);
        candidate.is_cut_name = is_held(&names, &candidate.range);
        candidate.repeats = counts[&value(candidate)];
        candidate.is_only_of_kind = candidate.kind.is_some() && ordinals[&slot(candidate)] == 1;
        candidate.is_largest = largest.is_some() && candidate.amount(text) == largest;
    }
}
