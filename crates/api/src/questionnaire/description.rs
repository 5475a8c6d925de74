//! The questionnaires in the API description.

use serde_json::{Value, json};

use super::question::{LISTED_CHOICES, LISTED_TYPES, NAMED_TYPES, choice_options};
use super::{LISTED_QUESTIONS, NAMED_QUESTIONS, Protocol};
use crate::Limits;
use crate::limits::{LEVELS, PHRASE, PHRASE_OR_EMPTY, TEXT_LENGTH, TEXT_OR_EMPTY};
use crate::schemas::{any_of, array, entries, list, map, object, of_type, string};

/// Structured values count by the length of their prose.
fn text_or_structure(length: std::ops::RangeInclusive<usize>) -> Value {
    any_of([string(length), of_type("object"), of_type("array")])
}

fn named_question(limits: &Limits) -> Value {
    let phrase = || text_or_structure(PHRASE_OR_EMPTY);
    let options = entries(any_of([phrase(), of_type("null")]), 0..=*choice_options(limits).end());
    object([
        ("type", json!({ "enum": NAMED_TYPES }), ""),
        ("instructions?", phrase(), ""),
        (
            "criteria?",
            any_of([options, array(phrase(), LEVELS)]),
            "Options by name, or levels in order.",
        ),
    ])
}

fn listed_question() -> Value {
    let option =
        |name, schema| object([(name, schema, ""), ("description?", string(PHRASE_OR_EMPTY), "")]);
    let choice = option("value", any_of([string(PHRASE_OR_EMPTY), of_type("boolean")]));
    object([
        ("type", json!({ "enum": LISTED_TYPES }), ""),
        ("name?", of_type("string"), ""),
        ("instructions", string(PHRASE_OR_EMPTY), ""),
        ("choices?", array(choice, LISTED_CHOICES), "For a choice."),
        ("levels?", array(option("label", string(PHRASE)), LEVELS), "For a score."),
    ])
}

impl Protocol {
    pub fn request_schema(self, limits: &Limits) -> Value {
        match self {
            Self::SystemOne => object([
                ("state", text_or_structure(TEXT_OR_EMPTY), ""),
                ("questions", entries(named_question(limits), NAMED_QUESTIONS), "By name."),
            ]),
            Self::Decisions => object([
                ("input", text_or_structure(TEXT_LENGTH), ""),
                ("questions", array(listed_question(), LISTED_QUESTIONS), ""),
            ]),
        }
    }

    pub fn reply_schema(self) -> Value {
        let answer = |types: [&str; 3]| {
            object([("type", json!({ "enum": types }), "It is followed by that type's scores.")])
        };
        let answers = match self {
            Self::SystemOne => map(answer(NAMED_TYPES)),
            Self::Decisions => list(answer(LISTED_TYPES)),
        };
        let counts = ["input_tokens", "output_tokens"].map(|name| (name, of_type("integer"), ""));
        object([
            ("model", of_type("string"), ""),
            ("answers", answers, ""),
            ("usage", object(counts), ""),
        ])
    }

    pub fn example(self) -> Value {
        let question = |kind| json!({ "type": kind, "instructions": "Is there a leak?" });
        let text = "The tap drips.";
        match self {
            Self::SystemOne => json!({ "state": text, "questions": { "leak": question("noul") } }),
            Self::Decisions => json!({ "input": text, "questions": [question("predicate")] }),
        }
    }
}
