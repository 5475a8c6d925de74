//! Runs the span model over a document of any length.
//!
//! In a long document, an answer is sought around the few passages closest to its question.

use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use weirgate_document::english::content_words;
use weirgate_document::personal::title_case;
use weirgate_document::{Document, passages, range_of};

use super::primitives::{Needed, Primitives, Vector, similarity};
use crate::DecideError;
use crate::languages::Reading;
use crate::models::{Encoder, Question, Span};

const WHOLE_BYTES: usize = 1_800;
pub const WINDOW_BYTES: usize = 1_000;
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
    pub fn is_long(scope: &Range<usize>) -> bool {
        scope.len() > WHOLE_BYTES
    }

    /// The passages of a long `scope`, each with how close it is to a phrase and its embedding.
    pub fn relevances(
        &self,
        scope: &Range<usize>,
        (phrase, vector): (&str, &[f32]),
        shared_words_weight: f32,
    ) -> Vec<(f32, Range<usize>)> {
        let words = content_words(phrase);
        let relevance = |(range, passage): &(Range<usize>, Vector)| {
            let text = self.readable[range.clone()].to_lowercase();
            let shared = words.iter().filter(|word| text.contains(*word)).count() as f32
                / words.len().max(1) as f32;
            (similarity(passage, vector) + shared_words_weight * shared, range.clone())
        };
        let within = self.passages.iter().filter(|(range, _)| scope.contains(&range.start));
        within.map(relevance).collect()
    }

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
        let mut ranked = self.relevances(scope, (question, vector), shared_words_weight);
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
    let is_long = Searchable::is_long(&(0..readable.len()));
    let parts = if is_long { passages::split(&readable) } else { Vec::new() };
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
    needed: Needed,
) -> Result<Vec<Vec<Span>>, DecideError> {
    let shared_words_weight = primitives.profile.passages.shared_words_weight;
    let long = questions.iter().filter(|(_, scope)| Searchable::is_long(scope));
    let phrases: Vec<Arc<str>> = long.map(|(question, _)| question.clone()).collect();
    let mut vectors = primitives.embed_cached(Encoder::Fast, &phrases).await?.into_iter();
    let mut asked = Vec::new();
    let mut origins = Vec::new();
    for (index, (question, scope)) in questions.iter().enumerate() {
        let vector = Searchable::is_long(scope).then(|| vectors.next()).flatten();
        for window in text.windows(scope, question, vector.as_ref(), shared_words_weight) {
            let context: Arc<str> = text.readable[window.clone()].into();
            for question in forms(question) {
                asked.push(Question { question, context: Arc::clone(&context) });
                origins.push((index, window.start));
            }
        }
        primitives.turns.pause().await;
    }
    let found = primitives.ask(asked, Reading::Glossed, needed).await?;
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
