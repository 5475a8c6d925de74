//! Bounds such as "over $500", and the amounts that meet them. Small models cannot compare numbers.

use std::cmp::Ordering;
use std::ops::Range;

use crate::english::comparisons::comparison;
use crate::english::content_words;
use crate::numbers::{Amount, amount_at, uses_decimal_comma};
use crate::{Kind, patterns};

/// How far from an amount the words that say what it is are sought.
const NEAR_BYTES: usize = 32;

pub struct Bound {
    amount: Amount,
    orders: Vec<Ordering>,
    /// With its words.
    pub range: Range<usize>,
}

/// An amount of a text, and whether it meets a bound.
pub struct Compared {
    pub range: Range<usize>,
    pub meets: bool,
}

fn amounts(text: &str) -> impl Iterator<Item = (Amount, Range<usize>)> {
    let decimal_comma = uses_decimal_comma(text);
    let numeric = patterns::values(text).into_iter().filter(|(kind, _)| kind.is_numeric());
    numeric
        .filter_map(move |(_, range)| Some((amount_at(text, range.clone(), decimal_comma)?, range)))
}

fn bound_at(text: &str, amount: Amount, range: &Range<usize>) -> Option<Bound> {
    let found = comparison(&text[..range.start], &text[range.end..])?;
    let range = range.start - found.bytes[0]..range.end + found.bytes[1];
    Some(Bound { amount, orders: found.orders, range })
}

impl Bound {
    /// The only bound of a sentence.
    pub fn of(sentence: &str) -> Option<Self> {
        let mut all = amounts(sentence).filter_map(|(it, range)| bound_at(sentence, it, &range));
        all.next().filter(|_| all.next().is_none())
    }

    fn order_of(&self, value: Amount) -> Option<Ordering> {
        let own = self.amount;
        if let Some((value, own)) = value.measure.zip(own.measure) {
            return value.size.partial_cmp(&own.size).filter(|_| value.dimension == own.dimension);
        }
        let is_alike = value.kind == own.kind || [value.kind, own.kind].contains(&Kind::Number);
        let is_same_money = value.currency.zip(own.currency).is_none_or(|(a, b)| a.agrees_with(b));
        value.number?.partial_cmp(&own.number?).filter(|_| is_alike && is_same_money)
    }

    /// The amounts of `text` that it is likeliest to be about: those of its kind, and of those the
    /// ones beside the words of its `sentence`. An amount that is itself a bound is no value.
    pub fn against(&self, sentence: &str, text: &str) -> Vec<Compared> {
        let words = content_words(sentence);
        let compared = |(amount, range): (Amount, Range<usize>)| {
            let before =
                &text[text.ceil_char_boundary(range.start.saturating_sub(NEAR_BYTES))..range.start];
            let near = content_words(before.rsplit('\n').next().unwrap_or_default());
            let is_in_cents = near.last().is_some_and(|word| word == "cent");
            let number = amount.number.map(|it| if is_in_cents { it / 100.0 } else { it });
            let amount = Amount { number, ..amount };
            let order =
                self.order_of(amount).filter(|_| bound_at(text, amount, &range).is_none())?;
            let is_money_key = self.amount.kind == Kind::Money
                && near.iter().any(|word| ["amount", "total", "price", "cost"].contains(&&**word));
            let fit = (
                amount.kind == self.amount.kind || is_money_key,
                near.iter().any(|it| words.contains(it)),
            );
            Some((fit, Compared { range, meets: self.orders.contains(&order) }))
        };
        let all: Vec<_> = amounts(text).filter_map(compared).collect();
        let best = all.iter().map(|(fit, _)| *fit).max();
        all.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, it)| it).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_meets_a_bound_across_units_and_denials() {
        for (sentence, text, expected) in [
            ("It costs over $40", "Room 7 costs $55.", vec![true]),
            ("It costs no more than $40", "It is $40, or $41 with tax", vec![true, false]),
            ("It weighs 1 kg or more", "A 950 g loaf for 3 days", vec![false]),
            ("It costs over $40", "The bill is $55 and overdue", vec![true]),
            ("The total is under 9", "items: 12.\ntotal: 8.", vec![true]),
            ("It costs over $40", "price cents: 900", vec![false]),
            ("It costs over $40", "It is €55, and up to $90 later", vec![]),
        ] {
            let compared = Bound::of(sentence).unwrap().against(sentence, text);
            assert_eq!(compared.iter().map(|it| it.meets).collect::<Vec<_>>(), expected, "{text}");
        }
        assert!(Bound::of("It is over 5 and under 9").is_none());
    }
}
