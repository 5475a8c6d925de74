//! A unit or a currency, which holds only if the text names it.

use std::ops::Range;

use weirgate_document::english::answers::{Stance, TEMPERATURES, UNIT_NAMES, Words};
use weirgate_document::numbers::{self, Amount, Currency, Measure};

use super::{Choice, Chosen, View};

/// A shorter name, such as "in", is a unit only after a number.
const MIN_WORD_BYTES: usize = 3;
const USUAL_DOLLAR: &str = "usd";
const SIZE_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy)]
pub enum Unit {
    Currency(Currency),
    /// One of it.
    Measure(Measure),
}

impl Unit {
    fn of(amount: Amount) -> Option<Self> {
        let count = amount.number.filter(|count| *count != 0.0);
        let one =
            |(all, count): (Measure, f64)| Self::Measure(Measure { size: all.size / count, ..all });
        amount.currency.map(Self::Currency).or(amount.measure.zip(count).map(one))
    }

    fn named(name: &str) -> Option<Self> {
        let sign = TEMPERATURES.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        let read = |name: &str| {
            let written = format!("2 {name}");
            Self::of(numbers::amount_at(&written, 0..written.len(), false)?)
        };
        read(sign.map_or(name, |(_, sign)| sign))
    }

    fn agrees_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Currency(own), Self::Currency(other)) => own.agrees_with(other),
            (Self::Measure(own), Self::Measure(other)) => {
                own.dimension == other.dimension
                    && (own.size / other.size - 1.0).abs() < SIZE_TOLERANCE
            }
            _ => false,
        }
    }
}

/// The members' units, if the field's name or most of the members say that it is one.
pub fn of_members(field: &Words, names: &[String]) -> Option<Vec<Option<Unit>>> {
    let units: Vec<Option<Unit>> = names.iter().map(|name| Unit::named(name)).collect();
    // A period, such as "month", may well be implied.
    let is_period =
        |unit: &&Unit| matches!(unit, Unit::Measure(Measure { dimension: "time" | "months", .. }));
    let count = units.iter().flatten().filter(|unit| !is_period(unit)).count();
    // A "business unit" is none.
    let is_named = field.iter().last().is_some_and(|head| UNIT_NAMES.contains(&head))
        && (field.iter().count() == 1 || units.iter().any(Option::is_some));
    (is_named || (count > 1 && 3 * count >= 2 * names.len())).then_some(units)
}

impl Choice<'_> {
    /// Those of the amounts in `range`, and the currencies that stand alone.
    fn units_in(&self, view: &View, range: &Range<usize>, written: &str) -> Vec<Unit> {
        let text = &self.sheet.text.document.text;
        let amounts = (self.sheet.starting_in(range).iter())
            .filter(|it| {
                it.kind.is_some_and(|kind| kind.is_numeric()) && self.is_in(view, &it.range)
            })
            .filter_map(|it| numbers::amount_at(text, it.range.clone(), self.sheet.decimal_comma));
        let mut units: Vec<Unit> = amounts.filter_map(Unit::of).collect();
        let mut currencies = Vec::new();
        for currency in numbers::currencies(written) {
            units.push(Unit::Currency(currency));
            currencies.extend(Some(currency).filter(|it| !currencies.contains(it)));
        }
        // Beside "CAD", a "$" is no sign of another dollar.
        units.retain(|unit| match unit {
            Unit::Currency(own) => !currencies.iter().any(|other| other.is_narrower_than(*own)),
            Unit::Measure(_) => true,
        });
        units
    }

    /// The member that `range` names most often.
    pub(super) fn named_unit(&self, view: &View, range: &Range<usize>) -> Chosen {
        let profile = &self.sheet.profile.choice;
        let own = self.units.as_deref().unwrap_or_default();
        let text = &self.sheet.text.document.text;
        let lines: Vec<&str> =
            self.lines(&View { scope: range, ..*view }).map(|line| &text[line]).collect();
        let written = lines.join("\n");
        let words = Words::new(&written);
        let mut units = self.units_in(view, range, &written);
        if units.is_empty() {
            units.extend(
                words.iter().filter(|it| it.len() >= MIN_WORD_BYTES).filter_map(Unit::named),
            );
        }
        let mut counts = vec![0.0_f32; own.len()];
        for unit in &units {
            let agrees = |index: &usize| own[*index].is_some_and(|own| own.agrees_with(*unit));
            let agreeing: Vec<usize> = (0..own.len()).filter(agrees).collect();
            agreeing.iter().for_each(|&index| counts[index] += 1.0 / agreeing.len() as f32);
        }
        for (index, count) in counts.iter_mut().enumerate() {
            let is_word = self.names[index].len() >= MIN_WORD_BYTES || own[index].is_none();
            match words.stance_on(&self.words[index]).filter(|_| is_word) {
                Some((Stance::Denied, _)) => *count = 0.0,
                Some(_) => *count = count.max(1.0),
                None => {}
            }
        }
        // Of the currencies that share a sign, it most often means one.
        let rank = |index: &usize| (counts[*index], self.names[*index] == USUAL_DOLLAR);
        let best = (0..own.len())
            .rev()
            .max_by(|a, b| rank(a).0.total_cmp(&rank(b).0).then(rank(a).1.cmp(&rank(b).1)));
        let best = best.filter(|best| counts[*best] > 0.0);
        let share = best.map_or(1.0, |best| counts[best] / counts.iter().sum::<f32>());
        let indexes = match self.wanted.is_list {
            true => (0..own.len()).filter(|index| counts[*index] >= 1.0).collect(),
            false => best.into_iter().collect(),
        };
        Chosen { indexes, probability: profile.named_probability * share, range: None }
    }
}
