//! What differs between the wire formats: where the cap is, and where the usage and the text are.

mod messages;
mod openai;
mod own_counts;
mod responses;
mod systemone;

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

pub use self::messages::{COUNT_TOKENS, MESSAGES};
pub use self::openai::{CHAT, COMPLETIONS, EMBEDDINGS};
pub use self::responses::RESPONSES;
pub use self::systemone::SYSTEM_ONE;
use crate::json::{self, range_in};
use crate::tally::Tally;
use crate::{Counts, Kind};

const MAX_N: u64 = 16;

pub trait Dialect: Send + Sync {
    /// The path below an engine's base URL.
    fn path(&self) -> &'static str;

    /// The fields that may hold the cap, the strongest first. The engine is sent the last one.
    /// Empty where nothing is generated.
    fn cap_fields(&self) -> &'static [&'static str];

    /// The field that holds a system prompt of its own, and the field that holds the rest.
    fn prompt_fields(&self) -> (Option<&'static str>, &'static str);

    /// Whether `n` answers can be told apart, and so be counted.
    fn has_choices(&self) -> bool {
        false
    }

    fn max_choices(&self) -> u64 {
        if self.has_choices() { MAX_N } else { 1 }
    }

    /// Whether the call's tokens count at all.
    fn uses_tokens(&self) -> bool {
        true
    }

    /// Fields that would keep something at the engine, or fetch it from there.
    fn storing_fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// Fields of a caller's own data, whose keys mean nothing to an engine.
    fn judged_fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// `prompt` is that field's JSON.
    fn prompt_count(&self, _prompt: &str) -> usize {
        1
    }

    /// Fields to add, as JSON that starts with a comma.
    fn added_fields(&self, _kind: Kind, _is_stream: bool) -> &'static str {
        ""
    }

    /// Counts a whole answer or one event, and says how to pass it on.
    fn read<'data>(
        &self,
        data: &'data str,
        part: Part,
        tally: &mut Tally,
    ) -> serde_json::Result<Reading<'data>>;

    /// The events that end a stream which the gateway cut at its cap. `last` is the event that
    /// passed the cap, and `served` is what the caller is charged for.
    fn cut_off(&self, last: &str, part: Part, tally: &Tally, served: Counts) -> Vec<u8>;

    fn error_event(&self, code: &str, message: &str) -> Vec<u8>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Event { wants_usage: bool },
}

#[derive(Default)]
pub struct Reading<'data> {
    /// The engine's name for the model, which the caller's replaces.
    pub model: Option<&'data RawValue>,
    /// Values that only the gateway asked for, which become `null`.
    pub unasked: [Option<&'data RawValue>; 3],
    /// The values that show a cached count, and that the caller sees.
    pub figures: [Option<&'data RawValue>; 2],
    /// Their `input_tokens` leaves the cached ones out.
    pub splits_input: bool,
    /// The whole event was only for the gateway.
    pub is_unasked: bool,
    pub has_output: bool,
    /// The choice and its text, as it stands in an event that brings nothing else.
    pub only_text: Option<(usize, &'data str)>,
    pub is_last: bool,
    pub error: Option<&'data RawValue>,
}

impl Reading<'_> {
    /// `data` as the caller should see it. `model` is a JSON string.
    pub(crate) fn rewrite<'data>(
        &self,
        data: &'data str,
        model: &str,
        tally: &Tally,
    ) -> Cow<'data, str> {
        let renamed =
            self.model.filter(|name| name.get() != model).map(|name| (name, model.into()));
        let has_figures = tally.own_part.is_some() && self.figures.iter().any(Option::is_some);
        if renamed.is_none() && !has_figures && self.unasked.iter().all(Option::is_none) {
            return Cow::Borrowed(data);
        }
        let hidden = self.unasked.iter().flatten().map(|value| (*value, "null".into()));
        let limited = self.figures.iter().flatten().filter_map(|figures| {
            let split = self.splits_input.then(|| tally.counts());
            let own = own_counts::rewritten(figures.get(), tally.own_part?, split)?;
            Some((*figures, own.into()))
        });
        let edits = renamed.into_iter().chain(hidden).chain(limited);
        let edits: Vec<_> = edits.map(|(value, new)| (range_in(data, value), new)).collect();
        Cow::Owned(json::edited(data, edits))
    }
}

/// A value that some engines send in a shape of their own, which then counts as absent.
fn parsed<'a, T: Deserialize<'a>>(value: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(value?.get()).ok()
}

/// Generated text: a string, or whatever an engine puts in its place, which is counted as JSON.
#[derive(Clone, Copy, Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Text<'a> {
    fn get(self) -> Cow<'a, str> {
        let Some(raw) = self.0.map(RawValue::get) else { return Cow::Borrowed("") };
        json::text_of(raw).unwrap_or(Cow::Borrowed(raw))
    }

    #[inline]
    fn add_to(self, all: &mut Cow<'a, str>) {
        let text = self.get();
        if all.is_empty() {
            *all = text;
        } else if !text.is_empty() {
            all.to_mut().extend([" ", &text]);
        }
    }
}

/// Counts `texts` for a choice as one delta, and says whether there was any.
fn count<'a>(tally: &mut Tally, choice: usize, texts: impl IntoIterator<Item = Text<'a>>) -> bool {
    let mut all = Cow::Borrowed("");
    texts.into_iter().for_each(|text| text.add_to(&mut all));
    tally.add_text(choice, &all);
    !all.is_empty()
}

#[derive(Clone, Copy, Default, Deserialize)]
struct CachedDetails {
    cached_tokens: Option<u64>,
}
