//! The option that a key's value states, as in "Priority: High" or "Status: not approved".

use std::ops::Range;

use weirgate_document::english::answers::{STATE_KEYS, Stance, Words, answer_in, bare_answer};
use weirgate_document::{COLUMN_GAP, checkboxes, range_of};

use super::{Choice, Chosen, View, shared};
use crate::DecideError;
use crate::tiers::networks::fields::candidate::Candidate;
use crate::tiers::networks::primitives::Primitives;

/// A longer value is prose, in which a word does not state an option.
const MAX_STATED_WORDS: usize = 8;
const MAX_STATE_BYTES: usize = 40;
/// Keys that fit within this much of the best are its rivals.
const RIVAL_STRENGTH: f32 = 0.05;
const MAX_RIVALS: usize = 8;

/// A value under a key that fits the field.
struct Keyed<'a> {
    value: &'a Candidate,
    key: usize,
    strength: f32,
    /// It has the field's words, and not only a like meaning.
    is_own: bool,
}

impl Choice<'_> {
    fn values<'a>(&'a self, view: &'a View) -> impl Iterator<Item = &'a Candidate> {
        let all = self.sheet.starting_in(view.scope).iter();
        all.filter(|value| value.is_whole && self.is_in(view, &value.range))
    }

    fn keyed<'a>(&self, value: &'a Candidate, key: usize) -> Option<Keyed<'a>> {
        let (words, strength) = (&self.sheet.keys[key].words, self.fits.0[key].strength());
        if strength < self.sheet.profile.choice.own_key_strength {
            return None;
        }
        let recall = shared(&self.wanted.name_words, words);
        let precision = shared(words, &self.wanted.phrase_words);
        // "Phone verified" is much like "email verified", and says nothing of it.
        let is_sibling = recall > 0.0 && recall < 1.0 && precision < 1.0;
        // "Order" has only words of `order_status`, and its value is no status.
        let head = &self.wanted.name_words[self.wanted.name_words.len().saturating_sub(1)..];
        let is_own = precision == 1.0 && shared(head, words) > 0.0;
        (!is_sibling).then_some(Keyed { value, key, strength, is_own })
    }

    pub(super) async fn stated(
        &self,
        primitives: &Primitives<'_>,
        view: &View<'_>,
    ) -> Result<Option<Chosen>, DecideError> {
        let profile = &self.sheet.profile.choice;
        let mut all = Vec::new();
        for value in self.values(view) {
            all.extend(value.keys.iter().filter_map(|&key| self.keyed(value, key)));
        }
        // A list down the page is wanted whole, and one option by the line that it starts with.
        let rank = |it: &Keyed| (it.strength, self.wanted.is_list.then_some(it.value.range.len()));
        all.sort_by(|a, b| rank(b).0.total_cmp(&rank(a).0).then(rank(b).1.cmp(&rank(a).1)));
        all.dedup_by_key(|it| it.value.range.start);
        let Some(best) = all.first() else { return Ok(self.state(view)) };
        let is_rival = |it: &&Keyed| it.strength > best.strength - RIVAL_STRENGTH;
        let read: Vec<(&Keyed, Chosen)> = (all.iter().take_while(is_rival).take(MAX_RIVALS))
            .filter_map(|it| Some((it, self.read(view, it)?)))
            .collect();
        let mut read = read.into_iter();
        let Some((keyed, chosen)) = read.next() else {
            return match self.state(view) {
                None => self.judge_value(primitives, view, best).await,
                state => Ok(state),
            };
        };
        let disputes = read.filter(|(_, other)| other.indexes != chosen.indexes).count();
        let most =
            if keyed.is_own { profile.stated_probability } else { profile.likely_probability };
        Ok(Some(chosen.at_most(most / (1 + disputes) as f32)))
    }

    /// `None` if it takes a model to read the value.
    fn read(&self, view: &View, Keyed { value, key, .. }: &Keyed) -> Option<Chosen> {
        let profile = &self.sheet.profile.choice;
        let (text, range) = (&self.sheet.text.document.text, &value.range);
        let words = Words::new(&text[range.clone()]);
        let questions = checkboxes::questions(text, range.clone());
        let own = match questions.first() {
            Some(question) if self.is_boolean => self.answer_ticked(question),
            Some(question) => Some(self.members_ticked(question)),
            None if self.is_boolean => self.answer(&words, range),
            None => self.named(&words, range),
        };
        let is_missing = value.is_placeholder || words.is_unsure();
        let missing = (is_missing && value.explicit_keys.contains(key))
            .then(|| Chosen::at(None, profile.stated_probability, range));
        let unit = || self.units.as_ref().map(|_| self.named_unit(view, range));
        let mut chosen = own.or(missing).or_else(unit)?;
        let key_words = Words::new(&self.sheet.keys[*key].words.join(" "));
        // "Non-smoker: yes" denies "smoker", and so does "Non-smoker: non-smoker".
        let repeats_field = words.stance_on(&self.property()).is_some();
        if self.is_boolean && !repeats_field && key_words.opposes(&self.own_words) {
            chosen.indexes.iter_mut().for_each(|index| *index = 1 - *index);
        }
        Some(chosen)
    }

    /// The last word of a boolean's name, as "paid" is of `invoice_is_paid`.
    pub(super) fn property(&self) -> Words {
        Words::new(self.wanted.name.rsplit(' ').next().unwrap_or_default())
    }

    fn answer(&self, words: &Words, range: &Range<usize>) -> Option<Chosen> {
        let profile = &self.sheet.profile.choice;
        let (answer, probability) = match answer_in(&self.sheet.text.document.text[range.clone()]) {
            Some(answer) => (answer, profile.stated_probability),
            None if words.is_unsure() || words.iter().count() > MAX_STATED_WORDS => return None,
            None => match words.stance_on(&self.property()) {
                Some((Stance::Hedged, _)) => return None,
                Some((stance, _)) => (
                    (stance == Stance::Affirmed) != self.own_words.is_negative(),
                    profile.named_probability,
                ),
                None => (false, words.starts_with_denial().then_some(profile.likely_probability)?),
            },
        };
        Some(Chosen::at([answer.into()], probability, range))
    }

    /// A boolean that is the value of another key, as `is_paid` is in "Status: unpaid".
    fn state(&self, view: &View) -> Option<Chosen> {
        let property = self.is_boolean.then(|| self.property())?;
        let text = &self.sheet.text.document.text;
        let state = |value: &Candidate| {
            let is_state = |key: &&usize| {
                let words = &self.sheet.keys[**key].words;
                words.last().is_some_and(|word| STATE_KEYS.contains(&word.as_str()))
            };
            let key = &self.sheet.keys[*value.explicit_keys.iter().find(is_state)?].words;
            let words = Words::new(&text[value.range.clone()]);
            words.stance_on(&property)?;
            let chosen = self.answer(&words, &value.range)?;
            // "Deposit status: paid" may be about something else than the field.
            let (_, subject) = key.split_last()?;
            let (_, own_subject) = self.wanted.name_words.split_last()?;
            let agrees = subject.is_empty() || shared(subject, &self.wanted.phrase_words) > 0.0;
            let likely = self.sheet.profile.choice.likely_probability;
            (agrees || own_subject.is_empty())
                .then(|| chosen.at_most(if agrees { 1.0 } else { likely }))
        };
        let short = self.values(view).filter(|value| value.range.len() <= MAX_STATE_BYTES);
        let mut states = short.filter_map(state);
        states.next().filter(|first| states.all(|other| other.indexes == first.indexes))
    }

    /// The members that `words` affirm, in their order. "Very high" does not also name "high".
    pub(super) fn affirmed(&self, words: &Words) -> Vec<usize> {
        let place = |(index, own): (usize, &Words)| match words.stance_on(own)? {
            (Stance::Affirmed, at) => Some((at..at + own.iter().count(), index)),
            _ => None,
        };
        let mut places: Vec<_> = self.words.iter().enumerate().filter_map(place).collect();
        places.sort_by_key(|(place, _)| (place.start, usize::MAX - place.end));
        places.dedup_by(|(later, _), (earlier, _)| later.end <= earlier.end);
        places.into_iter().map(|(_, index)| index).collect()
    }

    /// The members that a value or a label names, or leaves by denying another.
    pub(super) fn named(&self, words: &Words, range: &Range<usize>) -> Option<Chosen> {
        let profile = &self.sheet.profile.choice;
        let written = &self.sheet.text.document.text[range.clone()];
        let all = || 0..self.members.len();
        let spelled = all().find(|&index| self.members[index] == written);
        let spelled = spelled.or_else(|| all().find(|&index| words.spells(&self.words[index])));
        let answers = |index: &usize| bare_answer(&self.names[*index]);
        let answered = || {
            let answer = answer_in(written)?;
            all().find(|index| answers(index) == Some(answer))
        };
        if let Some(index) = spelled.or_else(answered) {
            return Some(Chosen::at([index], profile.stated_probability, range));
        }
        if words.is_unsure() {
            let is_unknown = |index: &usize| self.words[*index].is_unknown();
            return Some(Chosen::at([all().find(is_unknown)?], profile.likely_probability, range));
        }
        let affirmed = self.affirmed(words);
        let is_short = words.iter().count() <= MAX_STATED_WORDS;
        let only = |mut found: Vec<usize>| found.pop().filter(|_| found.is_empty());
        let (indexes, probability) = match affirmed[..] {
            [_, ..] if self.wanted.is_list => (affirmed, self.list_probability(written)),
            [_] if is_short && !words.is_negative() => (affirmed, profile.named_probability),
            [_] if is_short => (affirmed, profile.likely_probability),
            [] if is_short => {
                // "M" stands for "male" if no other member starts so.
                let is_initial = |index: &usize| {
                    written.len() == 1 && self.names[*index].starts_with(&written.to_lowercase())
                };
                let follows = |index: &usize| is_initial(index) || words.imply(&self.words[*index]);
                let follower = only(all().filter(follows).collect());
                // What is still to come rules nothing in.
                let is_awaited =
                    |own: &Words| matches!(words.stance_on(own), Some((Stance::Awaited, _)));
                if follower.is_none() && !self.words.iter().any(is_awaited) {
                    return None;
                }
                (
                    follower.into_iter().collect(),
                    follower.map_or(profile.doubtful_probability, |_| profile.likely_probability),
                )
            }
            _ => return None,
        };
        Some(Chosen::at(indexes, probability, range))
    }

    /// An item that names no member may be one under another name.
    fn list_probability(&self, list: &str) -> f32 {
        let profile = &self.sheet.profile.choice;
        let is_known = |item: &&str| {
            let words = Words::new(item);
            self.words.iter().any(|own| words.stance_on(own).is_some())
        };
        let is_whole = weirgate_document::layout::items(list).iter().all(is_known);
        if is_whole { profile.named_probability } else { profile.doubtful_probability }
    }

    /// A row's one cell that is a member, whatever its column is called.
    pub(super) fn in_a_cell(&self, view: &View) -> Option<Chosen> {
        let text = &self.sheet.text.document.text;
        let member = |cell: &str| {
            let words = Words::new(cell);
            let index = self.words.iter().position(|own| own.spells(&words))?;
            let is_telling = self.members[index].is_string() && answer_in(cell).is_none();
            let probability = self.sheet.profile.choice.likely_probability;
            is_telling.then(|| Chosen::at([index], probability, &range_of(text, cell)))
        };
        let mut cells = text[view.scope.clone()].split(COLUMN_GAP).filter_map(member);
        cells.next().filter(|_| cells.next().is_none())
    }

    /// The value alone decides, where its key is the field's own. If it says nothing for any
    /// member, the rest of the text may still.
    async fn judge_value(
        &self,
        primitives: &Primitives<'_>,
        view: &View<'_>,
        Keyed { value, key, is_own, .. }: &Keyed<'_>,
    ) -> Result<Option<Chosen>, DecideError> {
        if !is_own || !value.explicit_keys.contains(key) {
            return Ok(None);
        }
        let key = self.sheet.keys[*key].words.join(" ");
        let premise = format!("{key}: {}", &self.sheet.text.readable[value.range.clone()]);
        let judged = self.judge(primitives, &premise).await?;
        let is_decided =
            !self.is_boolean || !judged.indexes.is_empty() || *view.scope != self.sheet.text.all();
        // The key has a value, so a null is no sure one.
        let doubtful = self.sheet.profile.choice.doubtful_probability;
        let judged = if judged.indexes.is_empty() { judged.at_most(doubtful) } else { judged };
        Ok(is_decided.then(|| Chosen { range: Some(value.range.clone()), ..judged }))
    }
}
