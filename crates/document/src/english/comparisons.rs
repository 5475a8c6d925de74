//! The words that make a bound of an amount.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::has_phrase;

/// The words before an amount, and those after it, for each way in which a value may lie.
const BOUNDS: [(&[Ordering], &str, &str); 4] = [
    (
        &[Less, Equal],
        "up to|at most|within|maximum of|max|maximum|limit of|limit is|cap of|capped at|\
         limited to|<=|≤",
        "or less|or fewer|or under|or below|or lower|or younger|at most",
    ),
    (
        &[Greater, Equal],
        "at least|minimum of|minimum|min|>=|≥",
        "or more|or over|or above|or higher|or older|and over|and above|at least",
    ),
    (
        &[Greater],
        "more than|over|above|greater than|higher than|larger than|bigger than|longer than|\
         older than|heavier than|faster than|exceed|exceeds|exceeding|in excess of|beyond|>",
        "",
    ),
    (
        &[Less],
        "less than|fewer than|under|below|lower than|smaller than|shorter than|younger than|\
         lighter than|cheaper than|slower than|<",
        "",
    ),
];

pub struct Comparison {
    /// How a value that meets it compares with the amount.
    pub orders: Vec<Ordering>,
    /// Of its words before the amount, and after it.
    pub bytes: [usize; 2],
}

fn ending(before: &str, phrases: &str) -> Option<usize> {
    let bytes = |phrase: &str| {
        let (rest, end) = before
            .trim_end()
            .split_at_checked(before.trim_end().len().checked_sub(phrase.len())?)?;
        let is_whole = end.eq_ignore_ascii_case(phrase) && !rest.ends_with(char::is_alphanumeric);
        is_whole.then_some(before.len() - rest.len())
    };
    phrases.split('|').filter_map(bytes).max()
}

/// From the words on either side of an amount.
pub fn comparison(before: &str, after: &str) -> Option<Comparison> {
    BOUNDS.iter().find_map(|(orders, leading, trailing)| {
        let follows = |phrase: &&str| {
            let rest = after.trim_start().strip_prefix(*phrase);
            !phrase.is_empty() && rest.is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        };
        if let Some(phrase) = trailing.split('|').find(follows) {
            let bytes = after.len() - after.trim_start().len() + phrase.len();
            return Some(Comparison { orders: orders.to_vec(), bytes: [0, bytes] });
        }
        let bytes = ending(before, leading)?;
        let denial = ending(&before[..before.len() - bytes], "no|not|not be|never");
        let meets = |order: &Ordering| orders.contains(order) == denial.is_none();
        let orders = [Less, Equal, Greater].into_iter().filter(meets).collect();
        Some(Comparison { orders, bytes: [bytes + denial.unwrap_or(0), 0] })
    })
}

/// Whether a rule is about what lies past its limit, as "Sums over $5 need a witness" is.
pub fn restricts(sentence_without_bound: &str) -> bool {
    let words = "not|never|no|cannot|need|needs|require|requires|prohibited|forbidden|rejected|\
        refused|blocked|denied|escalated|escalate|approved by";
    has_phrase(sentence_without_bound, words)
}

/// Whether a question needs values to be compared or counted.
pub fn compares(question: &str) -> bool {
    let words = "than|exceed|exceeds|at least|at most|earlier|later|largest|smallest|highest|\
        lowest|cheapest|most expensive|how many|sum|average|overdue|expired|deadline|in the list|\
        one of";
    question.contains(char::is_numeric) || has_phrase(question, words)
}
