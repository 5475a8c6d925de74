//! Runs the span and name models over a document of any length.
//!
//! A long document is cut into overlapping windows. Names are sought in all of them, and an answer
//! in the few that are closest to its question.

use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use weirgate_document::english::content_words;
use weirgate_document::personal::title_case;
use weirgate_document::{Document, passages, range_of};

use super::primitives::{Primitives, Vector, similarity};
use crate::DecideError;
use crate::models::{Class, Encoder, Name, Question, Span};
use crate::work::estimated_tokens;

const WHOLE_BYTES: usize = 1_800;
const WINDOW_BYTES: usize = 1_000;
const QUESTION_BYTES: usize = 1_000;
const PLAIN_QUESTION_BYTES: usize = 240;
const WINDOWS_ASKED: usize = 3;

pub struct Searchable {
    pub document: Document,
    /// The text as the models read it best. It has the same offsets.
    pub readable: String,
    /// The passages of a long text, with their embeddings.
    passages: Vec<(Range<usize>, Vector)>,
}

/// The models take words in capitals for abbreviations.
fn readable(text: &str) -> String {
    let count = |is_match: fn(&u8) -> bool| text.bytes().filter(is_match).count();
    if count(u8::is_ascii_uppercase) < 3 * count(u8::is_ascii_lowercase) {
        return text.to_owned();
    }
    title_case(text)
}

/// All of a question, in pieces if need be. What leads up to it confuses the model, so the sentence
/// that asks is also put alone.
fn forms(question: &Arc<str>) -> Vec<Arc<str>> {
    let mut forms = passages::pieces(question, QUESTION_BYTES);
    if question.len() > PLAIN_QUESTION_BYTES {
        let asking = question
            .split_sentence_bounds()
            .map(str::trim)
            .fold(None, |last, it| if it.ends_with('?') { Some(it) } else { last });
        forms.extend(asking.filter(|it| it.len() <= PLAIN_QUESTION_BYTES).map(Arc::from));
    }
    forms
}

impl Searchable {
    /// The parts of `scope` in which to seek an answer.
    fn windows(
        &self,
        scope: &Range<usize>,
        question: &str,
        vector: Option<&Vector>,
        shared_words_weight: f32,
    ) -> Vec<Range<usize>> {
        let Some(vector) = vector else {
            return vec![scope.clone()];
        };
        let words = content_words(question);
        let relevance = |(range, passage): &(Range<usize>, Vector)| {
            let text = self.readable[range.clone()].to_lowercase();
            let shared = words.iter().filter(|word| text.contains(*word)).count() as f32
                / words.len().max(1) as f32;
            (similarity(passage, vector) + shared_words_weight * shared, range.clone())
        };
        let mut ranked: Vec<_> = self
            .passages
            .iter()
            .filter(|(range, _)| scope.contains(&range.start))
            .map(relevance)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut windows: Vec<Range<usize>> = Vec::new();
        for (_, passage) in ranked {
            let is_covered = windows
                .iter()
                .any(|window| window.start <= passage.start && passage.end <= window.end);
            if windows.len() < WINDOWS_ASKED && !is_covered {
                windows.push(
                    self.document.around(&passage, WINDOW_BYTES.saturating_sub(passage.len()) / 2),
                );
            }
        }
        windows
    }

    pub fn all(&self) -> Range<usize> {
        0..self.readable.len()
    }
}

pub async fn searchable(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
) -> Result<Searchable, DecideError> {
    searchable_document(primitives, Document::new(text)).await
}

pub async fn searchable_document(
    primitives: &Primitives<'_>,
    document: Document,
) -> Result<Searchable, DecideError> {
    let readable = readable(&document.text);
    let parts = if readable.len() > WHOLE_BYTES { passages::split(&readable) } else { Vec::new() };
    let vectors =
        primitives.embed(Encoder::Fast, parts.iter().map(|&part| part.into()).collect()).await?;
    let passages = parts.iter().map(|part| range_of(&readable, part)).zip(vectors).collect();
    Ok(Searchable { document, readable, passages })
}

/// For each question, the likeliest answers within its scope, the best first.
pub async fn find_spans(
    primitives: &Primitives<'_>,
    text: &Searchable,
    questions: &[(Arc<str>, Range<usize>)],
) -> Result<Vec<Vec<Span>>, DecideError> {
    let shared_words_weight = primitives.profile.passages.shared_words_weight;
    let is_long = |scope: &Range<usize>| scope.len() > WHOLE_BYTES;
    let long = questions.iter().filter(|(_, scope)| is_long(scope));
    let phrases: Vec<Arc<str>> = long.map(|(question, _)| question.clone()).collect();
    let mut vectors = primitives.embed_cached(Encoder::Fast, &phrases).await?.into_iter();
    let mut asked = Vec::new();
    let mut origins = Vec::new();
    for (index, (question, scope)) in questions.iter().enumerate() {
        let vector = is_long(scope).then(|| vectors.next()).flatten();
        for window in text.windows(scope, question, vector.as_ref(), shared_words_weight) {
            let context: Arc<str> = text.readable[window.clone()].into();
            for question in forms(question) {
                asked.push(Question { question, context: Arc::clone(&context) });
                origins.push((index, window.start));
            }
        }
        primitives.turns.pause().await;
    }
    let finders = primitives.span_finders().await?;
    let cost =
        |asked: &Question| estimated_tokens(&asked.question) + estimated_tokens(&asked.context);
    let found =
        primitives.turns.run_all(asked, cost, move |asked| finders.find_spans(asked)).await?;
    let mut spans = vec![Vec::new(); questions.len()];
    for (found, (index, offset)) in found.into_iter().zip(origins) {
        let placed = |span: Span| {
            Some(Span {
                range: text.document.trim(span.range.start + offset..span.range.end + offset)?,
                ..span
            })
        };
        spans[index].extend(found.into_iter().filter_map(placed));
    }
    spans.iter_mut().for_each(|spans| spans.sort_by(|a: &Span, b| b.odds.total_cmp(&a.odds)));
    Ok(spans)
}

pub async fn find_names(
    primitives: &Primitives<'_>,
    text: &Searchable,
) -> Result<Vec<Name>, DecideError> {
    let windows = passages::joined(&text.readable, passages::cut(&text.readable), WINDOW_BYTES);
    let finders = primitives.span_finders().await?;
    let texts = windows.iter().map(|window| text.readable[window.clone()].into()).collect();
    let found = primitives
        .turns
        .run_all(texts, |text: &Arc<str>| estimated_tokens(text), move |texts| finders.tag(texts))
        .await?;
    let placed = |(names, window): (Vec<Name>, Range<usize>)| {
        names.into_iter().filter_map(move |name| {
            Some(Name {
                range: text
                    .document
                    .trim(name.range.start + window.start..name.range.end + window.start)?,
                ..name
            })
        })
    };
    let mut whole: Vec<Name> = Vec::new();
    for name in found.into_iter().zip(windows).flat_map(placed) {
        // The tagger parts "Okafor-Reyes", "Marrow & Bloom" and "Award for Best Film".
        let joints: &[&str] =
            if name.class == Class::Other { &["", " & ", " for "] } else { &["", " & ", "."] };
        match whole.last_mut() {
            Some(last) if text.readable.get(last.range.end..name.range.start) == Some("-") => {
                last.range.end = name.range.end
            }
            Some(last)
                if last.class == name.class
                    && text
                        .readable
                        .get(last.range.end..name.range.start)
                        .is_some_and(|gap| joints.contains(&gap)) =>
            {
                last.range.end = name.range.end
            }
            _ if text.readable[name.range.clone()].starts_with(char::is_alphanumeric) => {
                whole.push(name)
            }
            _ => {}
        }
    }
    Ok(whole)
}
