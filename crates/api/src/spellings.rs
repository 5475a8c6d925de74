//! People spell one label in several ways.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use indexmap::IndexMap;

/// Shorter names differ by one letter without being slips, as "sale" and "safe" do.
const SLIP_BYTES: RangeInclusive<usize> = 6..=64;

/// Spellings that differ only in their case, or in the space around them, are one label.
pub fn spelling_key(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Each label in its commonest spelling, in the order of first mention.
pub fn commonest_spellings<'a>(mentions: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut counts: IndexMap<String, IndexMap<&str, usize>> = IndexMap::new();
    for name in mentions {
        *counts.entry(spelling_key(name)).or_default().entry(name.trim()).or_default() += 1;
    }
    let commonest = |own: IndexMap<_, _>| own.into_iter().min_by_key(|(_, count)| Reverse(*count));
    counts.into_values().filter_map(commonest).map(|(name, _)| name).collect()
}

/// Whether one is the other with a letter wrong. Numbers and a last word of one letter tell
/// labels apart on purpose.
pub fn is_slip_of(name: &str, other: &str) -> bool {
    let is_coded = |it: &str| {
        it.contains(|sign: char| sign.is_numeric())
            || it.rsplit([' ', '_', '-']).next().is_some_and(|last| last.len() < 2)
    };
    let [name, other] = [name, other].map(spelling_key);
    SLIP_BYTES.contains(&other.len())
        && name.len().abs_diff(other.len()) <= 1
        && !is_coded(&name)
        && strsim::osa_distance(&name, &other) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_spelling_stands_and_a_slip_is_noticed() {
        let mentions = ["SALES", "tech", "Sales ", "Tech", "Sales"];
        assert_eq!(commonest_spellings(mentions), ["Sales", "tech"]);
        assert!(is_slip_of("Biling", "billing") && is_slip_of("shippnig", "Shipping"));
        assert!(!is_slip_of("level 2", "level 1") && !is_slip_of("team b", "team a"));
    }
}
