//! The primitives that point into a text, and the built-in models that provide them.

use std::ops::Range;
use std::sync::Arc;

use weirgate_document::is_inside_word;
use weirgate_document::personal::recased;
pub use weirgate_document::personal::{Class, Name};
use weirgate_nn::{LoadError, Tagger, Tokens};
use weirgate_slots::ModelFault;

use super::loading::Fetched;
use super::pieces::{even_pieces, passes};
use super::roles::Role;

const MAX_ANSWER_TOKENS: usize = 40;
const ENDS_TRIED: usize = 8;
/// A text that is too dense for one sequence is read in parts that share this many tokens.
const OVERLAP_TOKENS: usize = 48;

#[derive(Clone, Debug)]
pub struct Question {
    pub question: Arc<str>,
    pub context: Arc<str>,
}

/// A part of a text, in bytes.
#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<usize>,
    /// Its log-odds against there being no answer.
    pub odds: f32,
}

/// Each call runs on a compute thread.
pub trait SpanFinders: Send + Sync {
    /// The likeliest answers to each question. The last layers read `kept_shares` of a context.
    fn find_spans(
        &self,
        questions: &[Question],
        kept_shares: &[f32],
    ) -> Result<Vec<Vec<Span>>, ModelFault>;

    /// The proper names of each text, in order.
    fn tag(&self, texts: &[Arc<str>]) -> Result<Vec<Vec<Name>>, ModelFault>;
}

pub struct BuiltinSpanFinders {
    answers: Tagger,
    tags: Tagger,
}

impl BuiltinSpanFinders {
    pub fn load(files: &Fetched) -> Result<Self, LoadError> {
        Ok(Self {
            answers: files.load(Role::Span, Tagger::load_answers)?,
            tags: files.load(Role::Tag, Tagger::load_tags)?,
        })
    }
}

/// Ranges of at most `room` tokens that cover `count`.
fn parts(count: usize, room: usize, overlap: usize) -> impl Iterator<Item = Range<usize>> {
    let starts =
        (0..count.saturating_sub(overlap).max(1)).step_by(room.saturating_sub(overlap).max(1));
    starts.map(move |start| start..(start + room).min(count))
}

/// `logits` are those of the tokens in `part`.
fn best_spans(
    text: &str,
    tokens: &Tokens,
    part: Range<usize>,
    logits: &[Vec<f32>],
    no_answer: f32,
) -> Vec<Span> {
    let ranges = &tokens.byte_ranges[part];
    let best = |side: usize, edge: fn(&Range<usize>) -> usize| {
        let mut indexes: Vec<usize> = (0..ranges.len())
            .filter(|&at| !logits[at].is_empty() && !is_inside_word(text, edge(&ranges[at])))
            .collect();
        indexes.sort_by(|&a, &b| logits[b][side].total_cmp(&logits[a][side]));
        indexes.truncate(ENDS_TRIED);
        indexes
    };
    let ends = best(1, |range| range.end);
    let mut spans = Vec::new();
    for start in best(0, |range| range.start) {
        for &end in ends.iter().filter(|&&end| (start..start + MAX_ANSWER_TOKENS).contains(&end)) {
            let range = ranges[start].start..ranges[end].end;
            spans.push(Span { range, odds: logits[start][0] + logits[end][1] - no_answer });
        }
    }
    spans
}

impl SpanFinders for BuiltinSpanFinders {
    fn find_spans(
        &self,
        questions: &[Question],
        kept_shares: &[f32],
    ) -> Result<Vec<Vec<Span>>, ModelFault> {
        let tokenizer = self.answers.tokenizer();
        let mut sequences = Vec::new();
        let mut origins = Vec::new();
        let mut contexts = Vec::new();
        for (index, Question { question, context }) in questions.iter().enumerate() {
            let whole = tokenizer.encode(question)?.ids;
            let tokens = tokenizer.encode(context)?;
            // Each piece of a long question is asked, and the likeliest answer to any wins.
            for asked in even_pieces(&whole, tokenizer.capacity_tokens() / 2) {
                let room = tokenizer.capacity_tokens() - asked.len();
                for part in parts(tokens.ids.len(), room, OVERLAP_TOKENS) {
                    sequences.push(tokenizer.pair(asked, &tokens.ids[part.clone()]));
                    origins.push((index, part));
                }
            }
            contexts.push(tokens);
        }
        let mut spans = vec![Vec::new(); questions.len()];
        for ((logits, sequence), (index, part)) in passes(&sequences, |it| it.ids().len())
            .flat_map(|pass| self.answers.logits(pass, kept_shares))
            .zip(&sequences)
            .zip(origins)
        {
            let of_context = &logits[sequence.second_start()..];
            let no_answer = logits[0][0] + logits[0][1];
            spans[index].extend(best_spans(
                &questions[index].context, &contexts[index], part, of_context, no_answer,
            ));
        }
        Ok(spans)
    }

    fn tag(&self, texts: &[Arc<str>]) -> Result<Vec<Vec<Name>>, ModelFault> {
        let tokenizer = self.tags.tokenizer();
        let is_known = |word: &str| tokenizer.encode(word).is_ok_and(|it| it.ids.len() == 1);
        let recased: Vec<String> = texts.iter().map(|text| recased(text, is_known)).collect();
        // The tokenizer drops line ends, and a name would then run on into the next line's words.
        let tokens = recased
            .iter()
            .map(|text| tokenizer.encode(&text.replace('\n', ";")))
            .collect::<Result<Vec<_>, _>>()?;
        let split = |tokens: &Tokens| parts(tokens.ids.len(), tokenizer.capacity_tokens(), 0);
        let sequences: Vec<_> = tokens
            .iter()
            .flat_map(|tokens| split(tokens).map(|part| tokenizer.single(&tokens.ids[part])))
            .collect();
        let logits = self.tags.logits(&sequences, &[]);
        let mut tags =
            logits.iter().flat_map(|sequence| &sequence[1..sequence.len() - 1]).map(|logits| {
                let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
                best.map_or("O", |index| &self.tags.labels()[index])
            });
        let mut found = Vec::new();
        for ((text, recased), tokens) in texts.iter().zip(&recased).zip(&tokens) {
            let mut names = join_names(text, tokens.byte_ranges.iter().zip(&mut tags));
            // Any rare word looks like a brand once it has been given a capital.
            names.retain(|Name { range, class }| {
                let (written, read) = (text.get(range.clone()), recased.get(range.clone()));
                matches!(class, Class::Person | Class::Place)
                    || written == read
                    || written.is_some_and(|it| it.contains(char::is_uppercase))
            });
            found.push(names);
        }
        Ok(found)
    }
}

/// A word takes the tag of its first token, and a name ends with its line.
fn join_names<'a>(
    text: &str,
    tagged: impl Iterator<Item = (&'a Range<usize>, &'a str)>,
) -> Vec<Name> {
    let (mut names, mut is_open): (Vec<Name>, bool) = (Vec::new(), false);
    for (range, tag) in tagged {
        let continues_word = is_inside_word(text, range.start);
        match names.last_mut().filter(|_| is_open) {
            Some(name) if continues_word => name.range.end = range.end,
            Some(name)
                if tag.starts_with("I-")
                    && text
                        .get(name.range.end..range.end)
                        .is_some_and(|gap| !gap.contains(['\n', '|'])) =>
            {
                name.range.end = range.end;
            }
            _ if continues_word || tag == "O" => is_open = false,
            _ => {
                let class = match tag.get(2..5) {
                    Some("PER") => Class::Person,
                    Some("ORG") => Class::Organization,
                    Some("LOC") => Class::Place,
                    _ => Class::Other,
                };
                names.push(Name { range: range.clone(), class });
                is_open = true;
            }
        }
    }
    names
}
