//! A request's own labelled examples.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{Example, Label, MAX_TAUGHT_LABELS, Teaching};

use crate::checker::{Checker, Path};
use crate::limits::TEXT_LENGTH;
use crate::schemas::{Property, array, object, string};
use crate::scoring::words_of;
use crate::spellings::commonest_spellings;

const EXAMPLES: RangeInclusive<usize> = 0..=2_048;
const FIELD: &str = "examples";

pub fn property(label_meaning: &'static str) -> Property {
    let label = json!({ "type": ["string", "number", "boolean", "array"] });
    let example = object([("text", string(TEXT_LENGTH), ""), ("label", label, label_meaning)]);
    ("examples?", array(example, EXAMPLES), "Labelled texts to learn from.")
}

/// The examples' own labels, if the request lists none and they have two or more.
pub fn labels_of(checker: &mut Checker) -> Option<Vec<Label>> {
    let items = checker.field(FIELD).filter(|_| checker.field("labels").is_none())?.as_array()?;
    let given = items.iter().take(*EXAMPLES.end()).map(|item| &item["label"]);
    let mentions: Vec<String> = given.filter(|it| !it.is_null()).map(words_of).collect();
    let mut names = commonest_spellings(mentions.iter().map(String::as_str));
    names.retain(|name| !name.is_empty());
    names.iter().for_each(|name| checker.phrase(Path::Field(FIELD), name));
    let label = |name: &&str| Label { name: (*name).to_owned(), description: String::new() };
    (names.len() > 1).then(|| names.iter().map(label).collect())
}

/// `index_of` finds the option that a label names, or says what it should have been.
pub fn parse_examples(
    checker: &mut Checker,
    option_count: usize,
    mut index_of: impl FnMut(&Value) -> Result<usize, &'static str>,
) -> Option<Teaching> {
    let path = Path::Field(FIELD);
    checker.require(checker.field("classifier").is_none(), "only classify takes a classifier");
    let items = checker.array(path, Some(checker.field(FIELD)?), EXAMPLES);
    // Without options there is a problem already, and one with every example would hide others.
    if items.is_empty() || option_count == 0 {
        return None;
    }
    if option_count > MAX_TAUGHT_LABELS {
        let problem = format_args!("Too big: examples go with at most {MAX_TAUGHT_LABELS} labels");
        checker.problem(path, problem);
        return None;
    }
    let mut examples = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        let path = path.index(index);
        if !item.is_object() {
            checker.wrong_type(path, "object", Some(item));
            continue;
        }
        let text = Arc::from(checker.string(path.key("text"), item.get("text"), TEXT_LENGTH));
        match index_of(&item["label"]) {
            Ok(label) => examples.push(Example { text, label }),
            Err(expected) => {
                let received = item["label"].to_string();
                let problem = format_args!("expected {expected}, received {received:.100}");
                checker.problem(path.key("label"), problem);
            }
        }
    }
    Some(Teaching::Examples(examples.into()))
}
