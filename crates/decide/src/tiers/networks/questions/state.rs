//! A state by its parts: which a question names, and which are idle.

use std::sync::Arc;

use weirgate_document::english::answers::have_one_stem;
use weirgate_document::english::content_words;
use weirgate_document::english::relations::{Role, is_bookkeeping, role_of};

use super::super::primitives::{Primitives, similarity};
use crate::{DecideError, Encoder, StatePart};

const LEAST_PROSE_WORDS: usize = 4;
/// With more parts than this, a state is a record, and is read whole.
const MAX_PARTS: usize = 24;

pub struct Part {
    pub name: String,
    pub role: Option<Role>,
    /// Without bookkeeping, and without its name.
    pub text: Arc<str>,
    /// As it stands in the whole. `None` for a turn of a transcript.
    lines: Option<String>,
    /// Where the question names it.
    pub named_at: Option<usize>,
}

pub struct State {
    pub parts: Vec<Part>,
    whole: Arc<str>,
    /// Of the question and its options.
    wording: String,
}

pub fn shares_a_word(left: &[String], right: &[String]) -> bool {
    left.iter().any(|own| right.iter().any(|other| have_one_stem(own, other)))
}

/// A string's `Name: …` lines, where it starts with one and two or more have a role.
fn labelled_parts(text: &str) -> Vec<StatePart> {
    let mut parts: Vec<StatePart> = Vec::new();
    for line in text.lines() {
        let labelled = line.split_once(':').map(|(name, rest)| (name.trim().to_lowercase(), rest));
        match (
            labelled.filter(|(name, _)| name.len() < 24 && role_of(name).is_some()),
            parts.last_mut(),
        ) {
            (Some((name, rest)), _) => {
                parts.push(StatePart { name, text: rest.trim().to_owned(), lines: None })
            }
            (None, Some(last)) => last.text.extend(["\n", line]),
            (None, None) => break,
        }
    }
    let is_repeated =
        |(at, part): (usize, &StatePart)| parts[..at].iter().any(|it| it.name == part.name);
    if (2..=MAX_PARTS).contains(&parts.len()) && !parts.iter().enumerate().any(is_repeated) {
        parts
    } else {
        Vec::new()
    }
}

impl Part {
    pub fn is_prose(&self) -> bool {
        self.text.lines().any(|line| line.split(' ').count() >= LEAST_PROSE_WORDS)
    }

    pub fn is_turn(&self) -> bool {
        self.lines.is_none()
    }
}

impl State {
    /// `wording` is that of the question's options and criteria.
    pub fn new(whole: &Arc<str>, given: &[StatePart], question: &str, wording: &str) -> Self {
        let (asked, wording) = (content_words(question), format!("{question} {wording}"));
        let mentioned = content_words(&wording);
        let is_idle = |key: &str, value: &str| {
            is_bookkeeping(key)
                && value.split(' ').count()
                    < LEAST_PROSE_WORDS + 4 * usize::from(key.contains("agent"))
                && !shares_a_word(&content_words(key.rsplit(' ').next().unwrap_or(key)), &mentioned)
                && !wording.contains(value.trim_end_matches('.'))
        };
        let busy_lines = |text: &str| {
            let is_busy =
                |line: &&str| !line.split_once(": ").is_some_and(|(key, it)| is_idle(key, it));
            text.lines().filter(is_busy).collect::<Vec<_>>().join("\n")
        };
        let part = |StatePart { name, text, lines }: &StatePart| {
            let head = content_words(name).pop();
            let named_at =
                head.and_then(|head| asked.iter().position(|it| have_one_stem(it, &head)));
            let (text, lines) = (busy_lines(text).into(), lines.as_deref().map(busy_lines));
            Part { name: name.clone(), role: role_of(name), text, lines, named_at }
        };
        let labelled = if given.is_empty() { labelled_parts(whole) } else { Vec::new() };
        let given = if given.len() > MAX_PARTS { &[] } else { given };
        let mut parts: Vec<Part> = given.iter().chain(&labelled).map(part).collect();
        parts.retain(|part| !part.text.trim().is_empty() && part.lines.as_deref() != Some(""));
        Self { parts, whole: Arc::clone(whole), wording }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.role == Some(role))
    }

    /// In the question's order.
    pub fn named(&self) -> Vec<&Part> {
        let mut named: Vec<&Part> = self.parts.iter().filter(|it| it.named_at.is_some()).collect();
        named.sort_by_key(|part| part.named_at);
        named
    }

    /// The state without what is idle: bookkeeping, and beside the prose that the question names,
    /// any part that has neither a role, nor a word or a topic in common with it.
    pub async fn busy_text(&self, primitives: &Primitives<'_>) -> Result<Arc<str>, DecideError> {
        if self.parts.is_empty() || self.parts.iter().any(Part::is_turn) {
            return Ok(Arc::clone(&self.whole));
        }
        let named = self.named();
        let matter =
            named.iter().fold(self.wording.clone(), |all, it| format!("{all}\n{}", it.text));
        let words = content_words(&matter);
        let has_prose = named.iter().any(|part| part.is_prose());
        let mut kept: Vec<&Part> = Vec::new();
        for part in &self.parts {
            let lines = part.lines.as_deref().unwrap_or_default();
            let is_linked = !has_prose
                || part.role.is_some()
                || part.named_at.is_some()
                || shares_a_word(&content_words(lines), &words);
            if is_linked || {
                let both = primitives
                    .embed(Encoder::Fast, vec![lines.into(), matter.as_str().into()])
                    .await?;
                similarity(&both[0], &both[1]) >= primitives.profile.questions.least_busy_similarity
            } {
                kept.push(part);
            }
        }
        Ok(match kept[..] {
            // The name of a lone message adds nothing to it.
            [only] if only.role == Some(Role::Message) && !only.text.contains('\n') => {
                Arc::clone(&only.text)
            }
            _ => kept
                .iter()
                .filter_map(|it| it.lines.as_deref())
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        })
    }
}
