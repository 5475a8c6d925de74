//! Which words of a text in another language answer a question?
//!
//! There is no multilingual span model. The multilingual encoder picks the closest sentences, and
//! the English span model reads them twice, as they are written and as a gloss, under a question
//! that starts with an English question word. What the two readings agree on is likeliest.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::english::is_function_word;
use weirgate_document::{Document, Part, one_line, passages, range_of};

use super::primitives::{Needed, Primitives, Vector, similarity};
use crate::languages::{Reading, is_unspaced, question_word};
use crate::models::{Encoder, Question, Span};
use crate::profile::languages;
use crate::scores::logistic;
use crate::{Answer, DecideError};

const SENTENCES_READ: usize = 2;
/// Runs of this many letters stand in for stems. Without spaces, a pair is about a word.
const STEM_LETTERS: usize = 4;
const UNSPACED_STEM_LETTERS: usize = 2;
const CLAUSE_ENDS: [&str; 6] = [", ", "; ", ": ", "，", "。", "；"];
const PAIRED_SIGNS: &str = "()（）\"„“”«»《》";

struct Sentence {
    range: Range<usize>,
    stems: HashSet<String>,
    vector: Vector,
    is_history: bool,
}

/// The sentences that one question is put to, in their order.
struct Context {
    text: Arc<str>,
    /// For each: its place here, its start in the document, and its relevance.
    sentences: Vec<(Range<usize>, usize, f32)>,
    asked_stems: HashSet<String>,
    /// Otherwise the question may be in another language, and only the gloss can answer it.
    shares_stems: bool,
}

fn stems(text: &str) -> HashSet<String> {
    let text = text.to_lowercase();
    let stem = |(at, _): (usize, char)| {
        let count = if is_unspaced(&text[at..]) { UNSPACED_STEM_LETTERS } else { STEM_LETTERS };
        let letters = text[at..].chars().take(count).take_while(|c| c.is_alphanumeric());
        Some(letters.collect::<String>()).filter(|stem| stem.chars().count() == count)
    };
    text.char_indices().filter_map(stem).collect()
}

/// The model often takes a preposition along where it cannot read the words around it.
fn without_lead(text: &str, place: Range<usize>) -> Range<usize> {
    match text[place.clone()].split_once(' ') {
        Some((first, _)) if first.starts_with(char::is_lowercase) && is_function_word(first) => {
            place.start + first.len() + 1..place.end
        }
        _ => place,
    }
}

fn is_mostly_unspaced(text: &str) -> bool {
    let unspaced = text.char_indices().filter(|(at, _)| is_unspaced(&text[*at..]));
    2 * unspaced.map(|(_, letter)| letter.len_utf8()).sum::<usize>() > text.len()
}

/// The question with its question word first, and in English.
fn fronted(question: &str, profile: &languages::Languages) -> Arc<str> {
    let question = question.trim_end_matches(['?', '？', '؟', ' ']).replace('¿', "");
    let found = question_word(&question, &profile.question_words);
    let (place, english) = found.unwrap_or((0..0, "What"));
    let (before, after) = (&question[..place.start], &question[place.end..]);
    format!("{}?", one_line(&format!("{english} {after} {before}"))).into()
}

impl Context {
    fn new(
        text: &str,
        all: &[Sentence],
        (question, vector): (&str, &Vector),
        profile: &languages::Answer,
    ) -> Self {
        let asked_stems = stems(question);
        let mut in_order: Vec<&String> = asked_stems.iter().collect();
        in_order.sort_unstable();
        // A stem counts for less, the more sentences have it.
        let rarity =
            |stem| 1.0 / all.iter().filter(|it| it.stems.contains(stem)).count().max(1) as f32;
        let rarities: Vec<_> = in_order.into_iter().map(|stem| (stem, rarity(stem))).collect();
        let total = rarities.iter().map(|(_, rarity)| rarity).sum::<f32>().max(1.0);
        let relevance = |sentence: &Sentence| {
            let shared = rarities.iter().filter(|(stem, _)| sentence.stems.contains(*stem));
            let shared = shared.map(|(_, rarity)| rarity).sum::<f32>() / total;
            let penalty = if sentence.is_history { profile.history_penalty } else { 0.0 };
            similarity(&sentence.vector, vector) + profile.shared_letters_weight * shared - penalty
        };
        let mut ranked: Vec<_> = all.iter().map(|it| (it.range.clone(), relevance(it))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(SENTENCES_READ);
        ranked.sort_by_key(|(range, _)| range.start);
        let (mut joined, mut sentences) = (String::new(), Vec::new());
        for (range, relevance) in ranked {
            sentences.push((joined.len()..joined.len() + range.len(), range.start, relevance));
            joined.extend([&text[range], " "]);
        }
        let shares_stems = !stems(&joined).is_disjoint(&asked_stems);
        Self { text: joined.trim_end().into(), sentences, asked_stems, shares_stems }
    }

    /// A span's place in the document, and its score apart from the span model's odds.
    fn place(
        &self,
        span: &Range<usize>,
        profile: &languages::Answer,
    ) -> Option<(Range<usize>, f32)> {
        let holds = |own: &Range<usize>| own.start <= span.start && span.end <= own.end;
        let (own, start, relevance) = self.sentences.iter().find(|(own, ..)| holds(own))?;
        let (words, after) = (&self.text[span.clone()], &self.text[span.end..]);
        let stems = stems(words);
        let asked =
            stems.intersection(&self.asked_stems).count() as f32 / stems.len().max(1) as f32;
        let is_broken = CLAUSE_ENDS.iter().any(|end| words.contains(end))
            || words.matches(|c| PAIRED_SIGNS.contains(c)).count() % 2 == 1
            || !words.starts_with(char::is_alphanumeric);
        let is_lone_letter = words.chars().count() == 1 && !words.contains(char::is_numeric);
        let ends_clause = !after.trim_start().starts_with(char::is_alphanumeric);
        let score = profile.relevance_weight * relevance
            + profile.asked_weight * asked
            + profile.broken_weight * f32::from(is_broken)
            + profile.lone_letter_weight * f32::from(is_lone_letter)
            + profile.clause_end_weight * f32::from(ends_clause)
            + profile.log_bytes_weight * (words.len() as f32).ln();
        let first = start + span.start - own.start;
        Some((first..first + span.len(), score))
    }

    /// The best span of the glossed and the written reading, and its probability.
    fn best(
        &self,
        readings: [&[Span]; 2],
        profile: &languages::Answer,
    ) -> Option<(Range<usize>, f64)> {
        let best_where = |spans: &[Span], fits: &dyn Fn(&Range<usize>) -> bool| {
            spans.iter().filter(|it| fits(&it.range)).map(|it| it.odds).fold(f32::MIN, f32::max)
        };
        let tops = readings.map(|spans| best_where(spans, &|_| true));
        let lead = |at: usize, span: &Range<usize>| {
            let start = best_where(readings[at], &|it| it.start == span.start);
            let end = best_where(readings[at], &|it| it.end == span.end);
            [start, end]
                .map(|it| (it - tops[at]).max(profile.furthest_behind_odds))
                .iter()
                .sum::<f32>()
        };
        let mut spans: Vec<_> = readings.iter().copied().flatten().map(|it| &it.range).collect();
        spans.sort_by_key(|span| (span.start, span.end));
        spans.dedup();
        let scored = |span: &Range<usize>| {
            let (place, score) = self.place(span, profile)?;
            let leads =
                profile.glossed_weight * lead(0, span) + profile.written_weight * lead(1, span);
            Some((place, score + leads))
        };
        let scored: Vec<_> = spans.into_iter().filter_map(scored).collect();
        let (place, best) = scored.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let log_share = -scored.iter().map(|(_, score)| (score - best).exp()).sum::<f32>().ln();
        let odds = tops[0].midpoint(tops[1]);
        let is_relevant = self.sentences.iter().any(|(.., it)| *it >= profile.least_relevance);
        let least = if is_relevant { profile.least_odds } else { profile.plain_odds };
        let score =
            profile.bias + profile.log_share_weight * log_share + profile.odds_weight * odds;
        (odds >= least).then(|| (place.clone(), logistic(score)))
    }
}

async fn sentences(
    primitives: &Primitives<'_>,
    document: &Document,
) -> Result<Vec<Sentence>, DecideError> {
    let parts = passages::split(&document.text);
    let vectors = primitives.embed(Encoder::Fast, parts.iter().map(|&it| it.into()).collect());
    let sentence = |(part, vector): (&&str, Vector)| {
        let range = range_of(&document.text, part);
        let is_history = document.part_at(range.start) > Part::Signature;
        Sentence { range, stems: stems(part), vector, is_history }
    };
    Ok(parts.iter().zip(vectors.await?).map(sentence).collect())
}

/// For each question, a verbatim span of `text`, or `None` if nothing in it is about the question.
pub async fn answer(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    questions: &[String],
) -> Result<Vec<Option<Answer>>, DecideError> {
    let (document, profile) = (Document::new(text), &primitives.profile.languages);
    let sentences = sentences(primitives, &document).await?;
    let questions: Vec<Arc<str>> = questions.iter().map(|it| one_line(it).into()).collect();
    let vectors = primitives.embed_cached(Encoder::Fast, &questions).await?;
    let (mut contexts, mut asked) = (Vec::new(), Vec::new());
    for (question, vector) in questions.iter().zip(&vectors) {
        let context = Context::new(&document.text, &sentences, (question, vector), &profile.answer);
        let question = fronted(question, profile);
        asked.push(Question { question, context: Arc::clone(&context.text) });
        contexts.push(context);
        primitives.turns.pause().await;
    }
    let glossed = primitives.ask(asked.clone(), Reading::Glossed, Needed::FaintSpansToo).await?;
    // Without spaces, the text in Latin letters is only syllables, which mislead the model.
    let written = match is_mostly_unspaced(&document.text) {
        true => glossed.clone(),
        false => primitives.ask(asked, Reading::Written, Needed::FaintSpansToo).await?,
    };
    let answer = |(at, context): (usize, &Context)| {
        let second = if context.shares_stems { &written } else { &glossed };
        let (place, probability) = context.best([&glossed[at], &second[at]], &profile.answer)?;
        Some(Answer {
            excerpt: document.excerpt(without_lead(&document.text, place))?,
            probability,
        })
    };
    Ok(contexts.iter().enumerate().map(answer).collect())
}
