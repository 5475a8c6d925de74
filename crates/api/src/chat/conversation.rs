//! The user's turns of a conversation. Other roles give no values, only context.

use std::sync::Arc;

use serde_json::Value;

use super::wire::Wire;
use crate::checker::{Checker, Path};
use crate::json::utf16_length;
use crate::limits::{NOT_EMPTY, TEXT_OR_EMPTY};

const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];
const MAX_QUESTION_BYTES: usize = 300;
const MAX_FRAGMENT_WORDS: usize = 4;
/// For scripts without spaces.
const MAX_FRAGMENT_BYTES: usize = 60;

#[derive(Clone)]
pub struct Turn {
    pub text: Arc<str>,
    pub has_file: bool,
    /// The last that the assistant had asked just before.
    pub question: Option<Arc<str>>,
    /// A tool's result came between this turn and the next.
    pub is_served: bool,
}

#[derive(Default)]
pub struct Conversation<'body> {
    turns: Vec<Turn>,
    file_parts: Vec<&'body Value>,
}

impl Turn {
    /// It is too short to mean much without what came before.
    pub fn is_fragment(&self) -> bool {
        self.text.len() <= MAX_FRAGMENT_BYTES
            && self.text.split_whitespace().count() <= MAX_FRAGMENT_WORDS
    }
}

fn last_question(text: &str) -> Option<&str> {
    let sentences = text.split_inclusive(['.', '!', '。', '\n']);
    let sentences = sentences.flat_map(|sentence| sentence.split_inclusive(QUESTION_MARKS));
    let question = sentences.rev().find(|sentence| sentence.ends_with(QUESTION_MARKS))?.trim();
    Some(
        &question[question.ceil_char_boundary(question.len().saturating_sub(MAX_QUESTION_BYTES))..],
    )
}

pub fn is_pdf(part: &Value) -> bool {
    part["type"] == "file" || part["type"] == "input_file"
}

fn is_file(part: &&Value) -> bool {
    is_pdf(part) || part["type"] == "image_url" || part["type"] == "input_image"
}

fn is_result(message: &Value) -> bool {
    message["role"] == "tool"
        || message["role"] == "function"
        || message["type"] == "function_call_output"
}

fn parts(content: &Value) -> impl Iterator<Item = &Value> {
    content.as_array().into_iter().flatten()
}

fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(parts(content).filter_map(|part| part["text"].as_str()))
}

fn joined(turns: &[Turn]) -> Turn {
    Turn {
        text: turns.iter().map(|turn| &*turn.text).collect::<Vec<_>>().join("\n").into(),
        has_file: turns.iter().any(|turn| turn.has_file),
        question: None,
        is_served: turns.last().is_some_and(|turn| turn.is_served),
    }
}

impl<'body> Conversation<'body> {
    pub fn parse(checker: &mut Checker<'body>, wire: Wire) -> Self {
        let path = Path::Field(wire.messages_field());
        let mut conversation = Self::default();
        match checker.field(wire.messages_field()) {
            Some(text) if text.is_string() && wire == Wire::Responses => {
                conversation.add_turn(text, None);
            }
            messages => conversation.add_messages(checker.array(path, messages, NOT_EMPTY)),
        }
        let files = &conversation.file_parts;
        let kind = if files.iter().any(|part| is_pdf(part)) { "file or image" } else { "image" };
        checker.size(path, ("user content", kind), files.len(), 0..=1);
        if conversation.turns.is_empty() {
            checker.problem(path, "no user message holds text");
        }
        checker.size(path, ("user text", "characters"), conversation.length(), TEXT_OR_EMPTY);
        conversation
    }

    fn add_messages(&mut self, messages: &'body [Value]) {
        let mut question = None;
        for message in messages {
            let content = &message["content"];
            if message["role"] == "user" {
                self.add_turn(content, question.take());
            } else if message["role"] == "assistant" {
                question = texts(content).filter_map(last_question).last().map(Arc::from);
            } else if let Some(turn) = self.turns.last_mut() {
                turn.is_served |= is_result(message);
            }
        }
    }

    fn add_turn(&mut self, content: &'body Value, question: Option<Arc<str>>) {
        let text = texts(content).collect::<Vec<_>>().join("\n");
        let has_file = parts(content).any(|part| is_file(&part));
        self.file_parts.extend(parts(content).filter(is_file));
        if has_file || !text.trim().is_empty() {
            self.turns.push(Turn { text: text.into(), has_file, question, is_served: false });
        }
    }

    /// Of the user's text, with a line break between turns.
    pub fn length(&self) -> usize {
        let written = self.turns.iter().filter(|turn| !turn.text.is_empty());
        written.map(|turn| utf16_length(&*turn.text) + 1).sum::<usize>().saturating_sub(1)
    }

    pub fn file_part(&self) -> Option<&'body Value> {
        self.file_parts.last().copied()
    }

    /// At most `most` turns: the oldest are joined into one.
    pub fn into_turns(mut self, most: usize) -> Vec<Turn> {
        if self.turns.len() > most {
            let latest = self.turns.split_off(self.turns.len() + 1 - most);
            return [joined(&self.turns)].into_iter().chain(latest).collect();
        }
        self.turns
    }
}
