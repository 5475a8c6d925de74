//! Booleans and enums. What a form or a key states is read by code, and the rest is judged from
//! what the text means.

mod balance;
mod boxes;
mod judged;
mod stated;
mod units;

use std::ops::Range;

use serde_json::Value;
use weirgate_document::Part;
use weirgate_document::english::answers::{Words, have_one_stem};
use weirgate_document::english::is_catch_all;

pub use self::boxes::Form;
use self::units::Unit;
use super::{Fits, Sheet, Wanted};
use crate::tasks::words_of_member;
use crate::tiers::networks::primitives::Primitives;
use crate::{DecideError, Shape};

static BOOLEANS: [Value; 2] = [Value::Bool(false), Value::Bool(true)];

/// One field and its options.
pub struct Choice<'a> {
    sheet: &'a Sheet<'a>,
    wanted: &'a Wanted,
    fits: &'a Fits,
    own_words: Words,
    members: &'a [Value],
    /// For each member.
    names: Vec<String>,
    words: Vec<Words>,
    /// Set if the members are units or currencies, which a text must name.
    units: Option<Vec<Option<Unit>>>,
    is_boolean: bool,
}

pub struct Chosen {
    /// Those of the members that hold. None do for a null.
    indexes: Vec<usize>,
    pub probability: f32,
    /// Where it is stated, if it is.
    pub range: Option<Range<usize>>,
}

/// Where a choice is sought.
struct View<'a> {
    scope: &'a Range<usize>,
    /// The last of a mail's parts that counts.
    part: Part,
    form: &'a Form,
}

impl Chosen {
    fn at(
        indexes: impl IntoIterator<Item = usize>,
        probability: f32,
        range: &Range<usize>,
    ) -> Self {
        Self { indexes: indexes.into_iter().collect(), probability, range: Some(range.clone()) }
    }

    fn at_most(self, probability: f32) -> Self {
        Self { probability: self.probability.min(probability), ..self }
    }
}

/// The share of `words` that `others` have too.
fn shared(words: &[String], others: &[String]) -> f32 {
    let is_shared = |word: &&String| others.iter().any(|other| have_one_stem(word, other));
    words.iter().filter(is_shared).count() as f32 / words.len().max(1) as f32
}

impl<'a> Choice<'a> {
    /// `None` for a shape that has no options.
    pub fn new(
        sheet: &'a Sheet<'a>,
        (wanted, fits): (&'a Wanted, &'a Fits),
        shape: &'a Shape,
    ) -> Option<Self> {
        let members = match shape.item() {
            Shape::Boolean => &BOOLEANS[..],
            Shape::Enum(members) => members,
            _ => return None,
        };
        let spelt = |member| sheet.text.document.in_own_terms(&words_of_member(member));
        let spellings: Vec<String> = members.iter().map(spelt).collect();
        let own_words = Words::new(&wanted.name);
        Some(Self {
            sheet,
            wanted,
            fits,
            members,
            names: spellings.iter().map(|name| name.to_lowercase()).collect(),
            words: spellings.iter().map(|name| Words::new(name)).collect(),
            units: units::of_members(&own_words, &spellings),
            is_boolean: *members == BOOLEANS,
            own_words,
        })
    }

    pub fn value_of(&self, chosen: &Chosen) -> Value {
        let mut held = chosen.indexes.iter().map(|&index| self.members[index].clone());
        match self.wanted.is_list && !chosen.indexes.is_empty() {
            true => held.collect(),
            false => held.next().unwrap_or_default(),
        }
    }

    /// A mail's history only fills in what its new message leaves open.
    pub async fn choose(
        &self,
        primitives: &Primitives<'_>,
        scope: &Range<usize>,
        form: &Form,
    ) -> Result<Chosen, DecideError> {
        let all = View { scope, part: Part::Hidden, form };
        let message = View { part: Part::Message, ..all };
        let has_history = *scope == self.sheet.text.all()
            && self.lines(&message).count() < self.lines(&all).count();
        if !has_history {
            return self.choose_in(primitives, &all).await;
        }
        let new = self.choose_in(primitives, &message).await?;
        let profile = &self.sheet.profile.choice;
        if new.range.is_some()
            || (!new.indexes.is_empty() && new.probability > profile.doubtful_probability)
        {
            return Ok(new);
        }
        let old = self.choose_in(primitives, &all).await?;
        let is_disputed = !new.indexes.is_empty() && new.indexes != old.indexes;
        Ok(match () {
            _ if is_disputed => old.at_most(1.0 - new.probability),
            _ if old.indexes.is_empty() => old,
            _ => old.at_most(profile.likely_probability),
        })
    }

    async fn choose_in(
        &self,
        primitives: &Primitives<'_>,
        view: &View<'_>,
    ) -> Result<Chosen, DecideError> {
        // A row's boxes are known by their column, and a page's by their labels.
        let is_in_row = *view.scope != self.sheet.text.all();
        if let Some(ticked) = (!is_in_row).then(|| self.ticked(view)).flatten() {
            return Ok(ticked);
        }
        if let Some(stated) = self.stated(primitives, view).await? {
            return Ok(stated);
        }
        let read = match is_in_row {
            true => self.ticked(view).or_else(|| self.in_a_cell(view)),
            false => self.settled_by_sums(view),
        };
        match read {
            Some(chosen) => Ok(chosen),
            None if self.units.is_some() => Ok(self.named_unit(view, view.scope)),
            None => self.judge(primitives, &self.premise(view)).await,
        }
    }

    fn catch_all(&self) -> Option<usize> {
        self.names.iter().position(|name| is_catch_all(name, self.names.len()))
    }

    fn is_in(&self, view: &View, range: &Range<usize>) -> bool {
        view.part == Part::Hidden || self.sheet.text.document.part_at(range.start) <= view.part
    }

    fn lines(&self, view: &View) -> impl Iterator<Item = Range<usize>> {
        let text = &self.sheet.text.document.text;
        let lines = text[view.scope.clone()].split('\n');
        let lines = lines.map(|line| weirgate_document::range_of(text, line));
        lines.filter(move |line| line.is_empty() || self.is_in(view, line))
    }

    /// What the models read: an option that is printed but not ticked would mislead them.
    fn premise(&self, view: &View) -> String {
        let text = &self.sheet.text.readable;
        let mut unticked =
            view.form.unticked(&self.sheet.text.document.text).into_iter().peekable();
        let mut premise = String::new();
        for line in self.lines(view) {
            let mut at = line.start;
            while let Some(place) = unticked.next_if(|place| place.start < line.end) {
                premise += &text[at..place.start.max(at)];
                at = place.end.clamp(at, line.end);
            }
            premise += &text[at..line.end];
            premise.push('\n');
        }
        premise.trim().to_owned()
    }
}
