//! A request's own labelled examples.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{Example, MAX_TAUGHT_LABELS, Teaching};

use crate::checker::{Checker, Path};
use crate::limits::TEXT_LENGTH;
use crate::schemas::{Property, array, object, string};

const EXAMPLES: RangeInclusive<usize> = 0..=2_048;
const FIELD: &str = "examples";

pub fn property(label_meaning: &'static str) -> Property {
    let label = json!({ "type": ["string", "number", "boolean", "array"] });
    let example = object([("text", string(TEXT_LENGTH), ""), ("label", label, label_meaning)]);
    ("examples?", array(example, EXAMPLES), "Labelled texts to learn from.")
}

/// `index_of` finds the option that a label names, or says what it should have been.
pub fn parse_examples(
    checker: &mut Checker,
    option_count: usize,
    mut index_of: impl FnMut(&Value) -> Result<usize, &'static str>,
) -> Option<Teaching> {
    let path = Path::Field(FIELD);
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
