//! Whether a bill is paid, where only its sums say so. The model would take "Amount paid: 0" for a
//! payment.

use weirgate_document::english::answers::{OWED_WORDS, PAID, Stance, Words};

use super::{Choice, Chosen, View};
use crate::tiers::networks::fields::candidate::Candidate;

impl Choice<'_> {
    /// The last sum under a key that has one of `words`.
    fn sum_named(&self, view: &View, words: &[&str]) -> Option<&Candidate> {
        let is_named = |key: &usize| {
            let mut own = self.sheet.keys[*key].words.iter();
            own.any(|word| words.contains(&word.as_str()))
        };
        self.sheet.starting_in(view.scope).iter().rev().find(|sum| {
            sum.number.is_some()
                && self.is_in(view, &sum.range)
                && sum.explicit_keys.iter().any(is_named)
        })
    }

    pub(super) fn settled_by_sums(&self, view: &View) -> Option<Chosen> {
        let paid = Words::new(PAID);
        let member = |stance: Stance| {
            let mut stances = self.words.iter().map(|own| own.stance_on(&paid));
            stances.position(|own| own.is_some_and(|(own, _)| own == stance))
        };
        let is_about_payment = match self.is_boolean {
            true => self.property() == paid && self.wanted.name_words.len() == 1,
            false => member(Stance::Affirmed).is_some(),
        };
        let owed = is_about_payment.then(|| self.sum_named(view, &OWED_WORDS))??;
        let received = self.sum_named(view, &[PAID]).and_then(|sum| sum.number);
        // A sum that is due says nothing by itself, since a paid bill still prints it.
        let stance = match (owed.number? > 0.0, received) {
            (false, _) => Stance::Affirmed,
            (true, Some(0.0)) => Stance::Denied,
            (true, Some(sum)) if Some(sum.abs()) != owed.number => Stance::Hedged,
            (true, _) => return None,
        };
        let profile = &self.sheet.profile.choice;
        let (index, probability) = match member(stance) {
            _ if self.is_boolean => {
                ((stance == Stance::Affirmed).into(), profile.likely_probability)
            }
            Some(index) => (index, profile.likely_probability),
            None => (member(Stance::Denied)?, profile.doubtful_probability),
        };
        Some(Chosen::at([index], probability, &owed.range))
    }
}
