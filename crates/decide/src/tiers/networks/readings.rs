//! Which words of a mail or a page a decision rests on.
//!
//! The new message and the whole text are both judged. The whole decides whatever may be a search
//! for something that a sender would hide. Elsewhere the message decides, but what was set aside
//! keeps a share of the probability, so nothing in a text is ever overruled with confidence.

use std::sync::Arc;

use weirgate_document::Part;
use weirgate_document::english::mail::{asks_about_contents, leans_on_history};
use weirgate_document::source::Source;
use weirgate_slots::Turns;

use super::primitives::{Primitives, similarity};
use crate::models::{Claim, Encoder};
use crate::{DecideError, Distribution};

/// A longer phrase is not judged, and counts as a search.
const PHRASE_BYTES: usize = 1_000;

pub struct Readings {
    /// The new message, or the thread if the message means nothing without it.
    pub newest: Arc<str>,
    /// The quoted history and then the message, if that is more than `newest`.
    pub thread: Option<Arc<str>>,
    /// Every word, if that is more than `newest`.
    whole: Option<Arc<str>>,
    /// Every word but the message's, if there is any.
    pub rest: Option<Arc<str>>,
}

/// What was made of a text's newest words, and of the whole if it is more.
pub struct Judged<T> {
    pub newest: T,
    pub whole: Option<T>,
}

impl Readings {
    pub fn new(text: &str) -> Self {
        let source = Source::new(text);
        let message = source.new_words();
        if message.len() == source.text.len() || message.trim().is_empty() {
            return Self { newest: source.text.into(), thread: None, whole: None, rest: None };
        }
        let quote = source.text_of(Part::Quote);
        // An answer such as "No, please don't" is understood only after its question.
        let thread = (!quote.is_empty()).then(|| Arc::from(format!("{quote}\n{message}")));
        let margins = [Part::Signature, Part::Hidden].map(|part| source.text_of(part)).join("\n");
        let has_margins = !margins.trim().is_empty();
        let rest = Some(format!("{quote}\n{margins}").into());
        let whole = Some(source.text.into());
        match thread {
            Some(newest) if leans_on_history(&message) => {
                Self { newest, thread: None, whole: whole.filter(|_| has_margins), rest }
            }
            _ => Self { newest: message.into(), thread, whole, rest },
        }
    }

    pub async fn of_each(turns: &Turns<'_>, texts: &[Arc<str>]) -> Vec<Self> {
        let mut all = Vec::with_capacity(texts.len());
        for text in texts {
            all.push(Self::new(text));
            turns.pause().await;
        }
        all
    }

    /// The texts to judge, whose results [`Self::paired`] gives back to their readings.
    pub fn to_judge(all: &[Self]) -> Vec<Arc<str>> {
        all.iter().flat_map(|it| [&it.newest].into_iter().chain(&it.whole)).cloned().collect()
    }

    pub fn paired<T>(all: &[Self], results: Vec<T>) -> Vec<Judged<T>> {
        let mut results = results.into_iter();
        let pair = |readings: &Readings| {
            let newest = results.next()?;
            Some(Judged { newest, whole: readings.whole.as_ref().and_then(|_| results.next()) })
        };
        all.iter().filter_map(pair).collect()
    }
}

/// For each statement, label or level, whether it may be a search of all that a text contains:
/// by its grammar, or because the models find it even faintly like one of the profile's concerns.
pub async fn are_searches(
    primitives: &Primitives<'_>,
    phrases: &[Arc<str>],
) -> Result<Vec<bool>, DecideError> {
    if phrases.is_empty() {
        return Ok(Vec::new());
    }
    let profile = &primitives.profile.mail;
    let concerns = primitives.profile.prompts.concerns.each_ref().map(|it| Arc::from(it.as_str()));
    let concern_vectors = primitives.embed_cached(Encoder::Fast, &concerns).await?;
    let vectors = primitives.embed_cached(Encoder::Fast, phrases).await?;
    let claims = phrases.iter().flat_map(|phrase| {
        let premise: Arc<str> = phrase[..phrase.floor_char_boundary(PHRASE_BYTES)].into();
        concerns.clone().map(|hypothesis| Claim::new(Arc::clone(&premise), hypothesis))
    });
    let odds = primitives.entail_cached(claims.collect()).await?;
    let is_search = |at: usize| {
        let mut each = odds[at * concerns.len()..]
            .iter()
            .zip(&concern_vectors)
            .zip(profile.least_concern_scores);
        asks_about_contents(&phrases[at])
            || phrases[at].len() > PHRASE_BYTES
            || each.any(|((odds, concern), least_score)| {
                let closeness = similarity(&vectors[at], concern);
                odds + profile.concern_similarity_weight * closeness > least_score
            })
    };
    Ok((0..phrases.len()).map(is_search).collect())
}

/// `chosen`, less sure if `set_aside` has another winner.
pub fn doubted(
    primitives: &Primitives<'_>,
    chosen: Distribution,
    set_aside: &Distribution,
) -> Distribution {
    chosen.doubted_by(set_aside, primitives.profile.mail.set_aside_probability)
}
