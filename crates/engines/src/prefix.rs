//! How much of a prompt its organization has sent before.
//!
//! llama.cpp and Ollama keep one cache for all callers, so their cached count would tell one what
//! another has sent. A prompt leaves keyed hashes of its beginnings, and the count is limited to
//! the tokens of the longest beginning that is known. There is no tokenizer here, so each figure is
//! a lower bound: a margin above the true count would let a caller test guesses in it.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::{OwnPart, Request, json};

/// The ends of so many last messages are marked, since an earlier turn ended at one of them.
const MARKED_MESSAGES: usize = 16;
/// Marks lie on grids that grow coarser with the distance from the prompt's end.
const FINEST_GRID_BYTES: usize = 16;
const GRID_FACTOR: usize = 4;
const MARKS_PER_GRID: usize = 8;
/// The most that a template adds around a message, or after the last one.
const TEMPLATE_TOKENS: u64 = 12;
/// Longer than any real `cache_control`.
const MAX_MARKER_BYTES: usize = 64;
/// Past this a prompt is matched only as a whole.
const MAX_PIECES: usize = 1 << 16;
/// Fields that shape the answer and not the prompt.
const SAMPLING_FIELDS: &[&str] = &[
    "temperature", "top_p", "top_k", "min_p", "seed", "stop", "stop_sequences", "presence_penalty",
    "frequency_penalty", "repeat_penalty", "logit_bias", "logprobs", "top_logprobs", "ignore_eos",
    "cache_prompt", "user", "metadata", "client_metadata", "safety_identifier", "include",
];

/// One beginning of a prompt.
#[derive(Clone, Copy)]
struct Mark {
    hash: u64,
    /// The most that the prompt has after it, unless a file follows.
    tokens_after: Option<u64>,
    /// The least that the prompt has before it.
    tokens_before: u64,
}

/// The marks of one prompt.
pub struct Prefixes(Vec<Mark>);

impl Prefixes {
    pub fn hashes(&self) -> Vec<u64> {
        self.0.iter().map(|mark| mark.hash).collect()
    }

    /// `recalled` has what [`Self::to_remember`] once gave for each of [`Self::hashes`].
    pub fn own_part(&self, recalled: &[Option<u64>]) -> OwnPart {
        let known =
            || self.0.iter().zip(recalled).filter_map(|(mark, tokens)| Some((mark, (*tokens)?)));
        OwnPart {
            least_tokens: known().map(|(_, tokens)| tokens).max().unwrap_or(0),
            most_tokens_after: known().filter_map(|(mark, _)| mark.tokens_after).min(),
        }
    }

    /// Each hash, with the least tokens of its beginning. `prompt_tokens` is the engine's count.
    pub fn to_remember(&self, prompt_tokens: u64) -> Vec<(u64, u64)> {
        let tokens = |mark: &Mark| {
            let least_tokens = mark.tokens_before;
            let most_tokens_after = mark.tokens_after;
            OwnPart { least_tokens, most_tokens_after }.tokens(prompt_tokens).min(prompt_tokens)
        };
        self.0.iter().map(|mark| (mark.hash, tokens(mark))).collect()
    }
}

/// A stretch of the prompt, in a spelling that stays the same from turn to turn.
struct Piece<'a> {
    text: &'a str,
    /// It is certain to be in the prompt, where each word takes a token or more.
    is_counted: bool,
    has_file: bool,
    ends_message: bool,
}

/// A message of text alone, which clients send now as a string and now as a part.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainMessage<'a> {
    role: &'a str,
    #[serde(borrow)]
    content: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TextPart<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    text: &'a RawValue,
    #[serde(rename = "cache_control")]
    _marker: Option<IgnoredAny>,
}

/// The text of a string, or of a list of one text part, without its quotes.
fn plain_text(content: &str) -> Option<&str> {
    let string = match serde_json::from_str::<[TextPart; 1]>(content) {
        Ok([part]) if part.r#type == "text" => part.text.get(),
        _ => content,
    };
    string.strip_prefix('"')?.strip_suffix('"')
}

struct Pieces<'a> {
    body: &'a str,
    media_offsets: &'a [usize],
    all: Vec<Piece<'a>>,
}

impl<'a> Pieces<'a> {
    fn push(&mut self, text: &'a str, is_counted: bool, has_file: bool) {
        self.all.push(Piece { text, is_counted, has_file, ends_message: false });
    }

    /// `role` is known for a field that is one message's content.
    fn add_message(&mut self, range: Range<usize>, role: Option<&'a str>) -> Option<()> {
        let body = self.body;
        let is_first = self.all.is_empty();
        let plain = match role {
            Some(role) => Some((role, &body[range.clone()])),
            None => serde_json::from_str::<PlainMessage>(&body[range.clone()])
                .ok()
                .map(|message| (message.role, message.content.get())),
        };
        match plain.and_then(|(role, content)| Some((role, plain_text(content)?))) {
            Some((role, text)) => {
                ["\0", role, "\0"].into_iter().for_each(|text| self.push(text, false, false));
                self.push(text, is_first && role == "system", false);
            }
            None => self.add_without_cache_markers(range)?,
        }
        self.all.last_mut()?.ends_message = true;
        (self.all.len() <= MAX_PIECES).then_some(())
    }

    /// Clients move their cache markers from turn to turn.
    fn add_without_cache_markers(&mut self, range: Range<usize>) -> Option<()> {
        const KEY: &str = "\"cache_control\"";
        let body = self.body;
        let mut copied = range.start;
        let has_file = self.media_offsets.iter().any(|offset| range.contains(offset));
        self.push("\u{1}", false, false);
        let walked = json::walk(body, range.clone(), |path, value| {
            if path.last().is_some_and(|key| key == "cache_control")
                && value.len() <= MAX_MARKER_BYTES
                && let Some(before) = body.get(copied..value.start)
                && let Some(before) = before.trim_end_matches([':', ' ']).strip_suffix(KEY)
            {
                let marker = json::with_comma(body, copied + before.len()..value.end, copied);
                self.push(&body[copied..marker.start], false, has_file);
                copied = marker.end;
            }
            if self.all.len() <= MAX_PIECES { Ok(()) } else { Err(()) }
        });
        self.push(&body[copied..range.end], false, has_file);
        walked.ok()
    }

    fn add_prompt(&mut self, request: &Request) -> Option<()> {
        let (system, turns) = request.dialect.prompt_fields();
        if let Some(range) = system.and_then(|name| request.range_of(name)) {
            self.add_message(range, Some("system"))?;
        }
        let body = self.body;
        let range = request.range_of(turns)?;
        if !body[range.clone()].starts_with('[') || turns == "prompt" {
            plain_text(&body[range.clone()])?;
            return self.add_message(range, Some("user"));
        }
        let walked = json::walk(body, range, |path, message| match path.len() {
            1 => self.add_message(message, None).ok_or(()),
            _ => Ok(()),
        });
        walked.ok().filter(|()| !self.all.is_empty())
    }
}

/// The places on the grids, in ascending order.
fn grid_offsets(length: usize) -> Vec<usize> {
    let grids =
        std::iter::successors(Some(FINEST_GRID_BYTES), |grid| grid.checked_mul(GRID_FACTOR));
    let mut offsets: Vec<usize> = (grids.take_while(|grid| *grid <= length))
        .flat_map(|grid| (1..=length / grid).rev().take(MARKS_PER_GRID).map(move |n| n * grid))
        .collect();
    offsets.sort_unstable();
    offsets.dedup();
    offsets
}

/// Escapes are not read as spaces, which only lowers the count.
fn word_count(text: &[u8]) -> u64 {
    text.windows(2).filter(|pair| pair[0] == b' ' && pair[1].is_ascii_alphanumeric()).count() as u64
}

fn short_hash(hasher: &Sha256) -> u64 {
    hasher.clone().finalize().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

impl Prefixes {
    /// `seed` is secret, and differs for each organization and model.
    pub(crate) fn of(request: &Request, media_offsets: &[usize], seed: &[&[u8]]) -> Self {
        let mut pieces = Pieces { body: request.body(), media_offsets, all: Vec::new() };
        let is_divided = pieces.add_prompt(request).is_some();
        let (system, turns) = request.dialect.prompt_fields();
        let mut others: Vec<_> = (request.forwarded_fields())
            .filter(|(name, _)| !SAMPLING_FIELDS.contains(name))
            .filter(|(name, _)| !is_divided || (Some(*name) != system && *name != turns))
            .map(|(name, range)| [name.as_bytes(), request.body()[range].as_bytes()])
            .collect();
        others.sort_unstable();
        let mut hasher = Sha256::new();
        for part in seed.iter().chain(others.iter().flatten()) {
            hasher.update(part.len().to_le_bytes());
            hasher.update(part);
        }
        hasher.update(usize::MAX.to_le_bytes());
        Self(match is_divided {
            true => marks(&pieces.all, hasher),
            false => {
                vec![Mark { hash: short_hash(&hasher), tokens_after: Some(0), tokens_before: 0 }]
            }
        })
    }
}

fn marks(pieces: &[Piece], mut hasher: Sha256) -> Vec<Mark> {
    let length: usize = pieces.iter().map(|piece| piece.text.len()).sum();
    let last_file = pieces.iter().rposition(|piece| piece.has_file);
    let mut messages_left = pieces.iter().filter(|piece| piece.ends_message).count();
    let mut grid = grid_offsets(length).into_iter().peekable();
    let mut marks = Vec::new();
    let mut hashed = 0;
    let mut words = 0;
    for (index, piece) in pieces.iter().enumerate() {
        let mut rest = piece.text.as_bytes();
        let end = hashed + piece.text.len();
        loop {
            let offset = grid.next_if(|offset| *offset <= end);
            let (part, after) = rest.split_at(offset.unwrap_or(end) - hashed);
            hasher.update(part);
            words += if piece.is_counted { word_count(part) } else { 0 };
            (rest, hashed) = (after, hashed + part.len());
            let is_message_end = offset.is_none() && piece.ends_message;
            messages_left -= usize::from(is_message_end);
            if offset.is_some() || (is_message_end && messages_left < MARKED_MESSAGES) {
                // No token is shorter than a byte.
                let after = (length - hashed) as u64 + TEMPLATE_TOKENS * messages_left as u64;
                let precedes_file = last_file
                    .is_some_and(|last| last > index || (last == index && offset.is_some()));
                let mut hasher = hasher.clone();
                hasher.update([u8::from(is_message_end), 0xff]);
                marks.push(Mark {
                    hash: short_hash(&hasher),
                    tokens_after: Some(after).filter(|_| !precedes_file),
                    tokens_before: words,
                });
            }
            if offset.is_none() {
                break;
            }
        }
    }
    marks
}
