//! What arithmetic says of a document's amounts, whatever their labels say.

use std::collections::{HashMap, HashSet};

/// A total is sought as the sum of at most so many amounts before it.
const MAX_ADDENDS: usize = 8;
/// Larger amounts are not exact in cents.
const MAX_AMOUNT: f64 = 1e13;
/// A till rounds by no more than this.
const MAX_ROUNDING_CENTS: i64 = 5;
/// A tax is less than one part in so many of what it is charged on.
const LEAST_BASE_PER_TAX: i64 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Role {
    /// Other amounts come to it.
    pub is_sum: bool,
    /// Something much smaller is added to it, as to a subtotal.
    pub is_base: bool,
    /// It is added to such a base, as a tax is.
    pub is_extra: bool,
    /// What part of that base it is.
    pub share_percent: f64,
    /// It is what was handed over, less the change.
    pub is_settled: bool,
    /// It is what was handed over.
    pub is_tendered: bool,
    /// It is rounded to a later amount.
    pub is_unrounded: bool,
}

/// The role of each amount, by its size.
#[derive(Default)]
pub struct Sums(HashMap<i64, Role>);

fn cents(amount: f64) -> Option<i64> {
    (amount.abs() < MAX_AMOUNT).then(|| (amount.abs() * 100.0).round() as i64)
}

impl Sums {
    /// `amounts` are in the document's order. Signs are ignored, since few documents agree on them.
    pub fn of(amounts: impl Iterator<Item = f64>) -> Self {
        let mut amounts: Vec<i64> = amounts.filter_map(cents).filter(|cents| *cents > 0).collect();
        let mut sums = Self::default();
        (0..amounts.len()).for_each(|at| sums.add_run(&amounts[..at], amounts[at]));
        amounts.dedup();
        let all: HashSet<i64> = amounts.iter().copied().collect();
        let mut seen = HashSet::new();
        for pair in amounts.windows(2) {
            let (first, second) = (pair[0], pair[1]);
            // People hand over round sums, and neither these nor the change were printed before.
            let is_new = !seen.contains(&first) && !seen.contains(&second);
            if is_new && first % 10 == 0 && seen.contains(&(first - second)) {
                sums.role(first - second).is_settled = true;
                sums.role(first).is_tendered = true;
            } else if all.contains(&(first + second)) {
                sums.add_parts(first, &[second], first + second);
            }
            seen.insert(first);
        }
        for run in amounts.windows(3) {
            if run[1] <= MAX_ROUNDING_CENTS && run[0].abs_diff(run[2]) == run[1].unsigned_abs() {
                sums.role(run[0]).is_unrounded = true;
                sums.role(run[2]).is_sum = true;
            }
        }
        sums
    }

    fn role(&mut self, cents: i64) -> &mut Role {
        self.0.entry(cents).or_default()
    }

    /// Notes whether the last few of `before` come to `total`, one of them perhaps taken off.
    fn add_run(&mut self, before: &[i64], total: i64) {
        for count in 2..=before.len().min(MAX_ADDENDS) {
            let run = &before[before.len() - count..];
            let excess = run.iter().sum::<i64>() - total;
            let has_deduction = count > 2 && run[1..].iter().any(|part| 2 * part == excess);
            let is_rounded = count > 2
                && total % MAX_ROUNDING_CENTS == 0
                && 2 * excess.abs() < MAX_ROUNDING_CENTS;
            if (excess == 0 || has_deduction || is_rounded) && !run.contains(&total) {
                return self.add_parts(run[0], &run[1..], total);
            }
        }
    }

    fn add_parts(&mut self, first: i64, others: &[i64], total: i64) {
        self.role(total).is_sum = true;
        if others.iter().all(|other| LEAST_BASE_PER_TAX * other < first) {
            self.role(first).is_base = true;
            for other in others {
                let role = self.role(*other);
                (role.is_extra, role.share_percent) = (true, 100.0 * *other as f64 / first as f64);
            }
        }
    }

    pub fn role_of(&self, amount: f64) -> Role {
        cents(amount).and_then(|cents| self.0.get(&cents)).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_adds_up_without_its_labels() {
        let sums = Sums::of([12.0, 19.5, 31.5, 2.52, 34.02, 0.02, 34.0, 50.0, 16.0].into_iter());
        assert!(sums.role_of(31.5).is_sum && sums.role_of(31.5).is_base);
        assert!(sums.role_of(2.52).is_extra && sums.role_of(2.52).share_percent == 8.0);
        assert!(sums.role_of(34.02).is_sum && sums.role_of(34.02).is_unrounded);
        assert!(sums.role_of(34.0).is_settled && sums.role_of(50.0).is_tendered);
        assert_eq!(sums.role_of(12.0), Role::default());
    }

    #[test]
    fn a_discount_is_taken_off_and_a_huge_amount_is_passed_over() {
        let sums = Sums::of([f64::MAX, 200.0, -20.0, 9.0, 189.0].into_iter());
        assert!(sums.role_of(189.0).is_sum && sums.role_of(200.0).is_base);
    }
}
