//! What differs between the wire formats: where the cap is, and where the usage and the text are.

mod messages;
mod openai;
mod responses;

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

pub use self::messages::{COUNT_TOKENS, MESSAGES};
pub use self::openai::{CHAT, COMPLETIONS, EMBEDDINGS};
pub use self::responses::RESPONSES;
use crate::request::range_in;
use crate::tally::Tally;
use crate::{Counts, Kind, Request, RequestError};

pub trait Dialect: Send + Sync {
    /// The path below an engine's base URL.
    fn path(&self) -> &'static str;

    /// The fields that may hold the cap, the strongest first. The engine is sent the last one.
    /// Empty where nothing is generated.
    fn cap_fields(&self) -> &'static [&'static str];

    /// Whether the call's tokens count at all.
    fn uses_tokens(&self) -> bool {
        true
    }

    fn check(&self, _request: &Request) -> Result<(), RequestError> {
        Ok(())
    }

    fn prompt_count(&self, _request: &Request) -> usize {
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
    pub unasked: [Option<&'data RawValue>; 2],
    /// The whole event was only for the gateway.
    pub is_unasked: bool,
    pub has_output: bool,
    pub is_last: bool,
    pub error: Option<&'data RawValue>,
}

impl Reading<'_> {
    /// `data` as the caller should see it. `model` is a JSON string.
    pub(crate) fn rewrite<'data>(&self, data: &'data str, model: &str) -> Cow<'data, str> {
        let renamed =
            self.model.filter(|name| name.get() != model).map(|name| (range_in(data, name), model));
        let hidden = self.unasked.iter().flatten().map(|value| (range_in(data, value), "null"));
        let mut edits: Vec<(Range<usize>, &str)> = renamed.into_iter().chain(hidden).collect();
        if edits.is_empty() {
            return Cow::Borrowed(data);
        }
        edits.sort_by_key(|(range, _)| range.start);
        let (mut edited, mut copied) = (String::with_capacity(data.len() + model.len()), 0);
        for (range, replacement) in edits {
            edited.extend([&data[copied..range.start], replacement]);
            copied = range.end;
        }
        Cow::Owned(edited + &data[copied..])
    }
}

/// Generated text: a string, or whatever an engine puts in its place, which is counted as JSON.
#[derive(Clone, Copy, Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Text<'a> {
    fn get(self) -> Cow<'a, str> {
        let Some(raw) = self.0.map(RawValue::get) else { return Cow::Borrowed("") };
        match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Cow::Borrowed(plain),
            _ => serde_json::from_str(raw).map_or(Cow::Borrowed(raw), Cow::Owned),
        }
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
